"""Annealed importance sampling along LDA's path of priors, for any chain of hidden states.

Each row of the document's urn gets `strength * guess` added. At infinite strength the rows are
`guess`, and a forward pass gives the likelihood. Of `links`, `classes` and `steps`, two are None.
"""

from typing import Any, NamedTuple

import numpy as np

from ...compiled.draws import draw_dirichlet
from ...compiled.jit import inlined, kernel
from ...compiled.special import log_of, times
from ...compiled.vectors import lane_zeros
from ..annealing import strengths_for
from ..document import RUNS
from .classes import Classes, redraw_classes
from .links import Links, redraw_links
from .path import NO_DRAW, Path
from .steps import Steps, redraw_steps

_PILOT_SWEEPS = 40


class _Run(NamedTuple):
    path: Path
    rows: np.ndarray  # (rows, topics) the urn's concentrations
    row_totals: np.ndarray
    guess: np.ndarray  # (rows, topics) probabilities
    draws: np.ndarray  # (rows, topics) a sum over the sweeps that `_settle` counts
    theta: np.ndarray
    drawn: np.ndarray  # the same, unpadded and in double precision
    seen: np.ndarray  # (rows, topics + 1) zeros between uses. The last column holds the sums.


class Annealer:
    def __init__(
        self, chain: Links | Classes | Steps, rows: np.ndarray, length: int, num_states: int
    ) -> None:
        self._chains = [
            chain if isinstance(chain, kind) else None for kind in (Links, Classes, Steps)
        ]
        self._shape, size = (length, num_states), rows.shape[1]
        seen = np.zeros((len(rows), size + 1), np.int32)
        work = (
            np.full(rows.shape, 1 / size),
            np.zeros(rows.shape),
            lane_zeros((size,)),
            np.zeros(size),
            seen,
        )
        self._run = _Run(Path.blank(length), rows, rows.sum(1), *work)

    def log_likelihoods(self, stages: int, rng: np.random.Generator) -> np.ndarray:
        """One from each run."""
        self._guess(rng)
        strengths = np.append(np.inf, strengths_for(self._shape[0], stages))
        return np.array([_anneal(*self._chains, self._run, strengths, rng) for _ in range(RUNS)])

    def marginals(self, runs: int, sweeps: int, rng: np.random.Generator) -> np.ndarray:
        """The posterior of each word's state, from the last three quarters of each run."""
        tallies = np.zeros(self._shape)
        for _ in range(runs):
            _settle(*self._chains, self._run, sweeps, tallies, rng)
        return tallies / tallies[0].sum()

    def _guess(self, rng: np.random.Generator) -> None:
        """A pilot steers the runs, but cannot bias them."""
        run = self._run
        self.marginals(RUNS, _PILOT_SWEEPS, rng)
        run.guess[:] = run.rows + run.draws / (RUNS * _PILOT_SWEEPS * 3 / 4)
        run.guess[:] /= run.guess.sum(1, keepdims=True)


@inlined
def _topic(run: _Run, token: int) -> np.uint64:
    state, size = run.path.states[token], len(run.drawn)
    return np.uint64(state - size * (state >= size))


@inlined
def _draw_mixture(run: _Run, strength: float, rng: np.random.Generator) -> None:
    """Given the path's draws."""
    size, counts = len(run.drawn), run.seen[0]
    if strength == np.inf:
        for topic in range(size):
            run.theta[topic] = run.guess[0, topic]
        return
    for token in range(len(run.path.rows)):
        if run.path.rows[token] != NO_DRAW:
            counts[_topic(run, token)] += 1
    for topic in range(size):
        run.drawn[topic] = run.rows[0, topic] + strength * run.guess[0, topic] + counts[topic]
    draw_dirichlet(run.drawn, rng)
    for topic in range(size):
        run.theta[topic], counts[topic] = run.drawn[topic], 0


@kernel
def _redraw(
    links: Links | None,
    classes: Classes | None,
    steps: Steps | None,
    run: _Run,
    strength: float,
    rng: Any,
) -> float:
    """Leaves the path's posterior invariant. At infinite strength it gives the log-likelihood."""
    key, log_likelihood = np.uint64(rng.random() * 2.0**53), 0.0
    if links is not None:
        _draw_mixture(run, strength, rng)
        log_likelihood = redraw_links(links, run.theta, run.path, key)
    if classes is not None:
        _draw_mixture(run, strength, rng)
        log_likelihood = redraw_classes(classes, run.theta, run.path, key)
    if steps is not None:
        log_likelihood = redraw_steps(steps, run.rows, run.guess, strength, run.path, key)
    return log_likelihood


@inlined
def _log_ratio(run: _Run, new: float, old: float) -> float:
    """Of the path's draws under two strengths."""
    rows, seen, size, product = run.path.rows, run.seen, len(run.drawn), (0.0, 1.0)
    for token in range(len(rows)):
        if rows[token] != NO_DRAW:
            row, topic = np.uint64(rows[token]), _topic(run, token)
            mass, draws = (
                run.rows[row, topic] + seen[row, topic],
                run.row_totals[row] + seen[row, size],
            )
            share = run.guess[row, topic]
            rise, fall = mass + new * share, (draws + new) * share
            if old < np.inf:
                rise, fall = rise * (draws + old), (draws + new) * (mass + old * share)
            product = times(product, rise / fall)
            seen[row, topic] += 1
            seen[row, size] += 1
    for token in range(len(rows)):
        if rows[token] != NO_DRAW:
            row, topic = np.uint64(rows[token]), _topic(run, token)
            seen[row, topic] = seen[row, size] = 0
    return log_of(product)


@kernel
def _anneal(
    links: Any, classes: Any, steps: Any, run: _Run, strengths: np.ndarray, rng: Any
) -> float:
    log_weight = 0.0
    for stage in range(len(strengths) - 1):
        log_likelihood = _redraw(links, classes, steps, run, strengths[stage], rng)
        log_weight += _log_ratio(run, strengths[stage + 1], strengths[stage])
        log_weight += log_likelihood if stage == 0 else 0.0
    return log_weight


@kernel
def _settle(
    links: Any, classes: Any, steps: Any, run: _Run, sweeps: int, tallies: np.ndarray, rng: Any
) -> None:
    """The prior is let go over the first quarter, so that no early draw traps the run."""
    for sweep in range(sweeps):
        left = 1 - 4 * sweep / sweeps
        strength = len(tallies) * max(left, 0) ** 4 if sweep else np.inf
        _redraw(links, classes, steps, run, strength, rng)
        if left <= 0:
            for token in range(len(tallies)):
                tallies[token, np.uint64(run.path.states[token])] += 1
                if run.path.rows[token] != NO_DRAW:
                    run.draws[np.uint64(run.path.rows[token]), _topic(run, token)] += 1
