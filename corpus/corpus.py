"""The corpus."""

import hashlib
import json
import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from .checks import InputError, listing
from .display import card, counted
from .encoding import (
    as_texts,
    drop_filtered,
    encode_texts,
    encode_word_lists,
    frequent_words,
    translate,
)
from .preprocess import Preprocess
from .splits import Positions, Splitter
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
            f"<Corpus: {counted(len(self), 'document')}{f' ({empty:,} empty)' if empty else ''}, "
            f"{counted(self.num_sentences, 'sentence')}, {counted(self.num_tokens, 'token')}, "
            f"{counted(len(self.vocabulary), 'distinct word')}>"
        )

    def _repr_html_(self) -> str:
        head = self.take(range(min(len(self), 5)))
        own = {"tokens": np.diff(head.tokens.document_token_offsets).tolist()}
        if head.texts is not None:
            own["text"] = [shorten(text[:1000], 90, placeholder=" ...") for text in head.texts]
        counts = np.bincount(self.tokens.words, minlength=len(self.vocabulary))
        commonest = (self.vocabulary[word] for word in np.argsort(-counts, kind="stable")[:12])
        return card(
            repr(self).strip("<>"),
            f"Commonest words: {', '.join(commonest)}.",
            pd.concat([head.metadata, pd.DataFrame(own, head.metadata.index)], axis=1),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a sampler reads: the words, in sentences and documents."""
        digest = hashlib.blake2b(json.dumps(self.vocabulary).encode(), digest_size=16)
        for array in (self.tokens.words, *self.tokens.sentence_steps):
            digest.update(f"{len(array)}:".encode() + array.astype("<u4").tobytes())
        return digest.hexdigest()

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

    def split(
        self,
        test_fraction: float = 0.1,
        seed: int = 0,
        *,
        group: str | None = None,
        stratify: str | None = None,
        time: str | None = None,
    ) -> tuple["Corpus", "Corpus"]:
        """Hold out whole documents. Both parts keep this corpus's vocabulary.

        The choice is random, unless one of these names a column of the metadata:

        Args:
            group: Documents that share a value stay on one side.
            stratify: Each value has about the same share on both sides.
            time: The latest documents are held out.
        """
        train, test = self._splitter(seed, group, stratify, time).split(test_fraction)
        return self.take(train), self.take(test)

    def folds(
        self,
        count: int = 10,
        seed: int = 0,
        *,
        group: str | None = None,
        stratify: str | None = None,
        time: str | None = None,
    ) -> list[Positions]:
        """For each fold, the positions of its training and test documents, for `take`.

        The options are those of `split`. By time, the corpus is cut into `count + 1` periods, and
        each but the first is tested after training on all before it.
        """
        return self._splitter(seed, group, stratify, time).folds(count)

    def _splitter(
        self, seed: int, group: str | None, stratify: str | None, time: str | None
    ) -> Splitter:
        has_words = ~self.is_empty.to_numpy()
        return Splitter.of(
            self.metadata, has_words, seed, group=group, stratify=stratify, time=time
        )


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
