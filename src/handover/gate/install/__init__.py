"""Setting a repository up, proving that the set-up works, and taking it out again."""
