"""What runs when git or an agent calls `handover hook`."""
