"""Annealed importance sampling along LDA's path of priors, for a tree of urns.

Each urn gets `strength * guess` added. At infinite strength its distribution is known, and so is
the likelihood. A step draws the urns' distributions, then the words' topics, and then which urns
those drew from. Of `sticks`, `paths` and `segments`, two are None.
"""

from typing import Any, NamedTuple

import numpy as np

from ....models.base import Model
from ....models.priors import Priors
from ...compiled.draws import draw_topic, random_bits
from ...compiled.jit import inlined, kernel
from ...compiled.special import log_of, times
from ...compiled.vectors import in_lanes, lane_zeros, total
from ...scoring.annealing import strengths_for
from ...scoring.document import RUNS, Document
from ...scoring.ordered.links import Links, redraw_links
from ...scoring.ordered.path import NO_DRAW, Path, weigh
from . import trees
from .trees import Tree
from .urns import draw_shares, log_odds

_PILOT_SWEEPS = 40
_LEAST_SHARE = 1e-30  # a product of many sticks could underflow
_FEWEST_DRAWS = 50  # that the stages are spaced for


class _Run(NamedTuple):
    tree: Tree
    emissions: np.ndarray  # (tokens, padded topics), unless there are links
    path: Path
    topics: np.ndarray
    drawn: np.ndarray
    theta: np.ndarray
    scratch: np.ndarray
    num_topics: int


class Tallies(NamedTuple):
    """Sums over sweeps."""

    states: np.ndarray  # (tokens, states)
    cells: np.ndarray  # of the urns, with the priors'
    upper: np.ndarray  # (sentences, upper topics)
    changes: np.ndarray  # (sentences,) of upper topic, from the sentence before


class TreeAnnealer:
    def __init__(
        self,
        model: Model,
        priors: Priors,
        document: Document,
        emissions: np.ndarray,
        links: Links | None = None,
    ) -> None:
        (tree, kinds), size = Tree.of(model, priors, document), model.num_topics
        self._kinds, self._shape, length = (*kinds, links), emissions.shape, len(emissions)
        hidden = Path.blank(length), np.zeros(length, np.uint16), np.ones(length, bool)
        theta, scratch = lane_zeros((2, size))
        self._run = _Run(tree, in_lanes(emissions[:, :size]), *hidden, theta, scratch, size)
        self._upper_shape = (0, 0) if kinds[2] is None else kinds[2].trellis.emissions.shape

    def log_likelihoods(self, stages: int, rng: np.random.Generator) -> np.ndarray:
        """One from each run. A pilot steers the runs, but cannot bias them."""
        urns, starts = self._run.tree
        urns.guess[:] = self.means(RUNS, _PILOT_SWEEPS, rng).cells
        draws = max(np.diff(starts).max(), _FEWEST_DRAWS)
        strengths = np.append(np.inf, strengths_for(draws, stages) / draws)
        return np.array([_anneal(*self._kinds, self._run, strengths, rng) for _ in range(RUNS)])

    def marginals(self, runs: int, sweeps: int, rng: np.random.Generator) -> np.ndarray:
        return self.means(runs, sweeps, rng).states

    def means(self, runs: int, sweeps: int, rng: np.random.Generator) -> Tallies:
        """Over the last three quarters of each run."""
        cells, upper = self._run.tree.urns.prior.shape, self._upper_shape
        tallies = Tallies(*map(np.zeros, (self._shape, cells, upper, upper[:1])))
        for _ in range(runs):
            _settle(*self._kinds, self._run, sweeps, tallies, rng)
        return Tallies(*(each / tallies.states[0].sum() for each in tallies))

    def from_prior(self, rng: np.random.Generator) -> np.ndarray:
        """A topic for each word. It takes emissions that are all alike."""
        self._run.tree.urns.counts[:], self._run.drawn[:] = 0, False
        _simulate(*self._kinds, self._run, rng)
        return self._run.topics


@inlined
def _draw_words(links: Any, run: _Run, start: int, end: int, key: np.uint64) -> float:
    """Those that share the mixture `theta`. Gives their log-likelihood."""
    product = 0.0, 1.0
    if links is not None:
        emissions, onward, forward, scratch, size, copies = links
        own = Links(
            emissions[start:end], onward[start:end], forward[start:end], scratch, size, copies
        )
        path = Path(run.path.states[start:end], run.path.rows[start:end])
        log_likelihood = redraw_links(own, run.theta, path, random_bits(key, start))
        for token in range(start, end):
            state = run.path.states[token]
            run.topics[token] = state - size * (state >= size)
            run.drawn[token] = run.path.rows[token] != NO_DRAW
        return log_likelihood
    for token in range(start, end):
        totals = weigh(run.theta, run.emissions[token], run.scratch)
        topic = draw_topic(run.scratch, totals, random_bits(key, token), run.num_topics)
        run.path.states[token] = run.topics[token] = topic
        product = times(product, total(totals))
    return log_of(product)


@kernel
def _redraw(
    sticks: Any, paths: Any, segments: Any, links: Any, run: _Run, strength: float, rng: Any
) -> float:
    """Leaves the posterior invariant. At infinite strength it gives the log-likelihood."""
    (urns, starts), key, log_likelihood = run.tree, np.uint64(rng.random() * 2.0**53), 0.0
    draw_shares(urns, strength, rng)
    for part in range(len(starts) - 1):
        if sticks is not None:
            trees.break_sticks(sticks, urns, run.theta)
        if paths is not None:
            trees.sum_paths(paths, urns, run.theta)
        if segments is not None:
            trees.own_mixture(urns, part, run.theta)
        for topic in range(run.num_topics):
            run.theta[topic] = max(run.theta[topic], _LEAST_SHARE)
        log_likelihood += _draw_words(links, run, starts[part], starts[part + 1], key)
    if sticks is not None:
        trees.count_sticks(sticks, urns, run.topics)
    if paths is not None:
        trees.count_paths(paths, urns, run.topics, rng)
    if segments is not None:
        trees.count_segments(segments, run.tree, run.topics, run.drawn, strength, rng)
    return log_likelihood


@kernel
def _anneal(
    sticks: Any, paths: Any, segments: Any, links: Any, run: _Run, strengths: np.ndarray, rng: Any
) -> float:
    log_weight = 0.0
    for stage in range(len(strengths) - 1):
        log_likelihood = _redraw(sticks, paths, segments, links, run, strengths[stage], rng)
        log_weight += log_odds(run.tree.urns, strengths[stage + 1], strengths[stage])
        log_weight += log_likelihood if stage == 0 else 0.0
    return log_weight


@kernel
def _settle(
    sticks: Any,
    paths: Any,
    segments: Any,
    links: Any,
    run: _Run,
    sweeps: int,
    tallies: Tallies,
    rng: Any,
) -> None:
    """The guess is let go over the first quarter, so that no early draw traps the run."""
    urns = run.tree.urns
    for sweep in range(sweeps):
        left = 1 - 4 * sweep / sweeps
        _redraw(sticks, paths, segments, links, run, max(left, 0) ** 4 if sweep else np.inf, rng)
        if left > 0:
            continue
        for token in range(len(run.topics)):
            tallies.states[token, np.uint64(run.path.states[token])] += 1
        for cell in range(len(urns.counts)):
            tallies.cells[cell] += urns.prior[cell] + urns.counts[cell]
        if segments is not None:
            codes = segments.trellis.codes
            for sentence in range(len(codes)):
                row = codes[sentence] >> 1
                tallies.upper[sentence, row] += 1
                tallies.changes[sentence] += row != codes[max(sentence - 1, 0)] >> 1


@kernel
def _simulate(sticks: Any, paths: Any, segments: Any, links: Any, run: _Run, rng: Any) -> None:
    """Upper topics come first, from sentences of which no word is counted."""
    urns = run.tree.urns
    if segments is not None:
        draw_shares(urns, 0.0, rng)
        trees.count_segments(segments, run.tree, run.topics, run.drawn, 0.0, rng)
    _redraw(sticks, paths, segments, links, run, 0.0, rng)
