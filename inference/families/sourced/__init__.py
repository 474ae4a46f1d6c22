"""LDA, HTMM and SBTM with a background, repeats or both."""
