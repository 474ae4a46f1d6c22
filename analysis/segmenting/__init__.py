"""Where a document changes its subject."""
