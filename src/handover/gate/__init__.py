"""The rules that refuse work without an entry, and the git hooks that run them."""
