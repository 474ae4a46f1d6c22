"""The models with tables of word pairs."""
