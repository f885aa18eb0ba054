"""Entries and the files that hold them."""
