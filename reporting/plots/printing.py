"""Saving a figure at the size at which a journal will print it."""

import io
import math
from copy import deepcopy
from numbers import Real
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from ...common.checks import check_choice
from ...common.errors import InputError, Option
from ...common.files import FileKind, PathLike, checked_destination, write_atomically
from .canvas import DRAWING

WIDTHS = {"column": 85.0, "page": 178.0}  # millimetres
SUFFIXES = {".pdf": b"%PDF", ".svg": b"<?xml", ".png": b"\x89PNG"}  # and how such a file opens
_MILLIMETRES_PER_INCH = 25.4
_SMALLEST, _LARGEST = 0.65, 0.85  # of the text's size on a screen
_SETTINGS: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "topiczoo"}


def save(figure: Figure, path: PathLike, width: str | float = "column") -> Path:
    """Write a figure as PDF, SVG or PNG, laid out again for the width at which it will be printed.

    Its text stays at 6 to 9 points, and its panels move into fewer columns if they need to. Fonts
    are embedded in a PDF, and an SVG's text stays text.

    Args:
        figure: One from `tz.plots`. It is left as it is.
        path: The file to write. Its suffix chooses the format.
        width: "column" for 85 mm, "page" for 178 mm, or a number of millimetres.

    Returns:
        The file's path.

    Example:
        >>> tz.plots.save(tz.plots.word_intervals(fit), "words.pdf", width="page")
    """
    if not isinstance(figure, Figure):
        raise InputError(f"save takes a figure from tz.plots, not a {type(figure).__name__}.")
    suffix = Path(path).suffix.lower()
    check_choice(f"The suffix of {Path(path).name}", suffix, SUFFIXES)
    kind = FileKind("a figure", lambda old: old.read_bytes().startswith(SUFFIXES[suffix]))
    path = checked_destination(path, kind)
    return write_atomically(path, printed(figure, suffix, width))


def printed(figure: Figure, suffix: str, width: str | float) -> bytes:
    millimetres: Any = WIDTHS.get(width, width) if isinstance(width, str) else width
    if not isinstance(millimetres, Real) or not 40 <= float(millimetres) <= 1000:
        raise InputError(
            Option("width"), f" must be 'column', 'page' or 40 to 1000 millimetres, not {width!r}."
        )
    image = io.BytesIO()
    with DRAWING, matplotlib.rc_context(_SETTINGS):
        copy = deepcopy(figure)
        _lay_out(copy, float(millimetres) / _MILLIMETRES_PER_INCH)
        copy.savefig(image, format=suffix[1:], dpi=600)
    return image.getvalue()


def _lay_out(figure: Figure, width: float) -> None:
    old_width, old_height = figure.get_size_inches()
    panels = [axes for axes in figure.axes if axes.get_subplotspec() is not None]
    specs: list[Any] = [axes.get_subplotspec() for axes in panels]
    rows, columns = specs[0].get_gridspec().get_geometry() if specs else (1, 1)
    panel_width, panel_height = old_width / columns, old_height / rows
    fitting = max(int(width / (_SMALLEST * 0.75 * panel_width)), 1)
    if fitting < columns and len({spec.get_gridspec() for spec in specs}) == 1:
        rows, columns = math.ceil(len(panels) / fitting), fitting
        grid = figure.add_gridspec(rows, columns)
        for number, axes in enumerate(panels):
            axes.set_subplotspec(grid[number])
            axes.tick_params(labelbottom=True, labelleft=True)
    scale = min(max(width / columns / panel_width, _SMALLEST), _LARGEST)
    figure.set_size_inches(width, rows * panel_height * scale)
    for axes in panels:
        for axis in axes.xaxis, axes.yaxis:
            axis.set_tick_params(length=3.5 * scale, pad=3.5 * scale, labelsize=9)
    for text in figure.findobj(Text):
        text.set_fontsize(float(text.get_fontsize()) * scale)
    for line in figure.findobj(Line2D):
        line.set(linewidth=line.get_linewidth() * scale, markersize=line.get_markersize() * scale)
    for axes in panels:
        axes.tick_params(labelsize=9 * scale)  # for ticks that the new size adds
        for text in axes.title, axes.xaxis.label:
            text.set_wrap(True)
        if isinstance(ticks := axes.xaxis.get_major_locator(), MaxNLocator) and width < 2 * columns:
            ticks.set_params(nbins=3)
    for text in figure.texts:
        text.set_wrap(True)
