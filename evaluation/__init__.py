"""Held-out perplexity, comparison and diagnostics."""
