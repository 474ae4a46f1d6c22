"""What the graphs of topics share."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from ...inference.results.fit import Fit
from ..colours import LINE_COLOURS
from .canvas import check_rows, panels, plain

_ROW_HEIGHT = 0.27  # inches


def topic_rows(
    fit: Fit, topics: np.ndarray, sizes: pd.Series, title: str
) -> tuple[Figure, Axes, np.ndarray]:
    """A column of labelled nodes with room for arcs on both sides, and each node's radius."""
    figure, (axes,) = panels(1, 6.4, 0.9 + _ROW_HEIGHT * len(topics))
    radii, labels = 6 + 3 * np.sqrt(sizes[topics].to_numpy() / sizes.max()), fit.topic_labels
    for row, topic in enumerate(topics):
        node(axes, 0, row, topic, radii[row])
        axes.text(1.05, row, plain(labels[topic]), size=9.5, va="center_baseline")
    axes.text(1.05, -1, "topic", size=9.5, weight="bold", va="center")
    axes.text(0, -1, title, size=9.5, ha="center", weight="bold", va="center")
    axes.set(xlim=(-1, 3.75), ylim=(len(topics) - 0.3, -1.5))
    axes.set_axis_off()
    return figure, axes, radii


def node(
    axes: Axes,
    x: float,
    y: float,
    number: int,
    radius: float,
    marker: str = "o",
    colour: str = "black",
) -> None:
    axes.plot(x, y, marker, ms=2 * radius, mfc="white", mec=colour, mew=0.8, zorder=3)
    axes.text(x, y, str(number), size=8, ha="center", va="center_baseline", zorder=4)


def arc(source: int, target: int, weight: float, radii: np.ndarray, style: str) -> FancyArrowPatch:
    """Between two rows: on the left if it leads down, and on the right if up."""
    span = abs(target - source) * _ROW_HEIGHT
    bulge = 1.15 * span / (span + 1.2)  # inches, so that no arc reaches the labels
    return FancyArrowPatch(
        (0, source),
        (0, target),
        connectionstyle=f"arc3,rad={2 * bulge / span + 0.9 * (span < 0.3)}",
        arrowstyle=style,
        mutation_scale=7 + 6 * weight,
        linewidth=3 * weight,
        color=LINE_COLOURS[0 if target > source else 5],
        alpha=0.75,
        shrinkA=radii[source],
        shrinkB=radii[target],
    )


def in_order(closeness: pd.DataFrame, topics: np.ndarray) -> np.ndarray:
    """So that those that are close stand together."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    check_rows("topics", len(topics), "Ask for fewer.")
    if len(topics) < 3:
        return topics
    among = closeness.loc[topics, topics].to_numpy()
    pairs = (among + among.T)[np.triu_indices(len(topics), 1)]
    return topics[leaves_list(linkage(pairs.max() - pairs, "average", optimal_ordering=True))]
