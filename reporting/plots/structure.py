"""The graphs of how topics go together: under upper topics, or by their correlations."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...analysis.tables import listed
from ...analysis.words import used_words
from ...common.checks import check_integer
from ...inference.results.fit import Fit, check_fit, check_offers
from ..colours import GREY, LINE_COLOURS
from .canvas import check_rows, panels, plain
from .nodes import arc, in_order, node, topic_rows

_EDGES_PER_UPPER_TOPIC, _FAINTEST_EDGE = 4, 0.1
_ARCS_PER_TOPIC, _FAINTEST_ARC = 2, 0.05
_LONGEST_LINE = 64


def upper_topics(fit: Fit, *, most: int = 8) -> Figure:
    """`fit.upper_topics` as a graph from the `most` largest to their topics, words and phrases.

    Each upper topic leads to its main topic, and to up to three more that have 10% of it.

    Args:
        fit: A fit of LDSeg, NTSeg or PAM.
        most: How many upper topics to draw.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.upper_topics(tz.fit(tz.PAM(10), corpus))
    """
    check_offers(fit, "upper_topics")
    check_integer("most", most)
    upper_level = fit._upper_level()
    assert upper_level is not None
    weights, shares = fit._grouping.shown(upper_level[0].to_numpy()), upper_level[1].nlargest(most)
    children = {}
    for upper in shares.index:
        main, *others = np.argsort(-weights[upper], kind="stable")[:_EDGES_PER_UPPER_TOPIC]
        children[upper] = [main, *(k for k in others if weights[upper, k] >= _FAINTEST_EDGE)]
    topics = list(dict.fromkeys(topic for own in children.values() for topic in own))
    has_phrases, rows = fit.estimate.phrases is not None, max(len(topics), len(children))
    check_rows("topics", rows, "Ask for fewer upper topics.")
    figure, (axes,) = panels(1, 7.6, 0.9 + (0.42 if has_phrases else 0.3) * rows)
    heights = dict(zip(topics, _spread(len(topics), rows), strict=True))
    order = sorted(children, key=lambda upper: np.mean([heights[k] for k in children[upper]]))
    along = np.linspace(0, 1, 30)
    for number, (upper, height) in enumerate(zip(order, _spread(len(order), rows), strict=True)):
        colour = LINE_COLOURS[number % len(LINE_COLOURS)]
        for topic in children[upper]:
            curve = height + (heights[topic] - height) * along**2 * (3 - 2 * along)
            axes.plot(2 * along, curve, color=colour, alpha=0.7, lw=0.4 + 7 * weights[upper, topic])
        node(axes, 0, height, upper, 9, marker="s", colour=colour)
        axes.text(-0.25, height, f"{shares[upper]:.0%}", size=9, ha="right", va="center_baseline")
    _name_topics(axes, fit, {fit._topics()[place]: y for place, y in heights.items()})
    for x, title in ((-0.7, "upper topic"), (1.85, f"topic{', with its phrases' * has_phrases}")):
        axes.text(x, -1, title, size=9.5, weight="bold", va="center")
    axes.set(xlim=(-0.7, 6.9), ylim=(rows - 0.4, -1.4))
    axes.set_axis_off()
    widest = weights[shares.index].max()
    figure.supxlabel(
        "A percentage is the upper topic's share of a new document.\n"
        f"A line's width is the topic's share of the upper topic. The widest is {widest:.0%}.",
        size=9,
    )
    return figure


def correlations(fit: Fit, *, most: int = 25) -> Figure:
    """`fit.correlations` as a graph of the `most` largest topics.

    Each topic has arcs for its two strongest correlations of each sign, of 0.05 or more.

    Args:
        fit: The result of `tz.fit`.
        most: How many topics to draw.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.correlations(fit)
    """
    check_fit(fit)
    check_integer("most", most)
    matrix, sizes = fit.correlations(), fit._sizes
    topics = in_order(matrix, sizes.nlargest(most).index.to_numpy())
    figure, axes, radii = topic_rows(fit, topics, sizes, "correlation")
    among = matrix.loc[topics, topics].to_numpy() * (1 - np.eye(len(topics)))
    strongest, notes = abs(among).max(), []
    for sign, side in ((1, "Positive on the left"), (-1, "negative on the right")):
        pairs = {
            tuple(sorted((row, other), reverse=sign < 0))
            for row, own in enumerate(sign * among)
            for other in np.argsort(-own)[:_ARCS_PER_TOPIC]
            if own[other] >= _FAINTEST_ARC
        }
        for row, other in sorted(pairs):
            axes.add_patch(arc(row, other, abs(among[row, other]) / strongest, radii, "-"))
        notes.append(f"{side}, to {sign * (sign * among).max():z.2f}" if pairs else f"{side}: none")
    figure.supxlabel(f"{'; '.join(notes)}. Each topic's two strongest are drawn.", size=9)
    return figure


def _spread(count: int, rows: int) -> np.ndarray:
    return (np.arange(count) + 0.5) * rows / count - 0.5


def _name_topics(axes: Axes, fit: Fit, heights: dict[int, float]) -> None:
    words = used_words(fit, 6)
    phrases = None if (table := fit._topic_phrases(3)) is None else listed(table)
    for topic, height in heights.items():
        node(axes, 2, height, topic, 8)
        own = (
            [f"{fit._names[topic]}: {words[topic][0]}", *words[topic][1:]]
            if topic in fit._names
            else words[topic]
        )
        lines = [(own, "black", "normal")]
        if phrases is not None and phrases[topic]:
            lines.append((phrases[topic], GREY, "italic"))
        for at, (items, colour, style) in enumerate(lines):
            y, text = height + 0.4 * at - 0.2 * (len(lines) - 1), ", ".join(items)
            options = {"size": 9, "color": colour, "style": style, "va": "center_baseline"}
            axes.annotate(plain(text, _LONGEST_LINE), (2.22, y), **options)  # type: ignore[arg-type]
