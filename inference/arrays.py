"""One description of an array, from which it is checked, saved, cut into shards and sized."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from .sparse import Sparse

LARGEST = 1e30  # within single precision, with room for a sum over topics

# Of the named axes: "topic", "word", "document", "step", "token" and "input".
Sizes = Mapping[str, int]
Checks = Iterator[tuple[str, Any]]  # what is checked, and whether it is sound


class ArraySpec(NamedTuple):
    dtype: Any
    axes: tuple[str | int, ...]  # each a name in `Sizes`, or a length
    least: float = 0
    most: float = LARGEST
    is_distribution: bool = False  # whether its last axis sums to 1

    def shape(self, sizes: Sizes) -> tuple[int, ...]:
        return tuple(sizes[axis] if isinstance(axis, str) else axis for axis in self.axes)

    def num_bytes(self, sizes: Sizes) -> int:
        return np.dtype(self.dtype).itemsize * math.prod(self.shape(sizes))

    def describes(self, value: Any, sizes: Sizes | None = None) -> bool:
        """A NaN fails the comparisons."""
        if isinstance(value, Sparse):
            return self._describes_sparse(value, sizes or {})
        return bool(
            isinstance(value, np.ndarray | np.generic)
            and np.issubdtype(value.dtype, self.dtype)
            and value.shape == self.shape(sizes or {})
            and (not value.size or self.least <= float(value.min()))
            and (not value.size or float(value.max()) <= self.most)
            and (not self.is_distribution or np.allclose(value.sum(-1), 1))
        )

    def _describes_sparse(self, table: Sparse, sizes: Sizes) -> bool:
        if not table.is_consistent() or table.shape != self.shape(sizes):
            return False
        kind = np.floating if self.dtype is np.float64 else self.dtype
        return bool(
            ArraySpec(kind, table.values.shape, self.least, self.most).describes(table.values)
            and ArraySpec(np.float64, table.fill.shape, self.least, self.most).describes(table.fill)
            and table.is_transposed == ("word" in self.axes)
            and (not self.is_distribution or np.allclose(table.column_sums(), 1))
        )

    def part(self, value: np.ndarray, runs: Mapping[str, slice]) -> np.ndarray:
        """A view of it, with each named axis cut down to its run."""
        return value[tuple(runs.get(str(axis), slice(None)) for axis in self.axes)]


class SiteLayout(NamedTuple):
    """What was found out about a declaration's shared sites. It has only plain values, for JSON."""

    # By site. An axis is "topic", "word", "root" for the columns of a Cholesky factor over topics,
    # a formula's position and whether its intercept is there too, or None.
    axes: tuple[tuple[str, tuple[Any, ...]], ...]
    can_renumber: bool  # whether the story stays the same when topics swap their numbers
    unpooled_because: str | None


def checks_of(specs: Mapping[str, ArraySpec], values: Mapping[str, Any], sizes: Sizes) -> Checks:
    return ((name, spec.describes(values.get(name), sizes)) for name, spec in specs.items())


def is_array(value: Any, dtype: Any, *shape: int, least: float = 0) -> bool:
    """For an array whose shape depends on others, and so has no lasting spec."""
    return ArraySpec(dtype, shape, least).describes(value)


def num_inputs(inputs: np.ndarray | None) -> int:
    return 0 if inputs is None else inputs.shape[1]


def distributions(*axes: str | int) -> ArraySpec:
    return ArraySpec(np.float64, axes, is_distribution=True)


STEP_TOPICS = ArraySpec(np.uint16, ("step",))
# What every chain's estimate holds.
MEANS = {
    "topic_word": distributions("topic", "word"),
    "topic_word_variance": ArraySpec(np.float64, ("topic", "word"), least=-1e-9),
    "document_tokens": ArraySpec(np.float64, ("document", "topic")),
    "step_counts": ArraySpec(np.float64, ("topic", "topic")),
}
