"""Markdown, words, shell lines and marked blocks: reading text, for every layer above."""
