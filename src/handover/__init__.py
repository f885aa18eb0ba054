"""A git-native handover ledger for coding agents."""
