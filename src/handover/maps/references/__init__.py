"""Finding the references in a document. Nothing here knows what the repository holds."""
