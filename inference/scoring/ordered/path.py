"""The hidden states of one document's words."""

from typing import Any, NamedTuple

import numpy as np

from ...compiled.jit import inlined
from ...compiled.vectors import LANES, load, store, zeros

NO_DRAW = -1


class Path(NamedTuple):
    """A state below the number of topics is a topic. What the others mean is up to the model.

    Where a word drew a topic, that is its state modulo the number of topics.
    """

    states: np.ndarray
    rows: np.ndarray  # the row of the document's urn that each word drew from, or `NO_DRAW`

    @classmethod
    def blank(cls, length: int) -> "Path":
        return cls(np.zeros(length, np.int32), np.full(length, NO_DRAW, np.int32))


@inlined
def weigh(left: np.ndarray, right: np.ndarray, cumulative: np.ndarray) -> Any:
    """Two rows' product, in the form that `draw_topic` takes."""
    totals = zeros()
    for block in range(0, len(left), LANES):
        totals = totals + load(left, block) * load(right, block)
        store(cumulative, block, totals)
    return totals
