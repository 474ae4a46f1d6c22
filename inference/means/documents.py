"""Folding a chain's draws into each document's means. A shard does this for its own documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.tokens import Tokens
from ...models.base import Model
from ..compiled.jit import kernel
from .estimate import ChainEstimate

# Snapshots of a chain: as many as fit in this many cells, within these bounds.
_SNAPSHOT_CELLS, _FEWEST_SNAPSHOTS, _MOST_SNAPSHOTS = 4_000_000, 8, 32
_CELLS_PER_BLOCK = 2**15


class Plan(NamedTuple):
    """What is settled for the whole corpus, so that all shards keep their means alike."""

    unit: str
    num_topics: int
    num_words: int
    has_order: bool  # in a bag of words, no step follows another
    most_snapshots: int
    count_type: type

    @classmethod
    def of(cls, model: Model, corpus: Corpus) -> "Plan":
        room = _SNAPSHOT_CELLS // (len(corpus) * model._declared_topics) // 2 * 2
        longest = np.diff(corpus.tokens.document_token_offsets).max()
        return cls(
            model.unit,
            model._declared_topics,
            len(corpus.vocabulary),
            corpus.has_order,
            min(max(room, _FEWEST_SNAPSHOTS), _MOST_SNAPSHOTS),
            np.int16 if longest < 2**15 else np.int32,
        )

    def takes_snapshot(self, draw: int) -> bool:
        return (draw - 1) % 2 ** ((draw - 1) // self.most_snapshots).bit_length() == 0

    def thinned(self, snapshots: list[np.ndarray]) -> list[np.ndarray]:
        """When there are too many, every other goes. So they do not depend on the run's length."""
        return snapshots[::2] if len(snapshots) == self.most_snapshots else snapshots


class Totals(NamedTuple):
    """Of one draw, over documents."""

    sizes: np.ndarray  # (topics,) tokens
    step_counts: np.ndarray  # (topics, topics) how often one topic follows another

    @classmethod
    def total(cls, parts: Sequence["Totals"]) -> "Totals":
        return cls(*(sum(rest, first) for first, *rest in zip(*parts, strict=True)))


@dataclass
class DocumentMeans:
    tokens: Any = None  # (documents, topics)
    transition: Any = None
    snapshots: dict[str, Any] = field(default_factory=dict)  # lists, or once joined arrays

    @classmethod
    def part_of(cls, estimate: ChainEstimate, documents: slice, steps: slice) -> "DocumentMeans":
        """It shares the estimate's arrays."""
        whole, rows = estimate.transition, {"document_tokens": documents, "topics": steps}
        return cls(
            estimate.document_tokens[documents],
            whole and whole._make(array[documents] for array in whole),
            {
                name: list(estimate.snapshots[name][:, rows[name]])
                for name in rows
                if name in estimate.snapshots
            },
        )

    @classmethod
    def joined(cls, parts: Sequence["DocumentMeans"]) -> "DocumentMeans":
        """The parts are left with views of the whole, so only one array is held twice at a time."""
        first, whole = parts[0], cls()
        whole.tokens, views = _join([part.tokens for part in parts])
        for part, view in zip(parts, views, strict=True):
            part.tokens = view
        whole.transition = first.transition
        for name in first.transition._fields if first.transition else ():
            array, views = _join([getattr(part.transition, name) for part in parts])
            for means, view in zip([whole, *parts], [array, *views], strict=True):
                means.transition = means.transition._replace(**{name: view})
        for name in first.snapshots:
            whole.snapshots[name] = _stacked([part.snapshots[name] for part in parts])
        return whole

    def add(
        self,
        plan: Plan,
        draw: int,
        tokens: Tokens,
        topics: np.ndarray,
        transitions: Callable[[slice], Any],
        expected: np.ndarray | None = None,
        *,
        credit: np.ndarray | None = None,
        stepping: np.ndarray | None = None,
    ) -> Totals:
        """Take in draw number `draw`, a few documents at a time. The first starts afresh.

        Args:
            transitions: Those of some documents, or None if they follow from the topics.
            expected: Counts by document and topic, to average in place of the drawn ones.
            credit: The tokens that each step counts for, if not simply its own.
            stepping: Which words count as steps from topic to topic, if not all.
        """
        offsets, size = tokens.step_offsets(plan.unit), plan.num_topics
        if credit is None and plan.unit == "sentence":
            credit = np.diff(tokens.sentence_steps.token_offsets)
        count, stride = len(offsets) - 1, max(_CELLS_PER_BLOCK // size, 1)
        if draw == 1:
            like = transitions(slice(0, 1))
            self.tokens, self.snapshots = np.zeros((count, size)), {}
            self.transition = like and like._make(np.zeros((count, *a.shape[1:])) for a in like)
        if self.tokens.shape[1] < size:
            self._widen(size)
        snapshot: np.ndarray | None = None
        if plan.takes_snapshot(draw):
            snapshot = np.empty((count, size), plan.count_type)
            self._keep(plan, "document_tokens", snapshot)
            if self.transition is None:
                self._keep(plan, "topics", topics.copy())
        totals = Totals(np.zeros(size), np.zeros((size, size), np.int32))
        for documents in (slice(first, first + stride) for first in range(0, count, stride)):
            drawn = count_by_document(offsets, documents, topics, credit, size)
            totals.sizes[:] += drawn.sum(0)
            move_mean(
                self.tokens[documents], drawn if expected is None else expected[documents], draw
            )
            if self.transition is not None:
                for mean, value in zip(self.transition, transitions(documents), strict=True):
                    move_mean(mean[documents], value, draw)
            if snapshot is not None:
                snapshot[documents] = np.rint(drawn)
        if plan.has_order:
            _count_steps(offsets, topics, stepping, totals.step_counts)
        return totals

    def _widen(self, size: int) -> None:
        """For topics that no earlier draw had."""
        self.tokens, kept = widened(self.tokens, size), self.snapshots["document_tokens"]
        self.transition = self.transition._make(widened(each, size) for each in self.transition)
        self.snapshots["document_tokens"] = [widened(each, size) for each in kept]

    def _keep(self, plan: Plan, name: str, snapshot: np.ndarray) -> None:
        self.snapshots[name] = [*plan.thinned(self.snapshots.get(name, [])), snapshot]


def _join(
    pieces: list[np.ndarray], out: np.ndarray | None = None
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The pieces end to end, and each one's view of that."""
    whole = pieces[0] if len(pieces) == 1 and out is None else np.concatenate(pieces, out=out)
    return whole, np.split(whole, np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int))


def _stacked(by_part: list[list[np.ndarray]]) -> np.ndarray:
    """Each snapshot joined. The lists are changed to hold views of the result."""
    count, rows = len(by_part[0]), sum(len(kept[0]) for kept in by_part)
    stack = np.empty((count, rows, *by_part[0][0].shape[1:]), by_part[0][0].dtype)
    for number, out in enumerate(stack):
        _, views = _join([kept[number] for kept in by_part], out)
        for kept, view in zip(by_part, views, strict=True):
            kept[number] = view
    return stack


def widened(array: np.ndarray, size: int, fill: float = 0, axis: int = -1) -> np.ndarray:
    """Filled up to `size` along an axis, in C order."""
    widths = np.zeros((array.ndim, 2), int)
    widths[axis, 1] = size - array.shape[axis]
    return np.ascontiguousarray(np.pad(array, widths, constant_values=fill))


def move_mean(mean: np.ndarray, value: Any, draw: int) -> None:
    """In place, for a mean in C order."""
    _move_mean(mean.reshape(-1, copy=False), np.require(value, float, ["C", "W"]).ravel(), draw)


def count_by_document(
    document_offsets: np.ndarray,
    documents: slice,
    topics: np.ndarray,
    weights: np.ndarray | None,
    num_topics: int,
) -> np.ndarray:
    """The total weight of these documents' steps in each topic. None weighs each as 1."""
    offsets = document_offsets[documents.start : documents.stop + 1]
    counts = np.zeros((len(offsets) - 1, num_topics))
    _add_by_document(offsets, topics, weights, counts)
    return counts


@kernel
def _move_mean(mean: np.ndarray, values: np.ndarray, draw: int) -> None:
    weight = 1 / draw
    for cell in range(len(mean)):
        mean[cell] += (values[cell] - mean[cell]) * weight


@kernel
def _add_by_document(
    document_offsets: np.ndarray, topics: np.ndarray, weights: np.ndarray | None, counts: np.ndarray
) -> None:
    for document in range(len(counts)):
        for step in range(document_offsets[document], document_offsets[document + 1]):
            weight = 1 if weights is None else weights[np.uint64(step)]
            counts[document, topics[np.uint64(step)]] += weight


@kernel
def _count_steps(
    document_offsets: np.ndarray, topics: np.ndarray, counted: np.ndarray | None, counts: np.ndarray
) -> None:
    for document in range(len(document_offsets) - 1):
        last = np.int64(-1)
        for step in range(document_offsets[document], document_offsets[document + 1]):
            if counted is not None and not counted[np.uint64(step)]:
                continue
            if last >= 0:
                counts[np.uint64(last), topics[np.uint64(step)]] += 1
            last = np.int64(topics[np.uint64(step)])
