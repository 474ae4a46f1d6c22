"""The report's figures. They are built without pyplot, so they touch no global state."""

import base64
import io

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..evaluation.comparison import BASELINE
from ..evaluation.diagnostics import scalar_traces
from ..inference.result import Fit

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_PLOTTED_TRACES = ("log_joint", "self_transition_rate", "largest_topic")


def comparison_plot(table: pd.DataFrame) -> Figure:
    """Perplexities, with bars of two paired standard errors of the difference from the best."""
    figure = Figure(figsize=(7, 0.9 + 0.42 * len(table)), layout="constrained")
    axes = figure.subplots()
    spread = 2 * table["dse"].fillna(0) / table["num_tokens"]
    for row, (name, perplexity) in enumerate(table["perplexity"].items()):
        colour = "#666666" if name == BASELINE else _COLOURS[0]
        axes.plot(perplexity * np.exp([-spread[name], spread[name]]), [row, row], color=colour)
        axes.plot(perplexity, row, "o", color=colour)
        axes.annotate(
            f"{perplexity:,.1f}",
            (perplexity, row),
            (0, 6),
            textcoords="offset points",
            ha="center",
            size=9,
        )
    axes.axvline(table["perplexity"].iloc[0], color="#cccccc", linewidth=1, zorder=0)
    axes.set_yticks(range(len(table)), [str(name) for name in table.index], parse_math=False)
    axes.set(xlabel="held-out perplexity (lower is better)", ylim=(len(table) - 0.5, -0.8))
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def trace_plot(fit: Fit) -> Figure | None:
    """A line for each chain, or None for an optimiser, which has no such traces."""
    traces = scalar_traces(fit)
    if "log_joint" not in traces:
        return None
    names = [name for name in _PLOTTED_TRACES if name in traces]
    figure = Figure(figsize=(9, 2.6), layout="constrained")
    for axes, name in zip(figure.subplots(ncols=len(names)), names, strict=True):
        axes.set_prop_cycle(color=_COLOURS)
        lines = axes.plot(traces[name].T, linewidth=1)
        axes.set_title(name.replace("_", " "), size=10)
        axes.set_xlabel("draw", size=9)
        axes.tick_params(labelsize=8)
        axes.ticklabel_format(axis="y", style="plain", useOffset=False)
        axes.spines[["top", "right"]].set_visible(False)
    if len(lines) <= len(_COLOURS):
        labels = [f"chain {chain}" for chain in range(len(lines))]
        figure.legend(
            lines, labels, loc="outside lower center", ncols=len(lines), frameon=False, fontsize=9
        )
    return figure


def as_data_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
