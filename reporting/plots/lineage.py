"""The plot that follows topics as they split from one number of topics to the next."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...common.errors import InputError, Option
from ...corpus.limits import check_size
from ...evaluation.fold_topics import FoldTopics, recurs_by_fold
from ...evaluation.selection import Selection
from ..colours import LINE_COLOURS
from .canvas import check_rows, chosen, panels, plain
from .scores import check_selection

_USUAL_COLUMNS, _MOST_COLUMNS = 4, 12
_COLUMN, _ROW, _LABEL_END = 3.0, 0.24, 0.72  # inches, inches, and a share of a column
_LONGEST_LABEL = 30
_LINKED = 0.3  # the correlation of their shares from which two topics are joined


def lineage(
    result: Selection, model: str | None = None, sizes: Iterable[int] | None = None
) -> Figure:
    """How one model's topics split as their number grows, in the first fold of `select`.

    Each topic is joined to the one in the column before, and the one in the column after, that the
    same documents use most, if their shares correlate at 0.3 or more.

    Args:
        result: The result of `tz.select`.
        model: Its name in the result's table. By default, the advised model's.
        sizes: The numbers of topics to draw. By default up to four, spread over those tried.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.lineage(tz.select([tz.LDA(5), tz.LDA(10)], corpus[:20], folds=2))
    """
    check_selection(result)
    if not result._topics:
        raise InputError(
            "This result is from a file that kept no topics. Give select another ",
            Option("checkpoint"),
            ".",
        )
    names, usual = result.models.index.unique("model"), result._advised_row[0]
    name, *more = chosen("model", model, names, [usual])
    tried = result.models[name].index.to_numpy()
    spread = tried[np.linspace(0, len(tried) - 1, _USUAL_COLUMNS).round().astype(int)]
    sizes = sorted(set(chosen("sizes", sizes, tried.tolist(), spread)))
    if more or len(sizes) < 2:
        raise InputError("A lineage needs one model, at two or more numbers of topics.")
    check_size("columns", len(sizes), _MOST_COLUMNS, "Give fewer sizes.")
    check_rows("topics", sizes[-1], "Give smaller sizes.")
    folds, height = [result._topics[name, size] for size in sizes], sizes[-1]
    figure, (axes,) = panels(1, _COLUMN * (len(sizes) - 0.2), 1 + _ROW * height)
    likeness = [one[0].profiles @ other[0].profiles.T for one, other in pairwise(folds)]
    rows = _rows(folds[0][0], likeness, height)
    for column, own in enumerate(folds):
        _draw_topics(axes, column, rows[column], own[0], recurs_by_fold(own)[0])
        axes.text(column, -1.2, f"{sizes[column]} topics", size=10, weight="bold", va="center")
    for column, table in enumerate(likeness):
        _draw_links(axes, column, rows[column], rows[column + 1], table)
    axes.set(xlim=(-0.06, len(sizes) - 1 + _LABEL_END), ylim=(height - 0.4, -1.8))
    axes.set_axis_off()
    note = "a filled dot recurs in the other folds; a heavier line joins liker topics"
    figure.supxlabel(f"{plain(name)}: {note}", size=9)
    return figure


def _rows(first: FoldTopics, likeness: list[np.ndarray], height: int) -> list[np.ndarray]:
    """Each topic's height. Those with one parent stand together, so that few lines cross."""
    ranks = [np.argsort(np.argsort(-first.shares.sum(0)))]
    for table in likeness:
        ranks.append(np.argsort(np.lexsort([-table.max(0), ranks[-1][table.argmax(0)]])))
    return [(each + 0.5) * height / len(each) - 0.5 for each in ranks]


def _draw_topics(
    axes: Axes, column: int, rows: np.ndarray, topics: FoldTopics, recurs: np.ndarray
) -> None:
    areas, colour = 12 + 300 * topics.shares.mean(0), LINE_COLOURS[0]
    faces = np.where(recurs, colour, "white")
    axes.scatter([column] * len(rows), rows, areas, faces, edgecolors=colour, zorder=3)
    for row, label in zip(rows, topics.labels, strict=True):
        axes.text(column + 0.05, row, plain(label, _LONGEST_LABEL), size=8.5, va="center_baseline")


def _draw_links(
    axes: Axes, column: int, left: np.ndarray, right: np.ndarray, likeness: np.ndarray
) -> None:
    is_best = (likeness == likeness.max(0)) | (likeness == likeness.max(1, keepdims=True))
    along = np.linspace(0, 1, 20)
    across, eased = column + _LABEL_END + (1 - _LABEL_END) * along, along**2 * (3 - 2 * along)
    for parent, child in np.argwhere(is_best & (likeness >= _LINKED)):
        weight, rows = (
            min(likeness[parent, child], 1),
            left[parent] + (right[child] - left[parent]) * eased,
        )
        axes.plot(across, rows, color=LINE_COLOURS[0], linewidth=0.5 + 2.5 * weight**2, alpha=0.8)
