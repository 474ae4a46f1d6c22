"""NumPyro declarations and the parts they share."""
