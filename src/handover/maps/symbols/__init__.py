"""The definitions of a repository: an index of them, their ranking, and who uses them."""
