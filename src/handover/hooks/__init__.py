"""What runs when git or an agent calls `handover hook`. The shell scripts are in `/hooks`."""
