"""AGENTS.md maps: inventory, audit, draft and route."""
