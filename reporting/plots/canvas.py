"""What all the figures share."""

import base64
import io
import math
import threading
import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...common.checks import listing
from ...common.errors import InputError
from ...corpus.limits import check_size

_LONGEST_LABEL = 34
# Matplotlib takes milliseconds for each label, and a larger figure could not be read anyway.
_MOST_PANELS, _MOST_ROWS, _MOST_ROWS_IN_ALL = 250, 250, 2500
# Matplotlib's settings and its parser of mathematics are shared by all threads.
DRAWING = threading.RLock()


class Canvas(Figure):
    """A figure that Jupyter shows even if pyplot was never imported."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with DRAWING:
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


def panels(
    count: int, width: float, height: float, columns: int = 3, **options: Any
) -> tuple[Canvas, list[Axes]]:
    """`count` axes in a grid, each of this size in inches."""
    check_size("panels", count, _MOST_PANELS, "Plot fewer at a time.")
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Canvas(figsize=(width * columns, height * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def check_rows(what: str, rows: int, cure: str, num_panels: int = 1) -> None:
    """Before a figure with a labelled row for each of `what` in each panel."""
    check_size(f"{what} to plot", rows, _MOST_ROWS, cure)
    check_size(f"rows of {what} in all panels", rows * num_panels, _MOST_ROWS_IN_ALL, cure)


def plain(text: Any, longest: int = _LONGEST_LABEL) -> str:
    """A user's text as a label of bounded length, which Matplotlib will not read as mathematics."""
    text = " ".join(str(text).split())
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    return text.replace("$", r"\$")


def chosen(name: str, given: Any, known: Iterable[Any], default: Iterable[Any]) -> list[Any]:
    """One or several of the known values, or the default ones."""
    if given is None:
        return list(default)
    known = list(known)
    given = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not given or any(each not in known for each in given):
        raise InputError(f"{name} must be among {listing(known)}, not {given!r:.60}.")
    return given


def as_data_url(figure: Figure) -> str:
    image = io.BytesIO()
    # Text stays text, so the browser's fonts draw scripts that Matplotlib's own font lacks.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "topiczoo"}
    with DRAWING, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of the glyphs that its font lacks
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
