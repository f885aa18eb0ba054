"""The repository's source code: its definitions, and which of them a sentence is about."""
