"""Folding a chain's draws into each document's means. A shard does this for its own documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.tokens import Tokens
from ...models.base import Model
from ..compiled.jit import kernel
from ..family import family_of
from ..sparse import Sparse, count_sparsely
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
    keeps_paths: bool  # whether snapshots have the steps' topics too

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
            bool(family_of(model).snapshot_parameters),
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
    """`tokens` and `drawn` are sparse sums over the draws, by document and topic."""

    tokens: Any = None
    transition: Any = None
    snapshots: dict[str, Any] = field(default_factory=dict)  # lists, or once joined stacked
    drawn: Any = None  # as a `ChainEstimate` has `drawn_shares`

    @classmethod
    def part_of(cls, estimate: ChainEstimate, documents: slice, steps: slice) -> "DocumentMeans":
        """It shares the estimate's arrays."""

        def sums(name: str) -> Sparse | None:
            if isinstance(table := estimate.stored(name), Sparse):
                return table.part(documents).divided(1)
            return None if table is None else Sparse.of(table[documents] * estimate.draws)

        whole, kept = estimate.transition, estimate.snapshots
        counts = kept["document_tokens"]
        counts = counts if isinstance(counts, Sparse) else Sparse.of(counts)
        snapshots: dict[str, Any] = {"document_tokens": [each.part(documents) for each in counts]}
        if "topics" in kept:
            snapshots["topics"] = list(kept["topics"][:, steps])
        transition = whole and whole._make(array[documents] for array in whole)
        return cls(sums("document_tokens"), transition, snapshots, sums("drawn_shares"))

    @classmethod
    def joined(cls, parts: Sequence["DocumentMeans"]) -> "DocumentMeans":
        first, kept = parts[0], [part.snapshots for part in parts]
        whole = cls(Sparse.joined([part.tokens for part in parts]), first.transition)
        whole.drawn = first.drawn and Sparse.joined([part.drawn for part in parts])
        if first.transition and len(parts) > 1:
            by_field = zip(*(part.transition for part in parts), strict=True)
            whole.transition = first.transition._make(map(np.concatenate, by_field))
        counts = zip(*(each["document_tokens"] for each in kept), strict=True)
        whole.snapshots["document_tokens"] = Sparse.joined([*map(Sparse.joined, counts)], np.stack)
        if "topics" in first.snapshots:
            whole.snapshots["topics"] = np.hstack([each["topics"] for each in kept])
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
        drawn: Sparse | None = None,
    ) -> Totals:
        """Take in draw number `draw`. The first starts afresh.

        Args:
            transitions: Those of some documents, or None if they follow from what else is kept.
            expected: Counts by document and topic, to average in place of the drawn ones.
            credit: The tokens that each step counts for, if not simply its own.
            stepping: Which words count as steps from topic to topic, if not all.
            drawn: The sampler's `drawn_shares`.
        """
        offsets, size = tokens.step_offsets(plan.unit), plan.num_topics
        if credit is None and plan.unit == "sentence":
            credit = np.diff(tokens.sentence_steps.token_offsets)
        counts, sizes = count_sparsely(offsets, topics, credit, size)
        if draw == 1:
            self._begin(len(counts), transitions(slice(0, 1)))
        elif self.tokens.shape[1] < size:
            self._widen(size)
        added = counts if expected is None else Sparse.of(np.asarray(expected), float)
        self.tokens = added if draw == 1 else self.tokens.plus(added)
        self._add_transitions(draw, transitions, drawn)
        if plan.takes_snapshot(draw):
            rounded: np.ndarray = np.rint(counts.values).astype(plan.count_type)
            self._keep(plan, "document_tokens", replace(counts, values=rounded))
            if plan.keeps_paths and self.transition is None:
                self._keep(plan, "topics", topics.copy())
        totals = Totals(sizes, np.zeros((size, size), np.int32))
        if plan.has_order:
            _count_steps(offsets, topics, stepping, totals.step_counts)
        return totals

    def _begin(self, count: int, like: Any) -> None:
        self.snapshots, self.drawn = {}, None
        self.transition = like and like._make(np.zeros((count, *a.shape[1:])) for a in like)

    def _add_transitions(self, draw: int, transitions: Callable[[slice], Any], drawn: Any) -> None:
        if self.transition is not None and transitions(slice(0, 1)) is None:
            # A chain of format 7 or earlier kept whole mixtures, which leave nothing to the prior.
            self.drawn, self.transition = Sparse.of(self.transition.theta * (draw - 1)), None
        self.drawn = self.drawn.plus(drawn) if self.drawn and drawn else drawn
        count, size = self.tokens.shape
        stride = max(_CELLS_PER_BLOCK // size, 1)
        for first in range(0, count if self.transition else 0, stride):
            documents = slice(first, first + stride)
            for mean, value in zip(self.transition, transitions(documents), strict=True):
                move_mean(mean[documents], value, draw)

    def _widen(self, size: int) -> None:
        """For topics that no earlier draw had."""
        self.tokens, kept = self.tokens.widened(size), self.snapshots["document_tokens"]
        self.transition = self.transition._make(widened(each, size) for each in self.transition)
        self.snapshots["document_tokens"] = [each.widened(size) for each in kept]

    def _keep(self, plan: Plan, name: str, snapshot: Any) -> None:
        self.snapshots[name] = [*plan.thinned(self.snapshots.get(name, [])), snapshot]


def widened(array: np.ndarray, size: int, fill: float = 0, axis: int = -1) -> np.ndarray:
    """Filled up to `size` along an axis, in C order."""
    widths = np.zeros((array.ndim, 2), int)
    widths[axis, 1] = size - array.shape[axis]
    return np.ascontiguousarray(np.pad(array, widths, constant_values=fill))


def move_mean(mean: np.ndarray, value: Any, draw: int) -> None:
    """In place, for a mean in C order."""
    assert mean.flags.c_contiguous  # or the cells would be a copy
    cells, values = mean.reshape(-1), np.ravel(value)
    for first in range(0, len(cells), _CELLS_PER_BLOCK):
        block = slice(first, first + _CELLS_PER_BLOCK)
        cells[block] += (values[block] - cells[block]) * (1 / draw)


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
