"""One document, as every estimator reads it."""

import hashlib
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...corpus.tokens import Tokens
from ..compiled.draws import Purpose, stream

# Independent runs of an estimator for each document. Their spread gives the Monte Carlo error.
RUNS = 4


class Document(NamedTuple):
    words: np.ndarray
    step_offsets: np.ndarray

    def stream(self, seed: int, chain: int) -> np.random.Generator:
        """Keyed by content, so that a result does not depend on the batch or on earlier calls."""
        content = self.words.astype("<u4").tobytes() + self.step_offsets.astype("<i8").tobytes()
        digest = int.from_bytes(hashlib.blake2b(content, digest_size=16).digest())
        return stream(seed, Purpose.PREDICT, chain, digest)


def documents_of(tokens: Tokens, unit: str) -> list[Document]:
    token_offsets, document_offsets = tokens.steps(unit)
    return [
        Document(tokens.words[offsets[0] : offsets[-1]], offsets - offsets[0])
        for first, last in pairwise(document_offsets)
        for offsets in [token_offsets[first : last + 1]]
    ]
