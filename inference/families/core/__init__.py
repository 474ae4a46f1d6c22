"""LDA, HTMM and SBTM."""
