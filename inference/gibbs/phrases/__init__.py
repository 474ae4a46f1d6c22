"""The collapsed samplers of the models with bigram tables."""
