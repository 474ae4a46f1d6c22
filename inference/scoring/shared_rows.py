"""The prior's part of a step's prediction, worked out once for all the particles in a row."""

from typing import NamedTuple

import numpy as np

from ..compiled.jit import inlined
from .urn import Urn

# Topics are laid out in this many columns, whose sums vectorise with no reordering.
_COLUMNS = 32


class SharedRows(NamedTuple):
    step: np.ndarray  # (rows,) the step for which a row's sums hold
    cumulative: np.ndarray  # (rows, columns) of concentration * emission

    @classmethod
    def allocate(cls, urn: Urn) -> "SharedRows":
        num_rows, num_topics = urn.rows.shape
        return cls(np.full(num_rows, -1), np.empty((num_rows, min(num_topics, _COLUMNS))))


@inlined
def prior_mass(shared: SharedRows, urn: Urn, row: int, emissions: np.ndarray, step: int) -> float:
    """The sum of concentration * emission over a row."""
    sums = shared.cumulative[row]
    if shared.step[row] != step:
        shared.step[row] = step
        for column in range(len(sums)):
            sums[column] = 0.0
        for start in range(0, len(emissions), _COLUMNS):
            prior, emitted = urn.rows[row, start:], emissions[start:]
            for column in range(min(len(emitted), _COLUMNS)):
                sums[column] += prior[column] * emitted[column]
        running = 0.0
        for column in range(len(sums)):
            running += sums[column]
            sums[column] = running
    return sums[len(sums) - 1]


@inlined
def topic_at(shared: SharedRows, urn: Urn, row: int, emissions: np.ndarray, mass: float) -> int:
    """The topic at which the last `prior_mass` of this row passes `mass`, column by column."""
    sums, topic = shared.cumulative[row], 0
    for column in range(len(sums) - 1):
        topic += sums[column] <= mass
    if topic:
        mass -= sums[topic - 1]
    while topic + _COLUMNS < len(emissions):
        mass -= urn.rows[row, topic] * emissions[topic]
        if mass < 0:
            break
        topic += _COLUMNS
    return topic
