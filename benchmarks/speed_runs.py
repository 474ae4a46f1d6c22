"""The measurements of speed.py. Each function gives the results of one cell, by part."""

import math
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import topiczoo as tz
from contenders.process import Process
from contenders.with_topiczoo import read_corpus

OWN = ("LDA", "SBTM", "HTMM", "sbtm+")
PEERS = ("tomotopy", "MALLET")
VARIATIONAL = ("gensim", "scikit-learn")

# Where the leading peer stands after each turn. MALLET can pause every tenth sweep from the 30th.
BURN_IN, GOALS, SCORED_GOALS = 100, (30, *range(100, 501, 50)), (30, 100, 200, 350, 500)
STEP = 10
# A default fit has eight chains of 400 sweeps. The slower cells have fewer, to save an hour. What
# all chains share then weighs more, as does the start, so this errs against topiczoo.
CHAINS_AND_SWEEPS = {
    "ap": {20: (8, 400), 100: (8, 400), 1000: (2, 400)},
    "20ng": {20: (8, 400), 100: (2, 400), 1000: (2, 160)},
}
FITS = (25, 50, 100, 200, 500)
FITS_UNTIL_REACHED = (150, 300, 400, 700, 1000, 1500)
# By K: the most test documents to score, evenly spaced. A cell has some thirty points.
SCORED_DOCUMENTS = {20: 500, 100: 500, 1000: 100}
# Enough for each library to learn its priors.
MEMORY_SWEEPS = {"tomotopy": 11, "MALLET": 40}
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


def throughput(scratch: Path, corpus: str, num_topics: int) -> Results:
    """Tokens a second of a whole fit, and of the faster peer's sweeps just before and after."""
    with ExitStack() as stack:
        peers = {name: stack.enter_context(Process(name, scratch, num_topics)) for name in PEERS}
        (tokens,) = {each.load(corpus) for each in peers.values()}
        # MALLET speeds up as its topics sharpen. tomotopy weighs every topic, whatever the state.
        peers["MALLET"].ask("advance", BURN_IN)
        peers["tomotopy"].ask("advance", 2)
        sweeps = {"MALLET": STEP, "tomotopy": STEP if num_topics <= 100 else 1}

        def rate(name: str) -> float:
            return tokens * sweeps[name] / peers[name].ask("advance", sweeps[name])

        chains, length = CHAINS_AND_SWEEPS[corpus][num_topics]
        found: Results = {"peer": max(PEERS, key=rate)}
        for name in OWN:
            with Process(name, scratch, num_topics) as own:
                own.load(corpus)
                own.ask("rehearse", chains)
                before, seconds = rate(found["peer"]), own.ask("whole_fit", length)
            speed = tokens * chains * length / seconds
            found[name] = speed, (before + rate(found["peer"])) / 2
    return found


def race(scratch: Path, corpus: str, num_topics: int) -> Results:
    """Held-out perplexity against time."""
    score = _scorer(scratch, corpus, num_topics)
    with ExitStack() as stack:
        chains = {}
        for name in (*PEERS, *VARIATIONAL):
            chains[name] = _Chain(stack.enter_context(Process(name, scratch, num_topics)))
            chains[name].process.load(corpus)
        for goal in GOALS:
            _turn(chains, goal)
            for chain in chains.values() if goal in SCORED_GOALS else ():
                chain.add_point(score)
    finished = [name for name in PEERS if chains[name].sweeps == GOALS[-1]]
    peer = min(finished, key=lambda name: chains[name].seconds)
    curves = {name: chain.curve for name, chain in chains.items()}
    with Process("LDA", scratch, num_topics) as process:
        process.load(corpus)
        return {"peer": peer, "curves": curves | _own_curves(process, score, curves[peer][-1])}


def _turn(chains: dict[str, _Chain], goal: int) -> None:
    leader, second = sorted((chains[name] for name in PEERS), key=lambda chain: chain.pace)
    leader.advance(goal - leader.sweeps)
    second.advance(STEP if goal > BURN_IN else goal - second.sweeps)
    while second.sweeps < goal and second.seconds < leader.seconds:
        second.advance(STEP)
    allowed = min(chain.seconds for chain in (leader, second) if chain.sweeps == goal)
    for chain in (chains[name] for name in VARIATIONAL):
        while chain.seconds + chain.pace / 2 < allowed:  # to the nearest pass, but at least one
            chain.advance(1)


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


def memory(scratch: Path, corpus: str, num_topics: int) -> Results:
    """Peak megabytes above the imports. For topiczoo: of a fit of one chain, and of four."""

    def peaks(name: str, *requests: tuple[str, int]) -> list[float]:
        with Process(name, scratch, num_topics, lean=True) as process:
            baseline, found = process.reset_peak(), []
            process.load(corpus)
            for request in requests:
                process.ask(*request)
                found.append(process.peak() - baseline)
            return found

    found = {name: peaks(name, ("advance", sweeps)) for name, sweeps in MEMORY_SWEEPS.items()}
    for name in OWN[:3]:
        found[name] = peaks(name, ("short_fit", MEMORY_DRAWS), ("four_chains", MEMORY_DRAWS))
    return found


def compilation(scratch: Path, _: str, num_topics: int) -> Results:
    """Seconds of a process's first tiny fits, with an empty Numba cache and then a full one."""

    def seconds(name: str, cache: str) -> float:
        with Process(name, scratch, num_topics, NUMBA_CACHE_DIR=cache) as process:
            return process.warm_up_seconds

    found = {}
    for name in OWN:
        with tempfile.TemporaryDirectory(dir=scratch) as cache:
            found[name] = {"cold": seconds(name, cache), "warm": seconds(name, cache)}
    return found
