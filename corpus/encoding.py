"""From texts or word lists to token arrays and a vocabulary."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np
import pandas as pd

from .checks import InputError
from .preprocess import Preprocess
from .sentences import split_text
from .tokens import Tokens, first_members

Encoded = tuple[Tokens, tuple[str, ...]]


def as_texts(texts: Iterable[str | None]) -> tuple[str, ...]:
    """The texts, with a missing one as an empty string."""
    if isinstance(texts, str | bytes):
        raise InputError("Expected a list of texts but got one string: wrap it as [text].")
    if isinstance(texts, pd.DataFrame | Mapping) or not isinstance(texts, Iterable):
        raise InputError(
            f"Expected a list of texts but got a {type(texts).__name__}: "
            "pass the texts themselves, such as one column."
        )
    return tuple(_as_text(text, row) for row, text in enumerate(texts))


def _as_text(text: Any, row: int) -> str:
    if isinstance(text, str):
        return text
    if pd.isna(text) is True:
        return ""
    raise InputError(
        f"The text at position {row} is of type {type(text).__name__}, not a string. "
        "For lists of words, use Corpus.from_tokens."
    )


def encode_texts(texts: Sequence[str], preprocess: Preprocess) -> Encoded:
    """Every token of the texts, unfiltered."""
    tokenize = preprocess.tokenizer()
    word_ids: dict[str, int] = defaultdict(count().__next__)
    words, spans = array("I"), array("q")
    sentence_ends, paragraph_ends, document_ends = (array("q", [0]) for _ in range(3))
    for text in texts:
        for paragraph in split_text(text, preprocess.unit):
            for start, end in paragraph:
                words.extend(map(word_ids.__getitem__, tokenize(text[start:end])))
                spans.extend((start, end))
                sentence_ends.append(len(words))
            paragraph_ends.append(len(sentence_ends) - 1)
        document_ends.append(len(paragraph_ends) - 1)
    sentence_offsets = np.array(sentence_ends)
    tokens = Tokens(
        np.array(words, np.uint32),
        ~first_members(sentence_offsets),
        sentence_offsets,
        np.array(paragraph_ends),
        np.array(document_ends),
        np.array(spans).reshape(-1, 2),
    )
    return tokens, tuple(word_ids)


def encode_word_lists(documents: Iterable[Iterable[Iterable[str]]]) -> Encoded:
    word_ids: dict[str, int] = defaultdict(count().__next__)
    words, sentence_lengths, sentence_counts = array("I"), array("q"), array("q")
    for document in _as_list(documents):
        sentences = _as_list(document)
        for sentence in map(_as_list, sentences):
            if not all(isinstance(word, str) for word in sentence):
                raise InputError(
                    f"Document {len(sentence_counts)} holds a word that is not a string: "
                    "convert each with str()."
                )
            words.extend(word_ids[str(word)] for word in sentence)
            sentence_lengths.append(len(sentence))
        sentence_counts.append(len(sentences))
    tokens = Tokens.without_text(*map(np.array, (words, sentence_lengths, sentence_counts)))
    return tokens, tuple(word_ids)


def _as_list(level: Any) -> list[Any]:
    if isinstance(level, str | bytes) or not isinstance(level, Iterable):
        raise InputError(
            "from_tokens takes documents of sentences of words, such as "
            f"[[['cats', 'purr'], ['dogs', 'bark']]], but found {level!r:.40} in place of a list."
        )
    return list(level)


def translate(encoded: Encoded, vocabulary: Sequence[str]) -> Tokens:
    """The same tokens under another vocabulary, less the words that it lacks."""
    tokens, old_vocabulary = encoded
    positions = {word: position for position, word in enumerate(vocabulary)}
    return tokens.recode(np.array([positions.get(word, -1) for word in old_vocabulary], np.int32))


def drop_filtered(encoded: Encoded, preprocess: Preprocess) -> tuple[Encoded, str | None]:
    """Apply the word filters. Also names the setting that dropped the last word, if one did."""
    kept, emptied_by = list(encoded[1]), None
    for setting, drops in preprocess.word_filters().items():
        remaining = [word for word in kept if not drops(word)]
        if kept and not remaining:
            emptied_by = setting
        kept = remaining
    return (translate(encoded, kept), tuple(kept)), emptied_by


def frequent_words(encoded: Encoded, min_df: int) -> tuple[str, ...]:
    """The words found in at least `min_df` documents, sorted."""
    tokens, vocabulary = encoded
    frequency = np.zeros(len(vocabulary), np.int64)
    for start, end in pairwise(tokens.document_token_offsets):
        frequency[tokens.words[start:end]] += 1  # a repeated index adds once
    return tuple(sorted(vocabulary[word] for word in np.flatnonzero(frequency >= min_df)))
