"""The measurements of speed.py. Each function gives the results of one cell, by part."""

import math
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import topiczoo as tz
from contenders.process import Process
from contenders.with_topiczoo import read_corpus

OWN = ("LDA", "SBTM", "HTMM")
PEERS = ("tomotopy", "MALLET")
VARIATIONAL = ("gensim", "scikit-learn")

# Where the leading peer stands after each turn. MALLET can pause every tenth sweep from the 30th.
BURN_IN, GOALS, SCORED_GOALS = 100, (30, *range(100, 501, 50)), (30, 100, 200, 350, 500)
STEP, OWN_TURN = 10, 20
FITS = (25, 50, 100, 200, 500)
FITS_UNTIL_REACHED = (150, 300, 400, 700, 1000, 1500)
# By K: the most test documents to score, evenly spaced. A cell has some thirty points.
SCORED_DOCUMENTS = {20: 500, 100: 500, 1000: 100}
# Sweeps or passes: enough for each library to learn its priors.
MEMORY_SWEEPS = {"tomotopy": 20, "MALLET": 40, "gensim": 1, "scikit-learn": 1}
MEMORY_DRAWS = 32  # a chain keeps at most this many snapshots

Results = dict[str, Any]
Point = dict[str, float]
Score = Callable[[Process], float]


@dataclass
class _Chain:
    process: Process
    sweeps: int = 0
    seconds: float = 0.0
    pace: float = 0.0  # seconds a sweep, lately
    paces: list[float] = field(default_factory=list)  # of the turns after burn-in
    curve: list[Point] = field(default_factory=list)

    def advance(self, sweeps: int) -> None:
        seconds = self.process.ask("advance", sweeps)
        self.sweeps += sweeps
        self.seconds += seconds
        self.pace = seconds / sweeps

    def add_point(self, score: Score) -> None:
        if self.sweeps > (self.curve[-1]["sweeps"] if self.curve else 0):
            point = {"sweeps": self.sweeps, "seconds": self.seconds}
            self.curve.append(point | {"perplexity": score(self.process)})


def race(scratch: Path, corpus: str, num_topics: int, parts: Sequence[str]) -> Results:
    """Speed and perplexity, from the same chains."""
    score = _scorer(scratch, corpus, num_topics) if "perplexity" in parts else None
    with ExitStack() as stack:
        chains = {}
        for name in (*PEERS, *VARIATIONAL, *(OWN if "speed" in parts else ())):
            chains[name] = _Chain(stack.enter_context(Process(name, scratch, num_topics)))
            num_tokens = chains[name].process.load(corpus)
        for goal in GOALS:
            _turn(chains, goal)
            if score and goal in SCORED_GOALS:
                for name in (*PEERS, *VARIATIONAL):
                    chains[name].add_point(score)
    rates = {name: [num_tokens / pace for pace in each.paces] for name, each in chains.items()}
    results: Results = {"speed": rates} if "speed" in parts else {}
    if score:
        finished = [name for name in PEERS if chains[name].sweeps == GOALS[-1]]
        peer = min(finished, key=lambda name: chains[name].seconds)
        curves = {name: chains[name].curve for name in (*PEERS, *VARIATIONAL)}
        with Process("LDA", scratch, num_topics) as process:
            process.load(corpus)
            curves |= _own_curves(process, score, curves[peer][-1])
        results["perplexity"] = {"peer": peer, "curves": curves}
    return results


def _turn(chains: dict[str, _Chain], goal: int) -> None:
    before = {name: (chain.sweeps, chain.seconds) for name, chain in chains.items()}
    leader, second = sorted((chains[name] for name in PEERS), key=lambda chain: chain.pace)
    leader.advance(goal - leader.sweeps)
    second.advance(STEP if goal > BURN_IN else goal - second.sweeps)
    while second.sweeps < goal and second.seconds < leader.seconds:
        second.advance(STEP)
    for chain in (chains[name] for name in OWN if name in chains):
        chain.advance(OWN_TURN if goal > BURN_IN else goal - chain.sweeps)
    allowed = min(chain.seconds for chain in (leader, second) if chain.sweeps == goal)
    for chain in (chains[name] for name in VARIATIONAL):
        while chain.seconds + chain.pace / 2 < allowed:  # to the nearest pass, but at least one
            chain.advance(1)
    for name, (sweeps, seconds) in before.items():
        chain = chains[name]
        # One pass can outlast many turns, so all passes count.
        if chain.sweeps > sweeps and (goal > BURN_IN or name in VARIATIONAL):
            chain.paces.append((chain.seconds - seconds) / (chain.sweeps - sweeps))


def _own_curves(process: Process, score: Score, target: Point) -> dict[str, list[Point]]:
    """A fresh `tz.fit` for each point, until one has taken the peer's time."""
    means: list[Point] = []
    states: list[Point] = []
    for sweeps in sorted(FITS + FITS_UNTIL_REACHED):
        if means and means[-1]["seconds"] >= target["seconds"]:
            break
        if sweeps not in FITS and any(p["perplexity"] <= target["perplexity"] for p in means):
            continue
        point = {"sweeps": sweeps, "seconds": process.ask("fit", sweeps)}
        means.append(point | {"perplexity": score(process)})
        process.ask("last_state", 1)
        states.append(point | {"perplexity": score(process)})
    return {"topiczoo": means, "topiczoo, last state": states}


def _scorer(scratch: Path, corpus: str, num_topics: int) -> Score:
    test = read_corpus(scratch / f"{corpus}-test")
    size = min(len(test), SCORED_DOCUMENTS[num_topics])
    test = test.take(np.arange(size) * len(test) // size)

    def score(process: Process) -> float:
        alpha, topics = process.estimate()
        # A peer's alpha for an empty topic can fall below the least that tz.LDA takes.
        model = tz.LDA(num_topics, alpha=np.maximum(alpha, 1e-9))
        scores = tz.log_likelihood(model, topics, test, workers=1)
        return math.exp(-scores.sum() / test.num_tokens)

    return score


def memory(scratch: Path, corpus: str, num_topics: int, _: Sequence[str]) -> Results:
    """Peak megabytes above the imports. For topiczoo: in warm-up, in averaging, and of a fit."""

    def peaks(name: str, *requests: tuple[str, int]) -> list[float]:
        with Process(name, scratch, num_topics, lean=True) as process:
            baseline, found = process.reset_peak(), []
            process.load(corpus)
            for request in requests:
                process.ask(*request)
                found.append(process.peak() - baseline)
            return found

    found = {name: peaks(name, ("advance", sweeps)) for name, sweeps in MEMORY_SWEEPS.items()}
    for name in OWN:
        found[name] = peaks(name, ("advance", 20), ("average", MEMORY_DRAWS))
        found[name] += peaks(name, ("short_fit", MEMORY_DRAWS))
    return {"memory": found}


def compilation(scratch: Path, _: str, num_topics: int, __: Sequence[str]) -> Results:
    """Seconds of a process's first tiny fits, with an empty Numba cache and then a full one."""

    def seconds(name: str, cache: str) -> float:
        with Process(name, scratch, num_topics, NUMBA_CACHE_DIR=cache) as process:
            return process.warm_up_seconds

    found = {}
    for name in OWN:
        with tempfile.TemporaryDirectory(dir=scratch) as cache:
            found[name] = {"cold": seconds(name, cache), "warm": seconds(name, cache)}
    return {"compile": found}
