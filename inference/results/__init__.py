"""A fit, its checks and its file."""
