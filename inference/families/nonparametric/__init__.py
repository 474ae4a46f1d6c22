"""The models that learn the number of topics."""
