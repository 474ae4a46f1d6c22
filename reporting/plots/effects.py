"""How topics differ between groups and over time. A topic that does not recur is grey."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...common.checks import check_integer
from ...common.errors import InputError
from ..colours import GREY, LINE_COLOURS
from .canvas import check_rows, chosen, panels, plain
from .topics import date_ticks

_DEFAULT_CURVES, _BOUNDS = 12, ["estimate", "lower", "upper", "label", "recurs"]
_KEYS = ["column", "first", "second"]
_MARKS = {"in part": "recurs in part", "no": "does not recur", "unknown": "recurrence unknown"}


def forest(table: pd.DataFrame, topics: int | Iterable[int] | None = None) -> Figure:
    """Each topic's effect with its interval, from the largest to the smallest.

    Args:
        table: The result of `contrast`. That of `table` gives a panel for each of its contrasts.
        topics: The topics to draw, by number. By default all.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> found = tz.effects(fit, train, "sotu_type")
        >>> tz.plots.forest(found.contrast("sotu_type", "spoken", "written"))
    """
    _check_table(table, [*_BOUNDS, "p_value"], "an Effects' contrast or table")
    notes = table.attrs
    if "topic" not in table.columns:
        table = table.reset_index().assign(**{key: str(notes.get(key, "")) for key in _KEYS})
    known = table["topic"].unique().tolist()
    table = table[table["topic"].isin(_numbers(table.set_index("topic"), topics, known))]
    contrasts, count = table.groupby(_KEYS, sort=False), table["topic"].nunique()
    check_rows("topics", count, "Choose some topics.", len(contrasts))
    figure, grid = panels(len(contrasts), 7, 1.5 + 0.24 * count, columns=2)
    for axes, ((column, first, second), own) in zip(grid, contrasts, strict=True):
        _draw_forest(axes, own.sort_values("estimate", ascending=False))
        held = "".join(f", at {name} {value}" for name, value in notes.get("given", {}).items())
        axes.set_title(plain(f"{column}: {first} less {second}{held}", 60) * bool(column), size=10)
        axes.set_xlabel(f"difference in share, in percentage points\n{_intervals(notes)}", size=9)
    return figure


def effect_curves(table: pd.DataFrame, topics: int | Iterable[int] | None = None) -> Figure:
    """Each topic's expected share along a column, with its band, and a line for each group.

    Args:
        table: The result of `curve`.
        topics: The topics to draw, by number. By default the twelve whose shares change most.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.effect_curves(tz.effects(fit, train, "bs(year, df=4)").curve("year"))
    """
    _check_table(table, _BOUNDS, "an Effects' curve")
    if table.index.nlevels < 2:
        raise InputError("This table is a contrast, and no curve. Give it to tz.plots.forest.")
    *by, column, _ = table.index.names
    changes = table["estimate"].groupby(level=-1).agg(np.ptp)
    shown = _numbers(table, topics, sorted(changes.nlargest(_DEFAULT_CURVES).index))
    figure, grid = panels(len(shown), 3.4 if len(shown) > 1 else 5.5, 2.5 + (len(shown) < 4))
    for axes, topic in zip(grid, shown, strict=True):
        own = table.xs(topic, level=-1)
        groups = list(own.groupby(level=0, sort=False)) if by else [(None, own)]
        if len(groups) > len(LINE_COLOURS):
            raise InputError(f"A plot can tell {len(LINE_COLOURS)} groups apart. Select some rows.")
        recurs = own["recurs"].iloc[0] == "yes"
        for number, (name, rows) in enumerate(groups):
            colour = LINE_COLOURS[number] if recurs or by else GREY
            style = {"color": colour, "label": plain(name), "linestyle": "-" if recurs else "--"}
            _draw_curve(axes, rows, own.index.unique(-1), number - (len(groups) - 1) / 2, style)
        axes.set_ylim(bottom=0)
        title = _named(topic, own["label"].iloc[0], own["recurs"].iloc[0], "\n")
        axes.set_title(title, size=10, color="black" if recurs else GREY)
    if by:
        lines = grid[0].lines
        names = [plain(name) for name, _ in groups]
        figure.legend(lines, names, loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel(f"expected share, by {plain(column)}\n{_intervals(table.attrs)}", size=9)
    return figure


def word_contrast(table: pd.DataFrame, n: int = 12) -> Figure:
    """The words that each of two groups prefers, within one topic.

    Args:
        table: The result of `fit.word_contrast`.
        n: How many words to show for each group.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.word_contrast(fit.word_contrast(train, 3, "sotu_type"))
    """
    _check_table(table, ["z"], "fit.word_contrast")
    check_integer("n", n)
    check_rows("words", n, "Ask for fewer words.", 2)
    figure, grid = panels(2, 3.4, 1.6 + 0.24 * n, sharex=True)
    for axes, side, sign, colour in zip(
        grid, ("first", "second"), (1, -1), LINE_COLOURS, strict=False
    ):
        scores = (sign * table["z"]).nlargest(n)
        scores = scores[scores > 0]
        axes.barh(range(len(scores)), scores, color=colour, height=0.7)
        axes.set_yticks(range(len(scores)), list(map(plain, scores.index)))
        axes.set_title(f"more in {plain(table.attrs.get(side, side))}", size=10)
        axes.set_ylim(n - 0.5, -0.5)
        axes.axvline(2, color=GREY, linewidth=0.8, linestyle=":")
    if "label" in table.attrs:
        figure.suptitle(plain(f"Topic {table.attrs['topic']}: {table.attrs['label']}", 60), size=11)
    figure.supxlabel("log odds over their standard error; chance alone often gives 2", size=9)
    return figure


def _check_table(table: Any, columns: list[str], source: str) -> None:
    if not isinstance(table, pd.DataFrame) or table.empty or not set(columns) <= set(table.columns):
        raise InputError(f"Give the table from {source}, not {type(table).__name__}.")


def _named(topic: int, label: str, recurs: str, gap: str = " ") -> str:
    mark = "" if recurs == "yes" else f"{gap}({_MARKS.get(recurs, recurs)})"
    return plain(f"{topic}: {label}") + mark


def _intervals(notes: dict) -> str:
    return f"with {notes['probability']:.0%} intervals" if "probability" in notes else ""


def _draw_forest(axes: Axes, table: pd.DataFrame) -> None:
    rows, recurs = np.arange(len(table)), (table["recurs"] == "yes").to_numpy()
    colours = np.where(recurs, LINE_COLOURS[0], GREY).tolist()
    axes.axvline(0, color="black", linewidth=0.8)
    axes.hlines(rows, table["lower"], table["upper"], colors=colours, linewidth=2)
    fills = np.where(recurs, LINE_COLOURS[0], "white")
    axes.scatter(table["estimate"], rows, 22, fills, edgecolors=colours, zorder=3)
    axes.set_yticks(rows, list(map(_named, table["topic"], table["label"], table["recurs"])))
    for label, is_dark in zip(axes.get_yticklabels(), recurs, strict=True):
        label.set_color("black" if is_dark else GREY)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}")


def _draw_curve(axes: Axes, rows: pd.DataFrame, every: pd.Index, shift: float, style: dict) -> None:
    values = rows.index.get_level_values(-1)
    if values.dtype.kind in "iufM":
        rows, values = rows.iloc[values.argsort()], values.sort_values()
        axes.fill_between(
            values, rows["lower"], rows["upper"], color=style["color"], alpha=0.2, lw=0
        )
        axes.plot(values, rows["estimate"], linewidth=1.5, **style)
        if values.dtype.kind == "M":
            date_ticks(axes)
    else:
        places = every.get_indexer(values) + 0.1 * shift
        axes.vlines(places, rows["lower"], rows["upper"], color=style["color"], linewidth=2)
        points: dict[str, Any] = style | {"linestyle": ""}
        axes.plot(places, rows["estimate"], "o", markersize=4, **points)
        names = [plain(each, 16) for each in every]
        axes.set_xticks(range(len(every)), names, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_xlim(-0.5, len(every) - 0.5)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")


def _numbers(table: pd.DataFrame, topics: Any, default: list[int]) -> list[int]:
    """Of topics that are given by number or by label. They are the table's last level."""
    numbers = table.index.get_level_values(-1)
    named = dict(zip(table["label"], numbers, strict=True))
    found = chosen("topics", topics, [*numbers.unique(), *named], default)
    return [named.get(each, each) for each in found]
