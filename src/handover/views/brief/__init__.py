"""The brief: what the next session needs to know, within a budget."""
