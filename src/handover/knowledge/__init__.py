"""The knowledge pass: from a transcript to reviewed facts."""
