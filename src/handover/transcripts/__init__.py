"""Readers that turn each transcript format into one event stream."""
