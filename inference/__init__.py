"""Fitting: collapsed Gibbs, NUTS, SVI and EM, all returning a `Fit`."""
