"""What is particular to each coding agent: hooks, config files and transcripts."""
