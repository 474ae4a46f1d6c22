"""From word lists to token arrays, and from one vocabulary to another."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from .tokens import Tokens
from .words import without_surrogates

Encoded = tuple[Tokens, tuple[str, ...]]

_last_positions: list[tuple[tuple[str, ...], dict[str, int]]] = [((), {})]


def as_texts(texts: Iterable[str | None]) -> tuple[str, ...]:
    """The texts, with a missing one as an empty string."""
    if isinstance(texts, str | bytes):
        raise InputError("Expected a list of texts but got one string: wrap it as [text].")
    if hasattr(texts, "tocsr"):
        raise InputError("Expected texts but got a matrix: use tz.Corpus.from_counts.")
    if isinstance(texts, pd.DataFrame | Mapping) or not isinstance(texts, Iterable):
        raise InputError(
            f"Expected a list of texts but got a {type(texts).__name__}: "
            "pass the texts themselves, such as one column."
        )
    return tuple(_as_text(text, row) for row, text in enumerate(texts))


def _as_text(text: Any, row: int) -> str:
    if isinstance(text, str):
        return without_surrogates(text)
    if pd.isna(text) is True:
        return ""
    raise InputError(
        f"The text at position {row} is of type {type(text).__name__}, not a string. "
        "For lists of words, use Corpus.from_tokens, and for counts Corpus.from_counts."
    )


def encode_word_lists(documents: Iterable[Iterable[Iterable[str]]]) -> Encoded:
    word_ids: dict[str, int] = defaultdict(count().__next__)
    words, sentence_lengths, sentence_counts = array("I"), array("q"), array("q")
    for document in _checked_level(documents):
        sentences = list(_checked_level(document))
        for sentence in (list(_checked_level(each)) for each in sentences):
            if not all(isinstance(word, str) for word in sentence):
                raise InputError(
                    f"Document {len(sentence_counts)} holds a word that is not a string: convert "
                    "each with str(). For (word id, count) pairs, use Corpus.from_counts."
                )
            words.extend(word_ids[str(word)] for word in sentence)
            sentence_lengths.append(len(sentence))
        sentence_counts.append(len(sentences))
    tokens = Tokens.without_text(*map(np.asarray, (words, sentence_lengths, sentence_counts)))
    return tokens, tuple(map(without_surrogates, word_ids))


def _checked_level(level: Any) -> Iterable[Any]:
    if isinstance(level, str | bytes) or not isinstance(level, Iterable):
        raise InputError(
            "from_tokens takes documents of sentences of words, such as "
            f"[[['cats', 'purr'], ['dogs', 'bark']]], but found {level!r:.40} in place of a list. "
            "If a document is one list of words, give [[words] for words in documents]."
        )
    return level


def translate(encoded: Encoded, vocabulary: Sequence[str]) -> Tokens:
    """The same tokens under another vocabulary, less the words that it lacks."""
    tokens, old_vocabulary = encoded
    positions = word_positions(vocabulary)
    return tokens.recode(np.array([positions.get(word, -1) for word in old_vocabulary], np.int32))


def word_positions(vocabulary: Sequence[str]) -> dict[str, int]:
    """Those of the last tuple are kept, since a fit reads one short text after another."""
    known, positions = _last_positions[0]
    if vocabulary is not known:
        positions = {word: position for position, word in enumerate(vocabulary)}
        if isinstance(vocabulary, tuple):
            _last_positions[0] = vocabulary, positions
    return positions


def document_frequencies(encoded: Encoded) -> np.ndarray:
    tokens, vocabulary = encoded
    frequency = np.zeros(len(vocabulary), np.int64)
    for start, end in pairwise(tokens.document_token_offsets):
        frequency[tokens.words[start:end]] += 1  # a repeated index adds once
    return frequency
