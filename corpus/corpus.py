"""The corpus."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .checks import InputError, check_seed, listing
from .encoding import (
    as_texts,
    drop_filtered,
    encode_texts,
    encode_word_lists,
    frequent_words,
    translate,
)
from .preprocess import Preprocess
from .tokens import Tokens

# With fewer tokens than this, a text of one sentence is no sign of missing punctuation.
_LONG_SENTENCE = 40


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Documents of sentences of words. Build one with `from_texts` or `from_tokens`.

    Attributes:
        ids: One for each document, in order. A document with no token left keeps its row.
        vocabulary: The words, sorted.
        metadata: A row for each document, indexed by id.
        texts: The source texts, or None for a corpus made from tokens.
        preprocess: The settings that made the tokens, or None for a corpus made from tokens.
    """

    tokens: Tokens
    vocabulary: tuple[str, ...]
    ids: tuple[Hashable, ...]
    metadata: pd.DataFrame
    texts: tuple[str, ...] | None = None
    preprocess: Preprocess | None = None

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str | None],
        ids: Iterable[Hashable] | None = None,
        metadata: Any = None,
        preprocess: Preprocess | None = None,
    ) -> "Corpus":
        """Split raw texts into sentences and words. `ids` and `metadata` match by position."""
        sources = as_texts(texts)
        row_ids, table = label_rows(len(sources), ids, metadata)
        if preprocess is None:
            preprocess = Preprocess()
        if not isinstance(preprocess, Preprocess):
            raise InputError(f"preprocess must be a tz.Preprocess(...), not {preprocess!r}.")
        encoded, emptied_by = drop_filtered(encode_texts(sources, preprocess), preprocess)
        if emptied_by:
            raise InputError(
                f"No word is left: {emptied_by} removed the last. Change that setting."
            )
        if not encoded[1]:
            raise InputError("The corpus is empty: every text is blank. Check the text's source.")
        with_words = np.count_nonzero(np.diff(encoded[0].document_token_offsets))
        min_df = preprocess.min_df or min(5, 1 + int(with_words) // 20)
        vocabulary = frequent_words(encoded, min_df)
        if not vocabulary:
            raise InputError(
                f"No word is left: none occurs in min_df={min_df} of the {len(sources):,} "
                "documents. Lower min_df."
            )
        if preprocess.unit == "sentence":
            _warn_if_unpunctuated(encoded[0])
        preprocess = replace(preprocess, min_df=min_df)
        return cls(translate(encoded, vocabulary), vocabulary, row_ids, table, sources, preprocess)

    @classmethod
    def from_tokens(
        cls,
        docs: Iterable[Iterable[Iterable[str]]],
        ids: Iterable[Hashable] | None = None,
        metadata: Any = None,
    ) -> "Corpus":
        """Take documents of sentences of words as given, with no preprocessing."""
        encoded = encode_word_lists(docs)
        row_ids, table = label_rows(len(encoded[0].document_offsets) - 1, ids, metadata)
        if not encoded[1]:
            raise InputError("The corpus is empty: no document holds a word.")
        vocabulary = tuple(sorted(encoded[1]))
        return cls(translate(encoded, vocabulary), vocabulary, row_ids, table)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        empty = int(self.is_empty.sum())
        return (
            f"<Corpus: {len(self):,} documents{f' ({empty:,} empty)' if empty else ''}, "
            f"{self.num_sentences:,} sentences, {self.num_tokens:,} tokens, "
            f"{len(self.vocabulary):,} distinct words>"
        )

    @property
    def num_sentences(self) -> int:
        """The number of sentences, counting those with no token left."""
        return len(self.tokens.spans)

    @property
    def num_tokens(self) -> int:
        return len(self.tokens.words)

    @property
    def is_empty(self) -> pd.Series:
        """For each id, whether no token is left of the document."""
        lengths = np.diff(self.tokens.document_token_offsets)
        return pd.Series(lengths == 0, id_index(self.ids), name="is_empty")

    def take(self, positions: Sequence[int] | np.ndarray) -> "Corpus":
        """The documents at these positions, with the whole corpus's vocabulary."""
        try:
            rows = np.arange(len(self))[np.asarray(positions)].ravel()
        except IndexError:
            raise InputError(
                f"positions must be one or more whole numbers below {len(self):,}."
            ) from None
        ids, metadata = label_rows(
            len(rows), [self.ids[row] for row in rows], self.metadata.iloc[rows]
        )
        texts = None if self.texts is None else tuple(self.texts[row] for row in rows)
        return replace(self, tokens=self.tokens.take(rows), ids=ids, metadata=metadata, texts=texts)

    def split(self, test_fraction: float = 0.1, seed: int = 0) -> tuple["Corpus", "Corpus"]:
        """Hold out whole documents at random. Both parts keep this corpus's vocabulary."""
        check_seed(seed)
        if not isinstance(test_fraction, Real) or not 0 < test_fraction < 1:
            raise InputError(f"test_fraction must lie between 0 and 1, not {test_fraction!r}.")
        is_empty = self.is_empty.to_numpy()
        filled = np.flatnonzero(~is_empty)
        if len(filled) < 2:
            raise InputError("Splitting needs at least two documents with words. Add documents.")
        order = np.random.default_rng(seed).permutation(len(self))
        # One document with words goes to each end, so that neither part is left without any.
        first, last = order[~is_empty[order]][[0, -1]]
        order = np.concatenate([[first], order[(order != first) & (order != last)], [last]])
        size = min(max(round(test_fraction * len(self)), 1), len(self) - 1)
        return self.take(np.sort(order[size:])), self.take(np.sort(order[:size]))


def id_index(ids: Sequence[Hashable]) -> pd.Index:
    return pd.Index(list(ids), name="id", tupleize_cols=False)


def label_rows(
    size: int, ids: Iterable[Hashable] | None, metadata: Any
) -> tuple[tuple[Hashable, ...], pd.DataFrame]:
    """Checked ids, and the metadata indexed by them."""
    if size == 0:
        raise InputError("The corpus is empty: it has no documents.")
    if isinstance(ids, str):
        raise InputError("ids must be a list with an id for each document, not one string.")
    index = id_index(range(size) if ids is None else list(ids))
    table = pd.DataFrame(index=index) if metadata is None else pd.DataFrame(metadata)
    for name, length in (("ids", len(index)), ("metadata rows", len(table))):
        if length != size:
            raise InputError(f"There are {size:,} documents but {length:,} {name}: give one each.")
    if index.has_duplicates:
        repeated = listing(index[index.duplicated()].unique().tolist())
        raise InputError(f"Each document needs its own id, but these repeat: {repeated}.")
    is_labelled = ids is not None and not isinstance(table.index, pd.RangeIndex)
    if is_labelled and not table.index.equals(index) and set(table.index) == set(index):
        raise InputError(
            "metadata is indexed by the ids, but in another order, and rows match by position. "
            "Pass metadata.loc[ids], or metadata.reset_index(drop=True) to keep its order."
        )
    return tuple(index.tolist()), table.set_axis(index)


def check_corpus(corpus: Any) -> None:
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"Expected a Corpus but got a {type(corpus).__name__}: "
            "make one with tz.Corpus.from_texts or tz.read_corpus."
        )
    if corpus.num_tokens == 0:
        raise InputError("The corpus is empty: none of its documents holds a word.")


def _warn_if_unpunctuated(tokens: Tokens) -> None:
    lengths = np.diff(tokens.document_token_offsets)
    one_each = np.diff(tokens.document_sentence_offsets).max() == 1
    if one_each and np.median(lengths[lengths > 0]) >= _LONG_SENTENCE:
        warnings.warn(
            "Each document is one sentence, so SBTM and HTMM have no chain to follow. "
            "If the text has a sentence on each line, set unit='line'.",
            stacklevel=3,
        )
