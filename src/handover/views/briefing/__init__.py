"""The parts of a brief: its focus, its contents, unmerged work, and its wording."""
