"""The samplers of models whose topics come and go."""
