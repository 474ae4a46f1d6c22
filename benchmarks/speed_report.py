"""The Markdown tables and the figure of speed.py."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from speed_runs import OWN, PEERS, SCORED_DOCUMENTS, VARIATIONAL, Point

CORPORA = {"ap": "AP", "20ng": "20 Newsgroups"}
# By K: the least ratio to the faster peer, for LDA and for the sentence models.
SPEED_TARGETS = {20: (1.5, 3), 100: (2, 3), 1000: (2, 2)}
TIME_TARGET = 0.5
# Whether each of topiczoo's peaks must be no more than tomotopy's. The last is after the sampling.
MEMORY_STAGES = {"warm-up": True, "averaging": True, "fit": False}

_OTHERS = (*PEERS, *VARIATIONAL)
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
            "Millions of tokens a second: the median of the turns, and their range. "
            "For gensim and scikit-learn, a token counts once a pass.",
            cells,
            [
                {name: _spread(np.array(rates[name]) / 1e6) for name in (*OWN, *_OTHERS)}
                for rates in cells.values()
            ],
        )
        _table(
            "The ratio to the faster of tomotopy and MALLET, turn by turn.",
            cells,
            [self._ratios(rates, *SPEED_TARGETS[k]) for (_, k), rates in cells.items()],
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
            "Peak MB above the imports. For topiczoo: in warm-up / while averaging draws / of "
            "a whole `tz.fit`. The target for the first two is tomotopy's.",
            cells,
            [self._peaks(peaks) for peaks in cells.values()],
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

    def _ratios(self, rates: dict[str, list[float]], lda: float, sentences: float) -> Row:
        best = np.max([rates[name] for name in PEERS], axis=0)
        row = {"Faster peer": max(PEERS, key=lambda name: np.median(rates[name]))}
        for name, target in zip(OWN, (lda, sentences, sentences), strict=True):
            ratios = np.array(rates[name]) / best
            row[name] = self._judged(_spread(ratios, "**"), np.median(ratios) >= target)
        return row | {"Targets": f"{lda}, {sentences}, {sentences}"}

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

    def _peaks(self, peaks: dict[str, list[float]]) -> Row:
        row = {
            name: " / ".join(
                self._judged(f"{peak:,.1f}", not has_target or peak <= peaks["tomotopy"][0])
                for peak, has_target in zip(peaks[name], MEMORY_STAGES.values(), strict=True)
            )
            for name in OWN
        }
        return row | {name: f"{peaks[name][0]:,.1f}" for name in _OTHERS}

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


def _spread(values: np.ndarray, mark: str = "") -> str:
    median, low, high = (
        f"{value:#.3g}" for value in (np.median(values), values.min(), values.max())
    )
    return f"{mark}{median}{mark}" + f" ({low}-{high})" * (len(values) > 1)


def _point(point: Point) -> str:
    return "{perplexity:.0f} ({sweeps}, {seconds:.1f} s)".format(**point)
