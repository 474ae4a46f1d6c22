"""The flat arrays behind a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..common.errors import InputError
from ..common.sums import running_totals

ARRAYS = (
    "words", "adjacent", "sentence_offsets", "paragraph_offsets", "document_offsets", "spans",
)  # fmt: skip
ARRAY_TYPES = {"words": np.uint32, "adjacent": np.bool_}  # the other arrays are int64
_CURE = "Build a corpus with Corpus.from_texts, from_tokens or from_counts."
CHUNK = 2**16  # tokens, where NumPy would otherwise copy them all at twice their size


class Steps(NamedTuple):
    """The sentences that hold a token. Only these take a step in a topic chain."""

    token_offsets: np.ndarray  # (steps + 1,) into the words
    document_offsets: np.ndarray  # (documents + 1,) into the steps


@dataclass(frozen=True, eq=False)
class Tokens:
    """Read-only arrays. Item i of a level spans `offsets[i]:offsets[i + 1]` of the level below."""

    words: np.ndarray  # (tokens,) uint32 positions in the vocabulary
    adjacent: np.ndarray  # (tokens,) whether it directly followed the token before
    sentence_offsets: np.ndarray  # (sentences + 1,) into the words
    paragraph_offsets: np.ndarray  # (paragraphs + 1,) into the sentences
    document_offsets: np.ndarray  # (documents + 1,) into the paragraphs
    spans: np.ndarray  # (sentences, 2) characters of the source text; -1 if there is none
    # (documents, columns) what a model is given of each document, such as its covariates.
    inputs: np.ndarray | None = None

    def __post_init__(self) -> None:
        """The kernels check no bounds, so all that they will index by is checked here."""
        for name in ARRAYS:
            array, kind = getattr(self, name), ARRAY_TYPES.get(name, np.int64)
            is_flat = np.ndim(array) == 1 + (name == "spans")
            if not isinstance(array, np.ndarray) or array.dtype != kind or not is_flat:
                raise InputError(f"{name} must be an array of {kind.__name__}. {_CURE}")
            array.setflags(write=False)
        size = len(self.words)
        for offsets in (self.sentence_offsets, self.paragraph_offsets, self.document_offsets):
            ends = offsets[:1].tolist(), offsets[-1:].tolist()
            if ends != ([0], [size]) or (offsets[1:] < offsets[:-1]).any():
                raise InputError(f"Offsets must rise from 0 to {size:,}. {_CURE}")
            size = len(offsets) - 1
        sizes = len(self.adjacent), self.spans.shape
        if sizes != (len(self.words), (len(self.sentence_offsets) - 1, 2)):
            raise InputError(f"The tokens' arrays differ in length. {_CURE}")
        if self.inputs is not None and self.inputs.shape[:-1] != (size,):
            raise InputError(f"The inputs must have a row for each document. {_CURE}")

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        """So that a copy is read-only too."""
        return Tokens, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def document_sentence_offsets(self) -> np.ndarray:
        return self.paragraph_offsets[self.document_offsets]

    @cached_property
    def document_token_offsets(self) -> np.ndarray:
        return self.sentence_offsets[self.document_sentence_offsets]

    @cached_property
    def sentence_steps(self) -> Steps:
        offsets = self.sentence_offsets
        token_offsets = offsets[np.append(True, offsets[1:] > offsets[:-1])]
        return Steps(token_offsets, token_offsets.searchsorted(self.document_token_offsets))

    def follows(self) -> np.ndarray:
        """`adjacent`, and sure to be False where a sentence opens."""
        return self.adjacent & ~first_members(self.sentence_offsets)

    def word_counts(self, num_words: int) -> np.ndarray:
        counts = np.zeros(num_words, np.int64)
        for start in range(0, len(self.words), CHUNK):
            np.add.at(counts, self.words[start : start + CHUNK].astype(np.intp), 1)
        return counts

    def counts(self, num_words: int) -> Any:
        """A sparse matrix of documents by words."""
        from scipy.sparse import csr_array

        offsets = self.document_token_offsets
        cells = np.ones(len(self.words), np.int64), self.words.astype(np.int32), offsets
        matrix = csr_array(cells, (len(offsets) - 1, num_words), copy=True)
        matrix.sum_duplicates()
        # scikit-learn's compiled code takes only 32-bit indices.
        matrix.indices, matrix.indptr = (
            a.astype(np.int32) for a in (matrix.indices, matrix.indptr)
        )
        return matrix

    def document_checksums(self) -> np.ndarray:
        """A number for each document that its bag of words fixes. It is 0 for an empty one."""
        offsets, checksums = self.document_token_offsets, []
        cuts = np.unique(offsets.searchsorted(np.arange(CHUNK, offsets[-1], CHUNK)))
        for first, end in pairwise([0, *cuts, len(offsets) - 1]):
            own = offsets[first : end + 1]
            spread = (self.words[own[0] : own[-1]] + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            running = running_totals(spread ^ (spread >> np.uint64(29)))
            checksums.append(np.diff(running[own - own[0]]))
        return np.concatenate(checksums)

    def steps(self, unit: str) -> Steps:
        """The chain's steps for a model whose topics belong to each "sentence" or "word"."""
        if unit == "sentence":
            return self.sentence_steps
        return Steps(np.arange(len(self.words) + 1), self.document_token_offsets)

    def step_offsets(self, unit: str) -> np.ndarray:
        """The `document_offsets` of `steps`, with no array as long as the tokens."""
        if unit == "sentence":
            return self.sentence_steps.document_offsets
        return self.document_token_offsets

    def dealt(self, count: int) -> list[np.ndarray]:
        """The documents of `count` batches, dealt by length to even out their tokens."""
        by_length = np.argsort(-np.diff(self.document_token_offsets), kind="stable")
        return [by_length[batch::count] for batch in range(count)]

    def part(self, first: int, end: int) -> "Tokens":
        """A run of documents, which shares this one's words."""
        if (first, end) == (0, len(self.document_offsets) - 1):
            return self
        arrays = part_of([getattr(self, name) for name in ARRAYS], first, end)
        return Tokens(*arrays).with_inputs(self.inputs_of(slice(first, end)))

    def with_inputs(self, inputs: np.ndarray | None) -> "Tokens":
        return self if inputs is self.inputs else replace(self, inputs=inputs)

    def inputs_of(self, documents: Any) -> np.ndarray | None:
        return None if self.inputs is None else self.inputs[documents]

    def recode(self, new_ids: np.ndarray) -> "Tokens":
        """Rename each word by `new_ids`, dropping those that map to -1."""
        words = new_ids[self.words]
        return self._keep(words >= 0, words)

    def first_halves(self) -> "Tokens":
        """Each document up to its middle token, which may cut a sentence."""
        offsets = self.document_token_offsets
        middles = (offsets[:-1] + offsets[1:]) // 2
        return self._keep(np.arange(len(self.words)) < middles[owners(offsets)], self.words)

    def emptied(self, documents: np.ndarray) -> "Tokens":
        """With no word left in the documents that this mask picks."""
        return self._keep(~documents.repeat(np.diff(self.document_token_offsets)), self.words)

    def _keep(self, kept: np.ndarray, words: np.ndarray) -> "Tokens":
        follows_kept = np.roll(kept, 1)
        kept_before = running_totals(kept, dtype=np.uint32)
        return replace(
            self,
            words=words[kept].astype(np.uint32),
            adjacent=(self.adjacent & follows_kept)[kept],
            sentence_offsets=kept_before[self.sentence_offsets].astype(np.int64),
        )

    def take(self, documents: np.ndarray) -> "Tokens":
        paragraphs, document_offsets = _members(self.document_offsets, documents)
        sentences, paragraph_offsets = _members(self.paragraph_offsets, paragraphs)
        tokens, sentence_offsets = _members(self.sentence_offsets, sentences)
        return Tokens(
            self.words[tokens],
            self.adjacent[tokens],
            sentence_offsets,
            paragraph_offsets,
            document_offsets,
            self.spans[sentences],
            self.inputs_of(documents),
        )

    @classmethod
    def without_text(
        cls, words: np.ndarray, sentence_lengths: np.ndarray, sentences_per_document: np.ndarray
    ) -> "Tokens":
        """Tokens with no source text: each document is one paragraph."""
        sentence_offsets = offsets_of(sentence_lengths)
        return cls(
            words.astype(np.uint32, copy=False),
            ~first_members(sentence_offsets),
            sentence_offsets,
            offsets_of(sentences_per_document),
            np.arange(len(sentences_per_document) + 1),
            np.full((len(sentence_lengths), 2), -1),
        )


def part_of(arrays: Sequence[np.ndarray], first: int, end: int) -> list[np.ndarray]:
    """The arrays of a `Tokens`, cut down to a run of documents. No other part of them is read."""
    words, adjacent, sentences, paragraphs, documents, spans = arrays
    documents = documents[first : end + 1]
    paragraphs = paragraphs[documents[0] : documents[-1] + 1]
    sentences = sentences[paragraphs[0] : paragraphs[-1] + 1]
    tokens, offsets = slice(sentences[0], sentences[-1]), (sentences, paragraphs, documents)
    own_spans = spans[paragraphs[0] : paragraphs[-1]]
    return [words[tokens], adjacent[tokens], *(each - each[0] for each in offsets), own_spans]


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return running_totals(lengths, np.int64)


def owners(offsets: np.ndarray) -> np.ndarray:
    """For each member, the position of the item that holds it."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def first_members(offsets: np.ndarray) -> np.ndarray:
    """For each member, whether it opens its item."""
    is_first = np.zeros(offsets[-1] + 1, bool)
    is_first[offsets] = True
    return is_first[:-1]


def _members(offsets: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the chosen items' members, and the offsets of those items among them."""
    return members_of(offsets[chosen], offsets[chosen + 1])


def members_of(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions in these ranges, end to end, and the offsets of the ranges among them."""
    offsets = offsets_of(ends - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts), offsets
