"""Checking the mechanical claims of maps against the repository."""
