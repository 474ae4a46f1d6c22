"""Plots with a panel for each topic."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...common.errors import InputError
from ...corpus.times import as_times
from ...inference.results.fit import Fit, check_fit
from ..colours import LINE_COLOURS
from .canvas import check_rows, chosen, panels, plain

_DEFAULT_TOPICS, _MOST_ROWS = 6, 12
_COLOUR = LINE_COLOURS[0]


def word_intervals(
    fit: Fit, topics: int | Iterable[int] | None = None, n: int = 10, *, probability: float = 0.9
) -> Figure:
    """`fit.word_intervals` for some topics; by default the six largest.

    Args:
        fit: The result of `tz.fit`.
        topics: The topics to draw, by number. By default the largest.
        n: How many words to show for each topic.
        probability: The probability that an interval holds the true value.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.word_intervals(fit)
    """
    topics = chosen_topics(fit, topics)
    table = fit.word_intervals(n, probability=probability)
    check_rows("words", len(table.loc[topics[0]]), "Ask for fewer words or topics.", len(topics))
    figure, grid = topic_panels(fit, topics, 0.9 + 0.2 * len(table.loc[topics[0]]))
    for axes, topic in zip(grid, topics, strict=True):
        _draw_rows(axes, table.loc[topic], "probability")
    figure.supxlabel(
        f"probability of the word, with its {probability:.0%} credible interval", size=10
    )
    return figure


def shares(
    fit: Fit,
    groups: pd.Series | Mapping[Hashable, Any],
    topics: int | Iterable[int] | None = None,
    *,
    probability: float = 0.9,
) -> Figure:
    """`fit.shares_by` for some topics; by default the six largest. Many numbers give a line.

    Args:
        fit: The result of `tz.fit`.
        groups: A value for each id, as in `fit.shares_by`.
        topics: The topics to draw, by number. By default the largest.
        probability: The probability that an interval holds the true value.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.shares(fit, train.metadata["party"])
    """
    topics = chosen_topics(fit, topics)
    table = fit.shares_by(groups, probability=probability).swaplevel()
    values = _on_an_axis(table.loc[topics[0]].index)
    is_line = len(values) > _MOST_ROWS and values.dtype.kind in "iufM"
    if not is_line:
        cure = "Merge groups, plot fewer topics, or read the table that fit.shares_by gives."
        check_rows("groups", len(values), cure, len(topics))
    figure, grid = topic_panels(fit, topics, 2.3 if is_line else 1.1 + 0.25 * len(values))
    for axes, topic in zip(grid, topics, strict=True):
        own = table.loc[topic]
        if values.dtype.kind in "iufM":
            own = (own.set_axis(values) if is_line else own).iloc[values.argsort()]
        outer = own["population_lower"], own["population_upper"]
        if is_line:
            axes.fill_between(own.index, *outer, color=_COLOUR, alpha=0.15, linewidth=0)
            axes.fill_between(own.index, own["lower"], own["upper"], color=_COLOUR, alpha=0.5)
            axes.plot(own.index, own["share"], color=_COLOUR, linewidth=1)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            if values.dtype.kind == "M":
                date_ticks(axes)
        else:
            axes.hlines(np.arange(len(own)), *outer, color=_COLOUR, alpha=0.25, linewidth=6)
            _draw_rows(axes, own, "share")
    figure.supxlabel(
        f"mean share by {plain(values.name)}\n"
        f"{probability:.0%} intervals: dark for these documents, pale for their source",
        size=9,
    )
    return figure


def chosen_topics(fit: Fit, topics: Any) -> list[int]:
    check_fit(fit)
    sizes = fit._sizes
    named = {name: topic for topic, name in fit._names.items()}
    found = chosen("topics", topics, [*sizes.index, *named], sizes.nlargest(_DEFAULT_TOPICS).index)
    return [named.get(each, each) for each in found]


def date_ticks(axes: Axes, zone: Any = None) -> None:
    locator = AutoDateLocator(zone, minticks=2, maxticks=5)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator, zone))


def _on_an_axis(values: pd.Index) -> pd.Index:
    """Periods, dates and text that clearly holds dates as times, and all else as it is."""
    if isinstance(values, pd.PeriodIndex):
        return values.to_timestamp()
    if values.dtype.kind in "iufM":
        return values
    try:
        return pd.Index(as_times(values.astype(str).to_series()))
    except InputError:
        return values


def topic_panels(fit: Fit, topics: list[int], height: float) -> tuple[Figure, list[Axes]]:
    figure, grid = panels(len(topics), 3.3 if len(topics) > 1 else 4.8, height)
    for axes, (topic, label) in zip(grid, fit.topic_labels[topics].items(), strict=True):
        axes.set_title(plain(f"{topic}: {label}"), size=10)
    return figure, grid


def _draw_rows(axes: Axes, table: pd.DataFrame, centre: str) -> None:
    rows = np.arange(len(table))
    axes.hlines(rows, table["lower"], table["upper"], color=_COLOUR, linewidth=2)
    axes.plot(table[centre], rows, "o", color=_COLOUR, markersize=4)
    axes.set_yticks(rows, list(map(plain, table.index)))
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
