"""What every layer shares: errors, checks, safe writing, and how objects show themselves."""
