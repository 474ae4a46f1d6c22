"""The running mean and variance of each topic's words."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..compiled.jit import inlined, kernel
from ..compiled.vectors import bits_of, from_bits
from ..sparse import BITS, Sparse, has_bit, num_values, value_or


class TopicDraw(NamedTuple):
    """The Dirichlet of each topic's words. A table that is drawn outright has no `totals`."""

    table: np.ndarray | Sparse  # (topics, words), or sparse counts by word and then topic
    smoothing: float = 0.0
    totals: np.ndarray | None = None


class WordMoments(NamedTuple):
    """(topics, words). The variance takes in that of the Dirichlet around each draw.

    Draws of counts are kept sparse. All the cells of a topic that have never had a count have the
    same history, so one pair of numbers serves them. The others are in single precision.
    """

    mean: Any
    variance: Any

    @classmethod
    def blank(cls, like: TopicDraw) -> "WordMoments":
        if not isinstance(table := like.table, Sparse):
            return cls(*np.zeros((2, *table.shape)))
        masks, values = np.zeros_like(table.masks), np.zeros(0, np.float32)
        return cls(*[replace(table, masks=masks, values=values, is_transposed=True)] * 2)

    def moved(self, draw: TopicDraw, number: int) -> "WordMoments":
        """With draw `number` taken in. Dense arrays are changed in place."""
        scales, spreads = np.ones(len(self.mean)), np.zeros(len(self.mean))
        if draw.totals is not None:
            scales, spreads = 1 / draw.totals, 1 / (draw.totals + 1)
        step = draw.smoothing, scales, spreads, 1 / number
        if not isinstance(draw.table, Sparse):
            _move_dense(*self, draw.table, *step)
            return self
        mean, variance = self if isinstance(self.mean, Sparse) else self._sparse()
        masks = mean.masks | draw.table.masks
        values, fills = (
            np.empty((2, num_values(masks)), np.float32),
            np.array([mean.fill, variance.fill]),
        )
        earlier = mean.masks, mean.values, variance.values, *fills
        _move_sparse(earlier, draw.table.masks, draw.table.values, *step, *values)
        fills = _moved.py_func(*fills, draw.smoothing * scales, spreads, 1 / number)
        return WordMoments(
            *(
                replace(mean, masks=masks, values=v, fill=f)
                for v, f in zip(values, fills, strict=True)
            )
        )

    def widened(self, size: int) -> "WordMoments":
        """In the earlier draws, a new topic had the prior's words."""
        mean, variance = self if isinstance(self.mean, Sparse) else self._sparse()
        return WordMoments(mean.widened(size, 1 / mean.shape[1]), variance.widened(size))

    def normalised(self) -> "WordMoments":
        """So that each topic sums to 1 in double precision."""
        if not isinstance(mean := self.mean, Sparse):
            return self
        return WordMoments(mean.divided(mean.divided(1).column_sums()), self.variance.divided(1))

    def _sparse(self) -> "WordMoments":
        """For a chain that was saved with dense means."""
        whole = replace(Sparse.of(np.ones(self.mean.shape[::-1], bool)), is_transposed=True)
        return WordMoments(
            *(replace(whole, values=each.T.astype(np.float32).ravel()) for each in self)
        )


@inlined
def _moved(mean: Any, variance: Any, value: Any, spread: Any, weight: float) -> tuple:
    """Welford's update."""
    gap = value - mean
    moved = mean + gap * weight
    found = gap * (value - moved) + value * (1 - value) * spread
    return moved, variance + (found - variance) * weight


@kernel
def _move_dense(
    means: np.ndarray,
    variances: np.ndarray,
    table: np.ndarray,
    smoothing: float,
    scales: np.ndarray,
    spreads: np.ndarray,
    weight: float,
) -> None:
    for topic in range(len(table)):
        mean, variance, counts = means[topic], variances[topic], table[topic]
        for word in range(len(counts)):
            value = (counts[word] + smoothing) * scales[topic]
            found = _moved(mean[word], variance[word], value, spreads[topic], weight)
            mean[word], variance[word] = found


@kernel
def _move_sparse(
    earlier: tuple,
    counted: np.ndarray,
    counts: np.ndarray,
    smoothing: float,
    scales: np.ndarray,
    spreads: np.ndarray,
    weight: float,
    means: np.ndarray,
    variances: np.ndarray,
) -> None:
    kept, old_means, old_variances, mean_fill, variance_fill = earlier
    old = new = cell = 0
    for word in range(len(kept)):
        for group in range(kept.shape[1]):
            had, has = kept[word, group], counted[word, group]
            left = had | has
            while left:
                bit, left = trailing_zeros(left), left & (left - np.uint64(1))
                topic, was, now = (
                    np.uint64(BITS * group + bit),
                    has_bit(had, bit),
                    has_bit(has, bit),
                )
                mean = value_or(old_means, old, was, mean_fill[topic])
                variance = value_or(old_variances, old, was, variance_fill[topic])
                value = (value_or(counts, new, now, 0) + smoothing) * scales[topic]
                found = _moved(mean, variance, value, spreads[topic], weight)
                means[np.uint64(cell)] = found[0]
                # Five digits are plenty, and a last byte of 0 takes no room in a file.
                variances[np.uint64(cell)] = from_bits((bits_of(np.float32(found[1])) + 128) & -256)
                old, new, cell = old + was, new + now, cell + 1
