"""Putting handover into the agents' project files, and taking it out again."""
