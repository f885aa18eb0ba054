"""Turning the logs, snapshots and ADRs that people already keep into entries."""
