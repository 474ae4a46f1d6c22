"""Tables in which most cells of a column hold one value, such as counts of words by topic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .compiled.jit import inlined, kernel

BITS = 64  # columns to a mask
_CELLS_PER_BLOCK = 2**15


@dataclass(frozen=True, eq=False)
class Sparse:
    """It stands for an array with columns last, and `np.asarray` gives that. It never changes."""

    masks: np.ndarray  # (..., columns / BITS) uint64, with a bit for each cell that has a value
    values: np.ndarray  # in the order of the cells
    fill: np.ndarray  # (columns,) what the other cells hold
    divisors: np.ndarray  # (columns,) of all the cells
    is_transposed: bool = False  # whether it stands for the transpose of that array

    @classmethod
    def of(cls, array: np.ndarray, dtype: Any = None) -> "Sparse":
        masks, size = blank_masks(array.shape[:-1], array.shape[-1]), array.shape[-1]
        is_kept = array != 0
        masks.view(np.uint8)[..., : -(-size // 8)] = np.packbits(is_kept, -1, "little")
        return cls.of_counts(masks, array[is_kept].astype(dtype or array.dtype), size)

    @classmethod
    def of_counts(cls, masks: np.ndarray, values: np.ndarray, size: int) -> "Sparse":
        return cls(masks, values, np.zeros(size), np.ones(size))

    @classmethod
    def joined(cls, parts: Sequence["Sparse"], join: Any = np.concatenate) -> "Sparse":
        """Along the first axis, or with `np.stack` along a new one."""
        if len(parts) == 1 and join is np.concatenate:
            return parts[0]
        values = np.concatenate([part.values for part in parts])
        return replace(parts[0], masks=join([part.masks for part in parts]), values=values)

    @property
    def shape(self) -> tuple[int, ...]:
        shape = *self.masks.shape[:-1], len(self.fill)
        return shape[::-1] if self.is_transposed else shape

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator["Sparse"]:
        return (self.part(row) for row in range(len(self.masks)))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        whole = np.empty(self.shape, dtype or float)
        rows = whole.T if self.is_transposed else whole.reshape(-1, len(self.fill))
        for first, block in self.blocks():
            rows[first : first + len(block)] = block
        return whole

    def part(self, rows: int | slice | np.ndarray) -> "Sparse":
        """Along the first axis of the masks. Any array of positions must rise."""
        counts = np.bitwise_count(self.masks).reshape(len(self.masks), -1).sum(1, dtype=np.int64)
        is_taken = np.zeros(len(counts), bool)
        is_taken[rows] = True
        return replace(self, masks=self.masks[rows], values=self.values[is_taken.repeat(counts)])

    def blocks(self) -> Iterator[tuple[int, np.ndarray]]:
        """A few rows of the masks at a time: the first of them, and their (rows, columns)."""
        masks, size, start = self.masks.reshape(-1, self.masks.shape[-1]), len(self.fill), 0
        stride = _stride(size)
        for first in range(0, len(masks), stride):
            bits = np.unpackbits(masks[first : first + stride].view(np.uint8), 1, size, "little")
            block, cells = np.tile(self.fill, (len(bits), 1)), np.flatnonzero(bits.view(bool))
            block.ravel()[cells] = self.values[start : start + len(cells)]
            start += len(cells)
            yield first, np.divide(block, self.divisors, out=block)

    def column_sums(self) -> np.ndarray:
        return sum((block.sum(0) for _, block in self.blocks()), np.zeros(len(self.fill)))

    def divided(self, divisors: float | np.ndarray) -> "Sparse":
        """With these in place of its own."""
        return replace(self, divisors=np.broadcast_to(divisors, len(self.fill)).astype(float))

    def widened(self, size: int, fill: float = 0) -> "Sparse":
        masks, more = blank_masks(self.masks.shape[:-1], size), size - len(self.fill)
        masks[..., : self.masks.shape[-1]] = self.masks
        divisors = np.append(self.divisors, [1.0] * more)
        return replace(
            self, masks=masks, fill=np.append(self.fill, [fill] * more), divisors=divisors
        )

    def plus(self, other: "Sparse") -> "Sparse":
        """Of two tables of counts, in the type of this one."""
        masks = self.masks | other.masks
        values = np.empty(num_values(masks), self.values.dtype)
        given = self.masks.ravel(), self.values, other.masks.ravel(), other.values
        _add(*(_readable(each) for each in given), values)
        return replace(self, masks=masks, values=values)

    def is_consistent(self) -> bool:
        """Whether a kernel can read it without going past an array's end."""
        arrays = self.masks, self.values, self.fill, self.divisors
        if not all(isinstance(each, np.ndarray) and each.ndim for each in arrays):
            return False
        size = len(self.fill)
        return bool(
            (self.masks.dtype, self.masks.shape[-1]) == (np.uint64, -(-size // BITS))
            and self.masks.ndim > 1
            and self.fill.shape == self.divisors.shape == (size,)
            and (self.divisors > 0).all()
            and self.values.shape == (num_values(self.masks),)
            and (size % BITS == 0 or not (self.masks[..., -1] >> np.uint64(size % BITS)).any())
        )


class Expanded:
    """A field of a dataclass that may hold a `Sparse`, and always reads as an array."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, holder: Any, owner: type) -> np.ndarray:
        if holder is None:
            raise AttributeError(self._name)  # which tells the dataclass that it has no default
        stored = vars(holder)[self._name]
        return np.asarray(stored) if isinstance(stored, Sparse) else stored

    def __set__(self, holder: Any, value: np.ndarray | Sparse) -> None:
        vars(holder)[self._name] = value


def blank_masks(rows: tuple[int, ...], size: int) -> np.ndarray:
    return np.zeros((*rows, -(-size // BITS)), np.uint64)


def num_values(masks: np.ndarray) -> int:
    return int(np.bitwise_count(masks).sum(dtype=np.int64))


def rows_of(table: np.ndarray | Sparse, rows: int | slice | np.ndarray) -> np.ndarray:
    """Without expanding the rest."""
    return np.asarray(table.part(rows)) if isinstance(table, Sparse) else table[rows]


def by_rows(table: np.ndarray | Sparse) -> Iterator[tuple[slice, np.ndarray]]:
    """A few rows at a time, and which they are."""
    if isinstance(table, Sparse):
        return ((slice(first, first + len(block)), block) for first, block in table.blocks())
    stride = _stride(table.shape[1])
    return (
        (slice(at, at + stride), table[at : at + stride]) for at in range(0, len(table), stride)
    )


def by_words(tables: Sequence[Any]) -> Iterator[tuple[slice, tuple[np.ndarray, ...]]]:
    """A few words at a time, each table's (words, topics). They stand for (topics, words)."""
    walks = (by_rows(each if isinstance(each, Sparse) else each.T) for each in tables)
    for parts in zip(*walks, strict=True):
        yield parts[0][0], tuple(block for _, block in parts)


def _stride(size: int) -> int:
    return max(_CELLS_PER_BLOCK // size, 16)


def _readable(array: np.ndarray) -> np.ndarray:
    """In the one form that the kernel is compiled for."""
    return np.require(array, requirements=["C", "W"])


@inlined
def has_bit(mask: np.uint64, bit: int) -> np.int64:
    return np.int64((mask >> np.uint64(bit)) & np.uint64(1))


@inlined
def value_or(values: np.ndarray, position: Any, is_there: Any, other: Any) -> Any:
    """With no branch, since which cells have a value cannot be predicted."""
    found = values[np.uint64(min(position, len(values) - 1))] if len(values) else other
    return found if is_there else other


@kernel
def _add(
    masks: np.ndarray, values: np.ndarray, others: np.ndarray, more: np.ndarray, sums: np.ndarray
) -> None:
    first = second = cell = np.int64(0)
    for group in range(len(masks)):
        left = masks[group] | others[group]
        while left:
            bit, left = trailing_zeros(left), left & (left - np.uint64(1))
            in_first, in_second = has_bit(masks[group], bit), has_bit(others[group], bit)
            own = value_or(values, first, in_first, 0.0)
            sums[np.uint64(cell)] = own + value_or(more, second, in_second, 0.0)
            first, second, cell = first + in_first, second + in_second, cell + 1


def count_sparsely(
    offsets: np.ndarray, topics: np.ndarray, weights: np.ndarray | None, size: int
) -> tuple[Sparse, np.ndarray]:
    """The total weight of each run's steps in each topic, and of all of them. None weighs 1."""
    masks = blank_masks((len(offsets) - 1,), size)
    values, totals = np.empty(min(len(topics), len(masks) * size)), np.zeros(size)
    weights = None if weights is None else np.require(weights, float, ["C", "W"])
    found = _count(offsets, topics, weights, np.zeros(size), masks, values, totals)
    return Sparse.of_counts(masks, values[:found].copy(), size), totals


@kernel
def _count(
    offsets: np.ndarray,
    topics: np.ndarray,
    weights: np.ndarray | None,
    row: np.ndarray,
    masks: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
) -> int:
    found = 0
    for run in range(len(masks)):
        for step in range(offsets[run], offsets[run + 1]):
            row[topics[np.uint64(step)]] += 1.0 if weights is None else weights[np.uint64(step)]
        if len(row) <= 2 * (offsets[run + 1] - offsets[run]):
            for topic in range(len(row)):
                masks[run, topic >> 6] |= np.uint64(row[topic] != 0) << np.uint64(topic & 63)
        else:
            for step in range(offsets[run], offsets[run + 1]):
                own = np.uint64(topics[np.uint64(step)])
                masks[run, own >> np.uint64(6)] |= np.uint64(row[own] != 0) << (own & np.uint64(63))
        for group in range(masks.shape[1]):
            left = masks[run, group]
            while left:
                cell = np.uint64(BITS * group + trailing_zeros(left))
                values[np.uint64(found)], found, left = (
                    row[cell],
                    found + 1,
                    left & (left - np.uint64(1)),
                )
                totals[cell] += row[cell]
                row[cell] = 0
    return found
