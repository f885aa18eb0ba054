"""Turning the logs and decision records that a team already keeps into entries."""
