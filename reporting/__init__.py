"""Plots, text summaries and the HTML report."""
