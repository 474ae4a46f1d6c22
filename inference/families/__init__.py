"""A folder for each family of models. Each registers its models when it is imported."""
