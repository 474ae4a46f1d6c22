"""A corpus as the arrays that a declaration reads."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import numpy as np

from ..corpus.tokens import Steps, Tokens, first_members, owners
from .columns import NO_COLUMNS, Columns
from .seeds import NO_SEEDS, Seeds

Array = Any


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Layout:
    """Where each step of each document sits in the forward pass.

    Documents run end to end in parallel lanes, about as long as the longest document. So the work
    is at most twice the number of steps, however unequal the documents are. Idle slots and padding
    point at spare steps, whose document is `num_documents`: sums by document leave them out.
    """

    token_step: Array  # (tokens,)
    step_document: Array  # (steps,)
    is_first: Array  # (steps,)
    slots: Array  # (time, lanes) the step in each slot
    num_documents: int = field(metadata={"static": True})
    is_by_word: bool = field(default=False, metadata={"static": True})

    @property
    def is_real(self) -> Array:
        return self.step_document < self.num_documents


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Documents:
    """The argument of `Model.declare`."""

    words: Array  # (tokens,), or None to simulate them
    layouts: dict[str, Layout]  # by unit: "sentence" and "word"
    seeds: Seeds
    follows: Array  # (tokens,) whether it directly follows the token before
    num_documents: int = field(metadata={"static": True})
    num_words: int = field(metadata={"static": True})
    response: Array = None  # (documents,) classes, or scaled times or numbers. None simulates them.
    num_classes: int = field(default=0, metadata={"static": True})
    inputs: Array = None  # (documents, columns) as the tokens have them
    columns: Columns = field(default=NO_COLUMNS, metadata={"static": True})  # a variant's
    has_responses: bool = field(default=False, metadata={"static": True})  # among its `inputs`

    def read_by(self, model: Any, with_responses: bool = False) -> "Documents":
        """With what this model's declaration needs to find its columns."""
        if (columns := model._columns) == NO_COLUMNS:
            return self
        typical = np.tile(columns.typical, (self.num_documents, 1))
        return replace(
            self,
            inputs=typical if self.inputs is None else self.inputs,
            columns=columns,
            has_responses=with_responses and bool(columns.responses),
        )

    @classmethod
    def of(cls, tokens: Tokens, num_words: int, seeds: Seeds = NO_SEEDS) -> "Documents":
        return cls.batches([tokens], num_words, seeds)[0]

    @classmethod
    def batches(
        cls, batches: Sequence[Tokens], num_words: int, seeds: Seeds = NO_SEEDS
    ) -> list["Documents"]:
        """Batches padded to one shape, so that one compiled function serves them all."""
        num_documents = max(len(batch.document_offsets) - 1 for batch in batches)
        num_tokens = max(len(batch.words) for batch in batches)
        layouts = {
            unit: _layouts([batch.steps(unit) for batch in batches], num_documents, num_tokens)
            for unit in ("sentence", "word")
        }
        return [
            cls(
                _padded(batch.words, (num_tokens,), 0),
                {u: replace(layouts[u][position], is_by_word=u == "word") for u in layouts},
                seeds,
                _padded(batch.follows(), (num_tokens,), 0).astype(bool),
                num_documents,
                num_words,
                inputs=_with_rows(batch.inputs, num_documents),
            )
            for position, batch in enumerate(batches)
        ]


def _with_rows(inputs: np.ndarray | None, count: int) -> np.ndarray | None:
    """Padding repeats a real row, since a story may not be able to read zeros."""
    return None if inputs is None else np.pad(inputs, ((0, count - len(inputs)), (0, 0)), "edge")


def _layouts(batches: list[Steps], num_documents: int, num_tokens: int) -> list[Layout]:
    spare = max(int(steps.document_offsets[-1]) for steps in batches)
    longest = max(int(np.diff(steps.document_offsets).max()) for steps in batches)
    lanes = max(spare // max(longest, 1), 1)
    slots = [_pack(steps.document_offsets, lanes, spare) for steps in batches]
    duration = max(map(len, slots))
    return [
        Layout(
            _padded(owners(steps.token_offsets), (num_tokens,), spare),
            _padded(owners(steps.document_offsets), (spare + 1,), num_documents),
            _padded(first_members(steps.document_offsets), (spare + 1,), 1).astype(bool),
            _padded(packed, (duration, lanes), spare),
            num_documents,
        )
        for steps, packed in zip(batches, slots, strict=True)
    ]


def _pack(document_offsets: np.ndarray, lanes: int, idle: int) -> np.ndarray:
    """Give each document, longest first, to the lane that has the least in it."""
    lengths = np.diff(document_offsets)
    start, lane = np.zeros((2, len(lengths)), int)
    ends = [(0, position) for position in range(lanes)]
    for document in np.argsort(-lengths, kind="stable"):
        end, position = ends[0]
        start[document], lane[document] = end, position
        heapq.heapreplace(ends, (end + lengths[document], position))
    slots = np.full((max(max(ends)[0], 1), lanes), idle)
    steps, documents = np.arange(document_offsets[-1]), owners(document_offsets)
    slots[start[documents] + steps - document_offsets[documents], lane[documents]] = steps
    return slots


def _padded(array: np.ndarray, shape: tuple[int, ...], fill: int) -> np.ndarray:
    padded = np.full(shape, fill, np.int32)
    padded[: len(array)] = array
    return padded
