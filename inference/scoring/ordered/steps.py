"""HMTM's topics, drawn a word at a time with the document's transitions summed out."""

from typing import NamedTuple

import numpy as np

from ...compiled.draws import draw_topic, random_bits
from ...compiled.jit import inlined
from ...gibbs.markov_urns import MarkovUrns, count_path, count_step, weigh_states
from .path import Path, weigh
from .trellis import Trellis, redraw_states


class Steps(NamedTuple):
    trellis: Trellis
    urns: MarkovUrns

    @classmethod
    def of(cls, emissions: np.ndarray, rows: np.ndarray) -> "Steps":
        return cls(Trellis.of(emissions, np.arange(len(emissions)) == 0), MarkovUrns.of(rows))


@inlined
def _set_prior(
    urns: MarkovUrns, rows: np.ndarray, own: float, guess: np.ndarray, strength: float
) -> None:
    size = len(urns.columns)
    for row in range(size + 1):
        for topic in range(size):
            urns.rows[row, topic] = own * rows[row, topic] + strength * guess[row, topic]
    for topic in range(size):
        urns.totals[topic] = 0
    for after in range(size):
        for topic in range(size):
            urns.columns[after, topic] = urns.rows[topic + 1, after]
            urns.totals[topic] += urns.columns[after, topic]


@inlined
def _sweep(steps: Steps, topics: np.ndarray, key: np.uint64) -> None:
    (trellis, urns), before = steps, -1
    count_path(urns, topics, 1)
    count_step(urns, before, topics[0], -1)
    for token in range(len(topics)):
        after = np.int64(topics[token + 1]) if token + 1 < len(topics) else -1
        count_step(urns, topics[token], after, -1)
        weigh_states(urns, before, after)
        totals = weigh(urns.weights, trellis.emissions[token], urns.weights)
        topic = draw_topic(urns.weights, totals, random_bits(key, token), len(urns.columns))
        count_step(urns, before, topic, 1)
        topics[token] = before = topic
    count_path(urns, topics, -1)


@inlined
def redraw_steps(
    steps: Steps, rows: np.ndarray, guess: np.ndarray, strength: float, path: Path, key: np.uint64
) -> float:
    """At infinite strength it gives the log-likelihood."""
    log_likelihood = 0.0
    if strength == np.inf:
        _set_prior(steps.urns, rows, 0.0, guess, 1.0)
        log_likelihood = redraw_states(steps.trellis, steps.urns, path.states, key)
    else:
        _set_prior(steps.urns, rows, 1.0, guess, strength)
        _sweep(steps, path.states, key)
    for token in range(len(path.rows)):
        path.rows[token] = path.states[token - 1] + 1 if token else 0
    return log_likelihood
