"""The page on which a reader explores and curates a fit."""
