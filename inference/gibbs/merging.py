"""Merging the topics that the words tell apart least. It is greedy, so it is only for a start."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from scipy.special import gammaln

from ..compiled.jit import inlined, kernel
from ..compiled.special import log_rising
from ..sparse import BITS
from .counts import Counts

_TABULATED = 4096


def merged_labels(counts: Counts, beta: float, size: int) -> np.ndarray:
    """For each topic, its number among `size`, which is at least half of them.

    A topic is merged once at most, since its gains no longer hold after that.
    """
    gains, labels = merge_gains(counts, beta), np.arange(counts.num_topics)
    gains[np.tri(len(gains), dtype=bool)] = -np.inf
    for _ in range(counts.num_topics - size):
        first, second = pair = list(divmod(gains.argmax(), len(gains)))
        labels[second] = first
        gains[pair] = gains[:, pair] = -np.inf
    return np.unique(labels, return_inverse=True)[1].astype(np.uint16)


def merge_gains(counts: Counts, beta: float) -> np.ndarray:
    """Above the diagonal, what merging two topics adds to log p(words | topics)."""
    sizes, beta_total = counts.sizes.astype(float), counts.num_words * beta
    apart = gammaln(sizes + beta_total)
    gains = apart[:, None] + apart - gammaln(beta_total)
    gains -= gammaln(sizes[:, None] + sizes + beta_total)
    table = gammaln(np.arange(_TABULATED) + beta) - gammaln(beta)
    scratch = np.empty(counts.num_topics, np.int64)
    sparse = counts.sparse()
    _add_shared_words(sparse.masks, sparse.values, beta, table, scratch, gains)
    return gains


@inlined
def _log_weight(count: int, beta: float, table: np.ndarray) -> float:
    return table[np.uint64(count)] if count < len(table) else log_rising(beta, count)


@kernel
def _add_shared_words(
    masks: np.ndarray,
    values: np.ndarray,
    beta: float,
    table: np.ndarray,
    topics: np.ndarray,
    gains: np.ndarray,
) -> None:
    """A word adds nothing unless both topics have it, and most words are in few topics."""
    start = 0
    for word in range(len(masks)):
        found = 0
        for group in range(masks.shape[1]):
            left = masks[word, group]
            while left:
                topics[found] = BITS * group + trailing_zeros(left)
                found, left = found + 1, left & (left - np.uint64(1))
        counts, start = values[start : start + found], start + found
        for first in range(found):
            own = _log_weight(counts[first], beta, table)
            for second in range(first + 1, found):
                together = _log_weight(counts[first] + counts[second], beta, table)
                apart = own + _log_weight(counts[second], beta, table)
                gains[np.uint64(topics[first]), np.uint64(topics[second])] += together - apart
