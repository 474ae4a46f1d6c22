"""A corpus as a kernel reads it."""

from typing import NamedTuple

import numpy as np

from ...corpus.tokens import Tokens
from ..compiled.jit import kernel


class Text(NamedTuple):
    """All chains share one. Where each word is a step, the last two arrays are empty."""

    words: np.ndarray
    document_offsets: np.ndarray  # into the steps
    token_offsets: np.ndarray  # of the steps
    repeats: np.ndarray  # for each token, the earlier copies of its word in its step

    @classmethod
    def of(cls, tokens: Tokens, unit: str, num_words: int) -> "Text":
        if unit == "word":
            no_offsets, no_repeats = np.zeros(0, np.int64), np.zeros(0, np.uint16)
            return cls(tokens.words, tokens.document_token_offsets, no_offsets, no_repeats)
        token_offsets, document_offsets = tokens.sentence_steps
        repeats = earlier_copies(tokens.words, token_offsets, num_words)
        return cls(tokens.words, document_offsets, token_offsets, repeats)

    @property
    def num_steps(self) -> int:
        return int(self.document_offsets[-1])

    def by_token(self, by_step: np.ndarray) -> np.ndarray:
        is_by_word = not len(self.token_offsets)
        return by_step if is_by_word else np.repeat(by_step, np.diff(self.token_offsets))


def earlier_copies(words: np.ndarray, offsets: np.ndarray, num_words: int) -> np.ndarray:
    """For each token, how often its word came before in its run."""
    for kind in (np.uint16, np.int32):
        repeats = np.zeros(len(words), kind)
        if _count_repeats(words, offsets, np.zeros(num_words, np.int32), repeats):
            break
    return repeats


@kernel
def _count_repeats(
    words: np.ndarray, token_offsets: np.ndarray, seen: np.ndarray, repeats: np.ndarray
) -> bool:
    """False if the type of `repeats` is too narrow."""
    for step in range(len(token_offsets) - 1):
        for token in range(token_offsets[step], token_offsets[step + 1]):
            repeats[token] = seen[words[token]]
            if repeats[token] != seen[words[token]]:
                return False
            seen[words[token]] += 1
        for token in range(token_offsets[step], token_offsets[step + 1]):
            seen[words[token]] = 0
    return True
