"""LSA and PLSA."""
