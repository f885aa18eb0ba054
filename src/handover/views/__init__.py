"""What readers are shown. Every view is derived from the ledgers and never stored."""
