"""Any model that has only a declaration."""
