"""The words in use around each time, which date a text more finely than broad topics can."""

import numpy as np

from ....corpus.tokens import Tokens

_MOST_PERIODS = 64
_FLOOR = 1e-6  # of any period's say in another, so that one with no document has words too
REACHES = 0.01, 0.03, 0.1  # of the smoothing, as shares of all the times. Calibration picks one.


def periods_of(num_times: int) -> np.ndarray:
    """Each time's period. They go by rank, so that one stray date does not squeeze the rest."""
    return np.arange(num_times) * min(num_times, _MOST_PERIODS) // num_times


def period_words(
    tokens: Tokens, num_words: int, times: np.ndarray, num_times: int, reach: float
) -> np.ndarray:
    """(words, periods) each period's distribution. `times` has the rank of each document's."""
    from scipy.sparse import csr_array

    periods = periods_of(num_times)
    size, documents = periods[-1] + 1, np.arange(len(times))
    members = csr_array((np.ones(len(times)), (periods[times], documents)), (size, len(times)))
    gaps = np.subtract.outer(np.arange(size), np.arange(size)) / (size * reach)
    near = (members @ tokens.counts(num_words)).T @ (np.exp(-(gaps**2) / 2) + _FLOOR)
    return (near / near.sum(0)).astype(np.float32)
