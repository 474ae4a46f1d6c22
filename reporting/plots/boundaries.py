"""Where a document changes its subject."""

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...common.errors import InputError
from ...evaluation.boundaries import checked_lengths
from ..colours import LINE_COLOURS
from ..segmentation import Segmentation
from .canvas import panels, plain

_MOST_NAMED = 30  # segments


def boundaries(segmentation: Segmentation, reference: Any = None) -> Figure:
    """The probability of a boundary before each sentence, with the segments and their words.

    Args:
        segmentation: The result of `tz.segment` for one document.
        reference: The lengths of known segments, whose boundaries are marked.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.boundaries(tz.segment(fit, text))
    """
    if not isinstance(segmentation, Segmentation):
        raise InputError(
            "boundaries takes one document's result from tz.segment, "
            f"not a {type(segmentation).__name__}. From a corpus's, choose one by its id."
        )
    segments, chances = segmentation.segments, segmentation.probabilities
    count, named = (
        len(segmentation.sentences),
        segments.nlargest(_MOST_NAMED, "length").sort_index(),
    )
    figure, (axes,) = panels(1, 7.6, max(3.2, 1.4 + 0.27 * len(named)))
    axes.hlines(chances.index, 0, chances, LINE_COLOURS[0], lw=1.8, label="probability")
    cuts = segments["first"][1:]
    axes.hlines(cuts, 0, 1.04, "black", (0, (1, 3)), lw=0.9, zorder=1, label="chosen boundary")
    stripes = segments[["first", "length"]].to_numpy()[1::2]
    corners = [[(0, y), (1.04, y), (1.04, y + size), (0, y + size)] for y, size in stripes]
    axes.add_collection(PolyCollection(corners, color="black", alpha=0.05, lw=0))
    if reference is not None:
        lengths = checked_lengths("reference", reference)
        if lengths.sum() != count:
            raise InputError(f"The reference has {lengths.sum():,} sentences, not {count:,}.")
        true = lengths.cumsum()[:-1]
        axes.plot(np.full(len(true), 1.02), true, "<", color=LINE_COLOURS[5], label="reference")
    middles = (named["first"] + named["length"] / 2).to_numpy()
    heights = _apart(middles, count / max(len(named), 9), count)
    for (number, words), middle, y in zip(named["words"].items(), middles, heights, strict=True):
        axes.annotate(
            plain(f"{number}: {words or 'no words'}", 44),
            (1.04, middle),
            (1.14, y),
            size=9,
            va="center",
            arrowprops={"arrowstyle": "-", "lw": 0.5, "relpos": (0, 0.5), "patchA": None},
            annotation_clip=False,
        )
    axes.set(xlim=(0, 1.04), ylim=(max(count, 1), 0), ylabel="sentence")
    axes.set_xlabel("probability that a segment opens here")
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    figure.legend(loc="outside upper left", ncols=3, frameon=False, fontsize=9)
    return figure


def _apart(places: np.ndarray, gap: float, end: float) -> np.ndarray:
    """The nearest places between 0 and `end` that keep a gap between them."""
    from scipy.optimize import isotonic_regression

    steps = gap * (np.arange(len(places)) + 0.5)
    return isotonic_regression(places - steps).x.clip(0, end - gap * len(places)) + steps
