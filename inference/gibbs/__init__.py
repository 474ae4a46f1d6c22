"""Collapsed Gibbs samplers: one kernel a file, over shared counts and one runner."""
