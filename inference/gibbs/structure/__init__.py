"""The samplers of the models whose mixtures come from a tree of urns."""
