"""Figures. Each function returns a Matplotlib `Figure`, which shows itself in Jupyter."""

from .reporting.plots.chains import ranks, traces
from .reporting.plots.scores import comparison, curve, selection
from .reporting.plots.topics import shares, word_intervals
from .reporting.plots.transitions import transitions

__all__ = [
    "comparison",
    "curve",
    "ranks",
    "selection",
    "shares",
    "traces",
    "transitions",
    "word_intervals",
]
