"""New documents under the models whose mixtures come from a tree of urns."""
