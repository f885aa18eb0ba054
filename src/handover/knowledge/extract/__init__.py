"""Choosing a transcript's durable facts without a model."""
