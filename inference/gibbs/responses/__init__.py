"""The samplers of the models of time and labels."""
