"""Setting a clone up, checking the set-up, and taking it out again."""
