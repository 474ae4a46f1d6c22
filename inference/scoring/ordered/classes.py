"""HMM-LDA's classes and topics, drawn together given a document's mixture.

A word's state is its topic, or else the number of topics plus its syntax class, less 1.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.draws import draw_topic, random_bits
from ...compiled.jit import inlined
from ...compiled.vectors import in_lanes, lane_zeros, total
from ...gibbs.markov_urns import MarkovUrns
from .path import NO_DRAW, Path, weigh
from .trellis import Trellis, redraw_states


class Classes(NamedTuple):
    by_topic: np.ndarray  # (tokens, padded topics) emissions
    trellis: Trellis  # of the classes. The emissions of class 0 change with the mixture.
    transitions: MarkovUrns
    scratch: np.ndarray
    num_topics: int

    @classmethod
    def of(cls, emissions: np.ndarray, opens: np.ndarray, rows: np.ndarray) -> "Classes":
        size = emissions.shape[1] - rows.shape[1] + 1
        by_topic, trellis = (
            in_lanes(emissions[:, :size]),
            Trellis.of(emissions[:, size - 1 :], opens),
        )
        return cls(by_topic, trellis, MarkovUrns.of(rows), lane_zeros((size,)), size)


@inlined
def redraw_classes(classes: Classes, theta: np.ndarray, path: Path, key: np.uint64) -> float:
    """Gives the log-likelihood."""
    (by_topic, trellis, transitions, scratch, size), length = classes, len(path.states)
    for token in range(length):
        trellis.emissions[token, 0] = total(weigh(theta, by_topic[token], scratch))
    log_likelihood = redraw_states(trellis, transitions, path.states, key)
    for token in range(length):
        if path.states[token]:
            path.states[token], path.rows[token] = size + path.states[token] - 1, NO_DRAW
        else:
            totals, bits = weigh(theta, by_topic[token], scratch), random_bits(key, length + token)
            path.states[token], path.rows[token] = draw_topic(scratch, totals, bits, size), 0
    return log_likelihood
