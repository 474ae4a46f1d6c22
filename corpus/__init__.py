"""Files to sentences to token arrays."""
