"""The Markdown tables and the figure of speed.py."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from speed_runs import OWN, PEERS, SCORED_DOCUMENTS, Point

CORPORA = {"ap": "AP", "20ng": "20 Newsgroups"}
# By K: the least ratio to the faster peer, for each of OWN.
SPEED_TARGETS = {20: (5, 6, 6, 3), 100: (3, 4, 4, 2), 1000: (3, 3, 3, 1.5)}
TIME_TARGET = 0.5
MEMORY_TARGET = 1.5  # of one chain at 1,000 topics, over tomotopy's

_STYLES = {
    "topiczoo": ("#0072B2", "o-"),
    "topiczoo, last state": ("#0072B2", ".--"),
    "tomotopy": ("#D55E00", "s-"),
    "MALLET": ("#009E73", "^-"),
    "gensim": ("#CC79A7", "v-"),
    "scikit-learn": ("#E69F00", "D-"),
}

Cells = dict[tuple[str, int], Any]
Row = dict[str, str]


class Report:
    def __init__(self) -> None:
        self.missed = 0

    def speed(self, cells: Cells) -> None:
        _table(
            "Millions of tokens a second over all the chains of a whole fit, and in bold the ratio "
            "to the sweeps of the faster of tomotopy and MALLET.",
            cells,
            [self._ratios(rates, SPEED_TARGETS[k]) for (_, k), rates in cells.items()],
        )

    def perplexity(self, cells: Cells) -> None:
        most = ", ".join(f"{size} at K={k:,}" for k, size in SCORED_DOCUMENTS.items())
        _table(
            "Held-out perplexity at the end of each curve, with the sweeps or passes, and seconds. "
            f"It is of evenly spaced test documents: at most {most}.",
            cells,
            [
                {name: _point(cell["curves"][name][-1]) for name in _STYLES}
                for cell in cells.values()
            ],
        )
        _table(
            "The first measured fit of topiczoo's LDA that is as good as the faster peer's 500 "
            f"sweeps, and its share of that peer's time. The target is {TIME_TARGET}.",
            cells,
            [self._time_to_reach(**cell) for cell in cells.values()],
        )

    def memory(self, cells: Cells) -> None:
        _table(
            "Peak MB above the imports. For topiczoo, of a whole fit with one chain / with four.",
            cells,
            [self._peaks(peaks, k) for (_, k), peaks in cells.items()],
        )

    def compile(self, cells: Cells) -> None:
        _table(
            "Seconds for a process's first tiny fits, with an empty Numba cache / with a full one.",
            cells,
            [
                {name: "{cold:.1f} / {warm:.1f}".format(**times[name]) for name in OWN}
                for times in cells.values()
            ],
        )

    def _ratios(self, rates: dict[str, Any], targets: Sequence[float]) -> Row:
        peer = np.mean([rates[name][1] for name in OWN]) / 1e6
        row = {"Faster peer": f"{rates['peer']}: {peer:.1f}"}
        for name, target in zip(OWN, targets, strict=True):
            own, ratio = rates[name][0] / 1e6, rates[name][0] / rates[name][1]
            row[name] = self._judged(f"{own:.0f}, **{ratio:.1f}**", ratio >= target)
        return row

    def _time_to_reach(self, peer: str, curves: dict[str, list[Point]]) -> Row:
        target = curves[peer][-1]
        row = {"Faster peer": f"{peer}: {_point(target)}"}
        for name, label in (("topiczoo", "Share"), ("topiczoo, last state", "Its share")):
            reached = [p for p in curves[name] if p["perplexity"] <= target["perplexity"]]
            share = reached[0]["seconds"] / target["seconds"] if reached else np.inf
            row[name] = _point(reached[0]) if reached else "not reached"
            row[label] = f"{share:.2f}" if reached else "-"
            if name == "topiczoo":
                row[label] = self._judged(f"**{row[label]}**", share <= TIME_TARGET)
        return row

    def _peaks(self, peaks: dict[str, list[float]], k: int) -> Row:
        most = MEMORY_TARGET * peaks["tomotopy"][0] if k >= 1000 else np.inf
        return {
            name: self._judged(
                " / ".join(f"{peak:,.0f}" for peak in own), name in PEERS or own[0] <= most
            )
            for name, own in peaks.items()
        }

    def _judged(self, text: str, met: bool) -> str:
        self.missed += not met
        return text if met else f"{text} ✗"


def draw(cells: Cells, path: Path) -> None:
    """Perplexity against time: a row for each corpus, and a column for each K."""
    corpora, sizes = (list(dict.fromkeys(axis)) for axis in zip(*cells, strict=True))
    figure = Figure(
        figsize=(max(7, 4 * len(sizes)), 3.3 * len(corpora) + 0.6), layout="constrained"
    )
    panels = figure.subplots(len(corpora), len(sizes), squeeze=False)
    plain = FuncFormatter(lambda value, _: f"{value:g}")
    for (corpus, k), cell in cells.items():
        axes = panels[corpora.index(corpus), sizes.index(k)]
        for name, (colour, marks) in _STYLES.items():
            seconds, scores = np.transpose(
                [(point["seconds"], point["perplexity"]) for point in cell["curves"][name]]
            )
            axes.plot(seconds, scores, marks, color=colour, label=name, markersize=4)
        target = cell["curves"][cell["peer"]][-1]
        guide = {"color": "0.4", "linestyle": ":", "linewidth": 1}
        axes.axhline(target["perplexity"], label="faster peer's 500 sweeps; half its time", **guide)
        axes.axvline(TIME_TARGET * target["seconds"], **guide)
        axes.set(title=f"{CORPORA[corpus]}, K={k:,}", xscale="log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set(major_formatter=plain, minor_formatter=NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
    for axes in panels[-1]:
        axes.set_xlabel("Seconds on one thread")
    for axes in panels[:, 0]:
        axes.set_ylabel("Held-out perplexity")
    handles, labels = panels[0, 0].get_legend_handles_labels()
    columns = len(labels) if len(sizes) > 2 else 3
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)


def _table(caption: str, cells: Cells, rows: Sequence[Row]) -> None:
    rows = [
        ({"Corpus": CORPORA[corpus]} if corpus in CORPORA else {}) | {"K": f"{k:,}"} | row
        for (corpus, k), row in zip(cells, rows, strict=True)
    ]
    header, *lines = (f"| {' | '.join(line)} |" for line in (rows[0], *map(dict.values, rows)))
    print(caption, "", header, "|---" * len(rows[0]) + "|", *lines, "", sep="\n")


def _point(point: Point) -> str:
    return "{perplexity:.0f} ({sweeps}, {seconds:.1f} s)".format(**point)
