"""From texts or word lists to token arrays and a vocabulary."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.errors import InputError
from .limits import MOST_DOCUMENT_TOKENS, MOST_TOKENS, check_corpus_size
from .preprocess import Preprocess
from .tokens import Tokens, first_members
from .units import unit_finder
from .words import Span, WordReader, without_surrogates

Encoded = tuple[Tokens, tuple[str, ...]]


class Scan(NamedTuple):
    """Every token of some texts, before any is dropped."""

    tokens: Tokens  # as positions in the two lists below
    words: Sequence[str]  # what each distinct token reads as; several may read alike
    dropped_by: Sequence[str | None]
    left_out: int  # tokens that lie outside the spans that the user chose

    def kept(self) -> Encoded:
        """Without the tokens that a filter drops."""
        word_ids: dict[str, int] = defaultdict(count().__next__)
        pairs = zip(self.words, self.dropped_by, strict=True)
        new_ids = np.fromiter((-1 if why else word_ids[word] for word, why in pairs), np.int32)
        return self.tokens.recode(new_ids), tuple(word_ids)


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


def scan_texts(
    texts: Sequence[str], preprocess: Preprocess, given: Sequence[list[Span]] | None = None
) -> Scan:
    """Reads one unit at a time, and keeps only its tokens' numbers. `given` are the units."""
    reader = WordReader(preprocess)
    units = map(unit_finder(preprocess), texts) if given is None else ([each] for each in given)
    may_leave_out = given is not None or preprocess.sentence_splitter is not None
    token_ids: dict[str, int] = defaultdict(count().__next__)
    words, spans, left_out = array("I"), array("q"), 0
    sentence_ends, paragraph_ends, document_ends = (array("q", [0]) for _ in range(3))
    for text, paragraphs in zip(texts, units, strict=True):
        first_word, first_span = len(words), len(spans)
        for paragraph in paragraphs:
            for start, end in paragraph:
                words.fromlist([token_ids[token] for token in reader.tokens(text[start:end])])
                spans.fromlist([start, end])
                sentence_ends.append(len(words))
            paragraph_ends.append(len(sentence_ends) - 1)
        document_ends.append(len(paragraph_ends) - 1)
        if may_leave_out:
            edges = [0, *spans[first_span:], len(text)]
            gaps = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
            left_out += sum(len(reader.tokens(gap)) for gap in gaps if gap.strip())
        if len(words) > MOST_TOKENS or len(words) - first_word > MOST_DOCUMENT_TOKENS:
            check_corpus_size(tokens=len(words), longest=len(words) - first_word)
    sentence_offsets = np.asarray(sentence_ends)
    tokens = Tokens(
        np.asarray(words),
        ~first_members(sentence_offsets),
        sentence_offsets,
        np.asarray(paragraph_ends),
        np.asarray(document_ends),
        np.asarray(spans).reshape(-1, 2),
    )
    spellings, reasons = [], []
    for word, dropped_by in map(reader.read, token_ids):
        spellings.append(word)
        reasons.append(dropped_by)
    return Scan(tokens, spellings, reasons, left_out)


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
    positions = {word: position for position, word in enumerate(vocabulary)}
    return tokens.recode(np.array([positions.get(word, -1) for word in old_vocabulary], np.int32))


def document_frequencies(encoded: Encoded) -> np.ndarray:
    tokens, vocabulary = encoded
    frequency = np.zeros(len(vocabulary), np.int64)
    for start, end in pairwise(tokens.document_token_offsets):
        frequency[tokens.words[start:end]] += 1  # a repeated index adds once
    return frequency


def frequent_words(encoded: Encoded, min_df: int) -> tuple[str, ...]:
    """The words found in at least `min_df` documents, sorted."""
    frequent = np.flatnonzero(document_frequencies(encoded) >= min_df)
    return tuple(sorted(encoded[1][word] for word in frequent))
