"""The methods that run on JAX: NUTS, SVI and EM."""
