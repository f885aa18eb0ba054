"""The end-of-task knowledge report, as Markdown, JSON or one HTML page."""
