"""Plots of perplexities."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...common.errors import InputError
from ...evaluation.selection import Selection
from ...evaluation.verdict import BASELINE
from ..colours import GREY, LINE_COLOURS
from .canvas import panels, plain

_LABEL = "held-out perplexity (lower is better)"
_QUALITY = {
    "npmi": "coherence (NPMI)",
    "exclusivity": "exclusivity of top words",
    "recurring": "topics that recur between folds",
}


def comparison(table: pd.DataFrame) -> Figure:
    """The result of `compare`. A bar is two standard errors of the difference from the best.

    Args:
        table: The result of `tz.compare`.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.comparison(tz.compare({"SBTM": fit, "LDA": other}, test))
    """
    _check_table(table, "dse", "compare")
    table = table.dropna(subset="perplexity")
    if table.empty:
        raise InputError("No model in this table is ranked, so there is nothing to plot.")
    figure, (axes,) = panels(1, 5.2, 1.1 + 0.42 * len(table))
    spread = 2 * table["dse"].fillna(0) / table["num_tokens"]
    for row, (name, perplexity) in enumerate(table["perplexity"].items()):
        colour = GREY if name == BASELINE else LINE_COLOURS[0]
        axes.plot(perplexity * np.exp([-spread[name], spread[name]]), [row, row], color=colour)
        axes.plot(perplexity, row, "o", color=colour)
        label = f"{perplexity:,.1f}"
        axes.annotate(label, (perplexity, row), (0, 6), textcoords="offset points", ha="center")
    axes.axvline(table["perplexity"].iloc[0], color="#cccccc", linewidth=1, zorder=0)
    axes.set_yticks(range(len(table)), list(map(plain, table.index)), size=10)
    axes.set(xlabel=_LABEL, ylim=(len(table) - 0.5, -0.8))
    axes.margins(x=0.1)
    axes.set_title("bars: two standard errors of the difference from the best", size=9)
    return figure


def selection(result: Selection) -> Figure:
    """The result of `select`: perplexity, coherence, exclusivity and topics that recur, by K.

    Rings mark each model's K by the one-standard-error rule, and a star marks the advised one.

    Args:
        result: The result of `tz.select`.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.selection(tz.select([tz.LDA(5), tz.LDA(10)], corpus[:20], folds=2))
    """
    check_selection(result)
    table = result.table.dropna(axis=1, how="all")
    shown = [name for name in _QUALITY if name in table]
    figure, (first, *others) = panels(
        1 + len(shown), *((4.4, 3) if shown else (6.4, 4)), 2, sharex=True
    )
    draw_selection(first, result)
    for row, colour in zip(result.by_model["chosen"].items(), cycle(LINE_COLOURS)):
        first.plot(row[1], table["perplexity"][row], "o", ms=13, mfc="none", color=colour)
    first.set(ylabel=_LABEL)
    first.set_title("bars: one standard error; ring: chosen by prediction", size=9)
    advised = result._advised_row
    for axes, name in zip(others, shown, strict=True):
        for (_, own), style in zip(table[name].groupby("model"), _styles(), strict=False):
            axes.plot(own.droplevel("model"), **style)
        label = "advised" if name == "recurring" else None
        axes.plot(advised[1], table[name][advised], "k*", ms=12, mfc="none", label=label)
        axes.set(ylabel=_QUALITY[name])
    if shown:
        sizes = sorted(table.index.unique("num_topics"))
        others[-1].plot(sizes, sizes, ":", color=GREY, linewidth=1, zorder=0, label="all recur")
    figure.legend(loc="outside right center", frameon=False)
    figure.supxlabel("topics", size=10)
    return figure


def check_selection(result: Any) -> None:
    if not isinstance(result, Selection):
        raise InputError(f"Expected the result of tz.select, not a {type(result).__name__}.")


def draw_selection(axes: Axes, result: Selection) -> None:
    curves = {name: own.droplevel("model") for name, own in result.table.groupby("model")}
    _draw_curves(axes, curves)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def curve(curves: pd.DataFrame | Mapping[str, pd.DataFrame]) -> Figure:
    """The result of `sweep_curve` or `effort_curve`, or several of them by name.

    Args:
        curves: One curve, or a dict of them by name.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.curve(tz.effort_curve(fit, test[:2], [0.5, 1]))
    """
    named = curves if isinstance(curves, Mapping) and curves else {"": curves}
    for table in named.values():
        _check_table(table, "se", "sweep_curve or tz.effort_curve")
    if len({table.index.name for table in named.values()}) > 1:
        raise InputError("Curves by sweeps and by effort need a plot each.")
    figure, (axes,) = panels(1, 6.4, 3.6)
    axes.set_title("bars: one standard error", size=9)
    _draw_curves(axes, named)
    axes.set(xscale="log", xlabel=next(iter(named.values())).index.name, ylabel=_LABEL)
    axes.xaxis.set_major_formatter("{x:g}")
    if named is curves:
        figure.legend(loc="outside right center", frameon=False)
    return figure


def _draw_curves(axes: Axes, curves: Mapping[str, Any]) -> None:
    for (name, table), style in zip(curves.items(), _styles(), strict=False):
        axes.errorbar(
            table.index, table["perplexity"], table["se"], label=plain(name), capsize=2, **style
        )
    axes.ticklabel_format(axis="y", useOffset=False)


def _styles() -> Iterator[dict[str, Any]]:
    for colour, marker in zip(cycle(LINE_COLOURS), cycle("os^Dv")):
        yield {"color": colour, "marker": marker, "ms": 4, "linewidth": 1.2}


def _check_table(table: Any, column: str, source: str) -> None:
    if not isinstance(table, pd.DataFrame) or not {"perplexity", column} <= set(table.columns):
        raise InputError(f"Expected the table that tz.{source} gives.")
