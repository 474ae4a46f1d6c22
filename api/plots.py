"""Figures. Each function but `save` returns a Matplotlib `Figure`, which Jupyter shows.

`topics` takes numbers or names. For a script that Matplotlib's font lacks, set its
`rcParams["font.family"]`. A figure holds at most 250 panels, 250 labelled rows in a panel, and
2,500 in all.
"""

from .reporting.plots.boundaries import boundaries
from .reporting.plots.chains import ranks, traces
from .reporting.plots.effects import effect_curves, forest, word_contrast
from .reporting.plots.lineage import lineage
from .reporting.plots.printing import save
from .reporting.plots.responses import phrases_by_period, topic_times, topic_weights
from .reporting.plots.scores import comparison, curve, selection
from .reporting.plots.structure import correlations, upper_topics
from .reporting.plots.topics import shares, word_intervals
from .reporting.plots.transitions import transitions

__all__ = [
    "boundaries",
    "comparison",
    "correlations",
    "curve",
    "effect_curves",
    "forest",
    "lineage",
    "phrases_by_period",
    "ranks",
    "save",
    "selection",
    "shares",
    "topic_times",
    "topic_weights",
    "traces",
    "transitions",
    "upper_topics",
    "word_contrast",
    "word_intervals",
]
