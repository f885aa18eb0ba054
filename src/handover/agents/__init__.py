"""What differs from one coding agent to the next, and which of them is calling."""
