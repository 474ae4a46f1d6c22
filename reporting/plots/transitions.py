"""The graph of which topic follows which."""

from collections.abc import Hashable

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from ...corpus.checks import check_integer
from ...inference.result import Fit, check_fit
from ..colours import LINE_COLOURS
from .canvas import panels, plain

_ARROWS_PER_TOPIC, _FAINTEST = 2, 0.02
_ROW_HEIGHT = 0.27  # inches


def transitions(fit: Fit, document: Hashable | None = None, *, most: int = 25) -> Figure:
    """`fit.transitions` as a graph of the `most` largest topics, with those that mingle together.

    Each topic has arrows to its two likeliest successors, if their probability is 2% or more.
    Downward moves curve on the left, and upward ones on the right.
    """
    check_fit(fit)
    check_integer("most", most)
    matrix, sizes = fit.transitions(document).to_numpy(), fit.topic_shares
    if document is not None:
        sizes = fit.document_topic.iloc[fit._position(document)]
    topics = _in_order(matrix, sizes.nlargest(most).index.to_numpy())
    figure, (axes,) = panels(1, 6.4, 0.9 + _ROW_HEIGHT * len(topics))
    moves = matrix[np.ix_(topics, topics)] * (1 - np.eye(len(topics)))
    radii = 6 + 3 * np.sqrt(sizes[topics].to_numpy() / sizes.max())
    labels, heaviest = fit.topic_labels, max(moves.max(), _FAINTEST)
    for row, topic in enumerate(topics):
        for target in np.argsort(-moves[row])[:_ARROWS_PER_TOPIC]:
            if moves[row, target] >= _FAINTEST:
                axes.add_patch(_arrow(row, target, moves[row, target] / heaviest, radii))
        axes.plot(0, row, "o", ms=2 * radii[row], mfc="white", mec="black", mew=0.8, zorder=3)
        axes.text(0, row, str(topic), size=8, ha="center", va="center_baseline", zorder=4)
        axes.text(1.05, row, plain(labels[topic]), size=9.5, va="center_baseline")
        axes.text(
            3.7, row, f"{matrix[topic, topic]:.0%}", size=9.5, ha="right", va="center_baseline"
        )
    axes.text(3.7, -1, "stays", size=9.5, ha="right", weight="bold", va="center")
    axes.text(1.05, -1, "topic", size=9.5, weight="bold", va="center")
    axes.text(0, -1, "moves to", size=9.5, ha="center", weight="bold", va="center")
    axes.set(xlim=(-1, 3.75), ylim=(len(topics) - 0.3, -1.5))
    axes.set_axis_off()
    if moves.max() >= _FAINTEST:
        figure.supxlabel(
            f"Arrows lead down on the left, and up on the right. The widest is {heaviest:.0%}.",
            size=9,
        )
    return figure


def _arrow(source: int, target: int, weight: float, radii: np.ndarray) -> FancyArrowPatch:
    span = abs(target - source) * _ROW_HEIGHT
    bulge = 1.15 * span / (span + 1.2)  # inches, so that no arc reaches the labels
    return FancyArrowPatch(
        (0, source),
        (0, target),
        connectionstyle=f"arc3,rad={2 * bulge / span + 0.9 * (span < 0.3)}",
        arrowstyle="-|>",
        mutation_scale=7 + 6 * weight,
        linewidth=3 * weight,
        color=LINE_COLOURS[0 if target > source else 5],
        alpha=0.75,
        shrinkA=radii[source],
        shrinkB=radii[target],
    )


def _in_order(matrix: np.ndarray, topics: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(topics) < 3:
        return topics
    traffic = (matrix + matrix.T)[np.ix_(topics, topics)][np.triu_indices(len(topics), 1)]
    return topics[leaves_list(linkage(traffic.max() - traffic, "average", optimal_ordering=True))]
