"""Topics and phrases over time, and the topics behind a label."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...common.checks import check_integer
from ...common.display import written
from ...common.errors import InputError
from ...corpus.corpus import Corpus
from ...corpus.response import DATED, Response
from ...inference.families.supervised.fit import LabelFit, NTOTFit, TimeFit
from ...inference.families.supervised.scores import nearest
from ...inference.families.supervised.tables import class_shares, response_of, share_before
from ...inference.results.fit import check_offers
from ..colours import LINE_COLOURS
from .canvas import check_rows, chosen, panels, plain
from .topics import chosen_topics, date_ticks, topic_panels

_DEFAULT_TOPICS, _DEFAULT_CLASSES, _MOST_BARS = 12, 24, 40
_LEAST_SHARE = 0.01  # of a class. A topic that it hardly uses does little, whatever its weight.


def topic_times(fit: TimeFit, topics: int | Iterable[int] | None = None) -> Figure:
    """Each topic's Beta over the histogram of its tokens. By default the 12 largest, by time.

    Args:
        fit: A fit of TOT or NTOT.
        topics: The topics to draw, by number. By default the largest.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.topic_times(tz.fit(tz.TOT(10, time="year"), corpus))
    """
    check_offers(fit, "topic_times")
    response, has_words = response_of(fit), fit._has_words
    if topics is None:
        largest = fit._sizes.nlargest(_DEFAULT_TOPICS).index
        topics = fit.topic_times()["median"][largest].sort_values(kind="stable").index
    topics, edges = chosen_topics(fit, topics), _bar_edges(response, has_words)
    figure, grid = topic_panels(fit, topics, 1.9)
    fine = np.linspace(edges[0], edges[-1], 400)
    places = response._replace(unit="timestamp" if response.unit in DATED else "number")
    bars, line = (places.in_units(response.unscaled(x)) for x in (edges, fine))
    for axes, topic in zip(grid, topics, strict=True):
        members = fit._grouping.members(fit._grouping.places[topic])
        weights = fit.estimate.document_tokens[:, members].sum(1)
        tokens = np.histogram(response.scaled, edges, weights=weights)[0]
        heights = tokens / (tokens.sum() or 1) * np.diff(edges).mean() / np.diff(edges)
        axes.fill_between(
            bars, [*heights, 0], step="post", color="#c8c8c8", lw=0, label="its tokens"
        )
        passed = share_before(fit, fit._grouping.places[topic], fine)
        curve = np.gradient(passed, fine) * np.diff(edges).mean()
        axes.plot(line, curve, color=LINE_COLOURS[0], label="its fitted Beta")
        top = max(heights.max(), min(curve.max(), 2 * heights.max())) or 1
        axes.set(xlim=(bars[0], bars[-1]), ylim=(0, 1.05 * top))
        axes.yaxis.set(major_locator=MaxNLocator(3), major_formatter=PercentFormatter(1, 0))
        if places.unit == "timestamp":
            date_ticks(axes, response.zone)
        else:
            axes.xaxis.set_major_locator(
                MaxNLocator(5, steps=[1, 2, 5, 10], integer=response.unit == "whole")
            )
    figure.legend(
        *grid[0].get_legend_handles_labels(), loc="outside upper left", ncols=2, frameon=False
    )
    figure.supxlabel(f"share of the topic, by {plain(fit._family.column)}", size=10)
    return figure


def phrases_by_period(fit: NTOTFit, corpus: Corpus, periods: int = 6, n: int = 8) -> Figure:
    """`fit.phrases_by_period`, with a panel for each period.

    Args:
        fit: A fit of NTOT.
        corpus: Documents that have the model's column of times.
        periods: The number of equal stretches of time.
        n: How many phrases to show in each period.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.phrases_by_period(tz.fit(tz.NTOT(10, time="year"), corpus), corpus)
    """
    check_offers(fit, "phrases_by_period")
    if (table := fit.phrases_by_period(corpus, periods, n)).empty:
        raise InputError("None of the fit's phrases recurs within a period. Ask for fewer periods.")
    by_period = [own for _, own in table.groupby("period")]
    rows = max(map(len, by_period))
    check_rows("phrases", rows, "Ask for fewer phrases or periods.", len(by_period))
    figure, grid = panels(len(by_period), 3.4, 0.8 + 0.22 * rows)
    for axes, own in zip(grid, by_period, strict=True):
        ends = dict.fromkeys(
            written(own[end].iloc[0], response_of(fit).scale) for end in ("start", "end")
        )
        _bars(axes, " to ".join(ends), own.set_index("phrase")["uses"], rows, 24)
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    figure.supxlabel("uses in the period, with the most distinctive phrase first", size=10)
    return figure


def topic_weights(fit: LabelFit, classes: Iterable[Hashable] | None = None, n: int = 5) -> Figure:
    """For each class, its `n` weightiest topics among those that hold 1% of it.

    By default, the 24 largest classes. For a number, the `n` highest and lowest topics.

    Args:
        fit: A fit of a model of labels.
        classes: The classes to draw. By default the largest.
        n: How many topics to show for each class.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.topic_weights(tz.fit(tz.SLDA(10, label="sotu_type"), corpus))
    """
    check_offers(fit, "topic_weights")
    check_integer("n", n)
    weights = fit.topic_weights().rename(lambda k, labels=fit.topic_labels: f"{k}: {labels[k]}")
    assert fit.response is not None
    if fit.response.kind == "number":
        return _number_weights(
            weights[fit._sizes.to_numpy() >= _LEAST_SHARE / len(weights)], fit.response, n
        )
    shares, sizes = class_shares(fit)
    known = list(fit.response.classes)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_DEFAULT_CLASSES])
    shown = chosen("classes", classes, known, [known[at] for at in largest])
    check_rows("topics", min(n, len(weights)), "Ask for fewer topics or classes.", len(shown))
    figure, grid = panels(len(shown), 4.6, 0.7 + 0.22 * min(n, len(weights)), 2, sharex=True)
    for axes, at in zip(grid, map(known.index, shown), strict=True):
        used = weights.iloc[shares[at] >= min(_LEAST_SHARE, shares[at].max()), at]
        _bars(axes, known[at], used.nlargest(n), min(n, len(weights)))
        axes.xaxis.set_major_locator(MaxNLocator(4))
    has_weights = "weights" in fit.estimate.parameters
    meaning = (
        "weight for the class" if has_weights else "share in the class, less that in the others"
    )
    figure.supxlabel(f"the topic's {meaning}", size=10)
    return figure


def _number_weights(weights: pd.DataFrame, response: Response, n: int) -> Figure:
    ranked = weights.iloc[:, 0].sort_values(ascending=False)
    shown = ranked if len(ranked) <= 2 * n else ranked.iloc[np.r_[:n, -n:0]]
    check_rows("topics", len(shown), "Ask for fewer.")
    figure, (axes,) = panels(1, 6.4, 1.0 + 0.24 * len(shown))
    _bars(axes, "", shown, len(shown), base=response.origin)
    figure.supxlabel(
        f"{plain(ranked.name)} of a document of this topic alone, from the mean", size=10
    )
    return figure


def _bars(
    axes: Axes, title: Any, values: pd.Series, rows: int, longest: int = 34, base: float = 0
) -> None:
    colours = np.where(values >= base, LINE_COLOURS[0], LINE_COLOURS[5])
    axes.barh(np.arange(len(values)), values - base, 0.7, base, color=colours)
    axes.set_yticks(np.arange(len(values)), [plain(label, longest) for label in values.index])
    axes.set_ylim(rows - 0.5, -0.5)
    axes.set_title(
        plain(title, 36), size=10, weight="bold", loc="right" if len(str(title)) > 20 else "center"
    )


def _bar_edges(response: Response, has_words: np.ndarray) -> np.ndarray:
    """Scaled. They fall between observed times, or bars would differ in how many they hold."""
    times = np.unique(response.scaled[has_words])
    between = np.array([0, *(times[1:] + times[:-1]) / 2, 1])
    if len(times) <= _MOST_BARS:
        return between
    return np.unique(between[nearest(between, np.linspace(0, 1, _MOST_BARS + 1))])
