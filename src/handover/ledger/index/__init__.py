"""The index: one disposable SQLite file from which readers take only the rows that they need."""
