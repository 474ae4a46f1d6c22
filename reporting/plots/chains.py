"""Plots of a fit's chains."""

from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...common.errors import InputError
from ...evaluation.diagnostics import scalar_traces
from ...evaluation.topic_counts import COUNTS
from ...inference.results.fit import Fit, check_fit
from ..colours import GREY, LINE_COLOURS
from .canvas import chosen, panels

_BINS = 10


def traces(fit: Fit, names: str | Iterable[str] | None = None) -> Figure:
    """Each chain's draws of label-free traces. A settled chain is a level band.

    For SVI and EM it is each start's objective, which should level off.

    Args:
        fit: The result of `tz.fit`.
        names: The traces to draw, such as "log_joint". By default the main ones.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.traces(fit)
    """
    check_fit(fit)
    if "optimization" in fit.idata:
        return _objective(fit)
    found = _chosen_traces(fit, names)
    figure, grid = panels(len(found), 3.3, 2.3)
    for axes, (name, draws) in zip(grid, found.items(), strict=True):
        axes.set_prop_cycle(color=LINE_COLOURS)
        axes.plot(draws.T, linewidth=1)
        axes.set_title(name.replace("_", " "), size=10)
        axes.set_xlabel("draw", size=9)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.ticklabel_format(axis="y", style="plain", useOffset=False)
        if name in COUNTS:
            axes.set_ylim(draws.min() - 1, draws.max() + 1)
            axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def ranks(fit: Fit, names: str | Iterable[str] | None = None) -> Figure:
    """Where each chain's draws rank among those of all chains. Chains that agree are level.

    Args:
        fit: The result of `tz.fit`.
        names: The traces to draw, such as "log_joint". By default the main ones.

    Returns:
        A Matplotlib `Figure`.

    Example:
        >>> tz.plots.ranks(fit)
    """
    from scipy.stats import rankdata

    found = _chosen_traces(fit, names)
    figure, grid = panels(len(found), 3.3, 1.1 + 0.3 * max(len(fit.chains), 3))
    for axes, (name, draws) in zip(grid, found.items(), strict=True):
        # Equal draws are put in a random order, or they would pile up in one bin.
        order = np.random.default_rng(0).permutation(draws.size)
        places = np.empty(draws.size)
        places[order] = (rankdata(draws.ravel()[order], "ordinal") - 0.5) / draws.size
        counts = np.array(
            [np.histogram(row, _BINS, (0, 1))[0] for row in places.reshape(draws.shape)]
        )
        heights = 0.85 * counts / counts.max()
        for chain, row in enumerate(heights):
            colour = LINE_COLOURS[chain % len(LINE_COLOURS)]
            axes.bar((np.arange(_BINS) + 0.5) / _BINS, row, 0.92 / _BINS, chain, color=colour)
            axes.axhline(chain + heights.mean(), color=GREY, linewidth=0.6, linestyle="--")
        axes.set_yticks(range(len(draws)), [f"chain {chain}" for chain in range(len(draws))])
        axes.set_xticks([0, 1], ["lowest", "highest"])
        axes.set_title(f"ranks of {name.replace('_', ' ')}", size=10)
    return figure


def _objective(fit: Fit) -> Figure:
    values = fit.idata["optimization"]["objective"].to_numpy()
    first = values.shape[1] // 5  # the steep start would flatten the rest
    figure, (axes,) = panels(1, 4.8, 2.4)
    axes.set_prop_cycle(color=LINE_COLOURS)
    axes.plot(np.arange(first, values.shape[1]), values[:, first:].T, linewidth=1)
    axes.set_title("objective, after its first fifth", size=10)
    axes.set_xlabel("pass over the corpus", size=9)
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    return figure


def _chosen_traces(fit: Fit, names: str | Iterable[str] | None) -> dict[str, np.ndarray]:
    check_fit(fit)
    found = scalar_traces(fit)
    if "log_joint" not in found:
        raise InputError(
            f"{type(fit.method).__name__} is an optimiser, so it has no draws to rank."
        )
    return {name: found[name] for name in chosen("names", names, found, main_traces(fit))}


def main_traces(fit: Fit) -> list[str]:
    """None for an optimiser."""
    found, wanted = scalar_traces(fit), fit._family.main_traces
    return [name for name in wanted if name in found and "log_joint" in found]
