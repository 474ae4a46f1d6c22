"""The graph of which topic follows which."""

from collections.abc import Hashable

import numpy as np
from matplotlib.figure import Figure

from ...common.checks import check_integer
from ...inference.results.fit import Fit, check_fit
from .nodes import arc, in_order, topic_rows

_ARROWS_PER_TOPIC, _FAINTEST = 2, 0.02


def transitions(fit: Fit, document: Hashable | None = None, *, most: int = 25) -> Figure:
    """`fit.transitions` as a graph of the `most` largest topics, with those that mingle together.

    Each topic has arrows to its two likeliest successors, if their probability is 2% or more.
    Downward moves curve on the left, and upward ones on the right.

    Args:
        fit: The result of `tz.fit`.
        document: A training document's id, for its own transitions. By default the corpus's.
        most: How many topics to draw.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.transitions(fit)
    """
    check_fit(fit)
    check_integer("most", most)
    matrix, sizes = fit.transitions(document), fit._sizes
    if document is not None:
        sizes = fit._document_shares.iloc[fit._position(document)]
    topics = in_order(matrix, sizes.nlargest(most).index.to_numpy())
    figure, axes, radii = topic_rows(fit, topics, sizes, "moves to")
    moves = matrix.loc[topics, topics].to_numpy() * (1 - np.eye(len(topics)))
    heaviest = max(moves.max(), _FAINTEST)
    for row, topic in enumerate(topics):
        for target in np.argsort(-moves[row])[:_ARROWS_PER_TOPIC]:
            if moves[row, target] >= _FAINTEST:
                axes.add_patch(arc(row, target, moves[row, target] / heaviest, radii, "-|>"))
        axes.text(
            3.7, row, f"{matrix.loc[topic, topic]:.0%}", size=9.5, ha="right", va="center_baseline"
        )
    axes.text(3.7, -1, "stays", size=9.5, ha="right", weight="bold", va="center")
    if moves.max() >= _FAINTEST:
        figure.supxlabel(
            f"Arrows lead down on the left, and up on the right. The widest is {heaviest:.0%}.",
            size=9,
        )
    return figure
