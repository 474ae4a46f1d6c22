"""One document, as every estimator reads it."""

import hashlib
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...corpus.tokens import Tokens, first_members
from ..compiled.draws import Purpose, stream

# Independent runs of an estimator for each document. Their spread gives the Monte Carlo error.
RUNS = 4


class Document(NamedTuple):
    words: np.ndarray
    step_offsets: np.ndarray
    follows: Any = None  # (tokens,) whether each directly follows another
    opens: Any = None  # (tokens,) whether each opens a sentence

    def stream(self, seed: int, chain: int) -> np.random.Generator:
        """Keyed by content, so that a result does not depend on the batch or on earlier calls."""
        content = self.words.astype("<u4").tobytes() + self.step_offsets.astype("<i8").tobytes()
        digest = int.from_bytes(hashlib.blake2b(content, digest_size=16).digest())
        return stream(seed, Purpose.PREDICT, chain, digest)


def documents_of(tokens: Tokens, unit: str) -> list[Document]:
    token_offsets, document_offsets = tokens.steps(unit)
    follows, opens = tokens.follows(), first_members(tokens.sentence_offsets)
    return [
        Document(tokens.words[own], offsets - offsets[0], follows[own], opens[own])
        for first, last in pairwise(document_offsets)
        for offsets in [token_offsets[first : last + 1]]
        for own in [slice(offsets[0], offsets[-1])]
    ]
