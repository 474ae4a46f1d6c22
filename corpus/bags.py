"""Bags of words: a matrix of counts, a gensim corpus, or the lines of an LDA-C file."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from operator import index
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, Option
from .encoding import Encoded
from .limits import check_corpus_size, check_free_memory
from .tokens import Tokens, owners
from .words import without_surrogates

_BYTES_PER_TOKEN = 6


def encode_counts(counts: Any, vocabulary: Any) -> Encoded:
    """Each document as one sentence, with its words in the order of the vocabulary."""
    if vocabulary is None:
        if not isinstance(counts, pd.DataFrame):
            raise InputError("from_counts needs the vocabulary: the word of each column or id.")
        vocabulary = counts.columns
    words = _checked_words(vocabulary)
    matrix = _as_matrix(counts, len(words))
    if isinstance(counts, pd.DataFrame):
        misplaced = counts.columns[counts.columns.isin(words) & (counts.columns != list(words))]
        if len(misplaced):
            raise InputError(
                f"The columns {listing(misplaced, 3)} have other places in the vocabulary. "
                "Leave the vocabulary out, so that the columns' names are the words."
            )
    values = matrix.data
    if not (is_count := np.isfinite(values) & (values >= 0) & (values == np.round(values))).all():
        rows = np.unique(owners(matrix.indptr)[~is_count]).tolist()
        raise InputError(
            f"Counts must be whole numbers from 0, but the documents at positions {listing(rows)} "
            f"hold {listing(values[~is_count][:3].tolist())}. Give raw counts, not TF-IDF weights."
        )
    lengths = matrix.sum(1)
    check_corpus_size(len(lengths), len(words), lengths.sum(), lengths.max(initial=0))
    check_free_memory("These counts", _BYTES_PER_TOKEN * lengths.sum(), "Use fewer documents.")
    lengths = lengths.astype(np.int64)
    repeated = matrix.indices.astype(np.uint32).repeat(values.astype(np.int64))
    tokens = Tokens.without_text(repeated, lengths[lengths > 0], lengths > 0)
    return replace(tokens, adjacent=np.zeros(len(repeated), bool)), words


def _checked_words(vocabulary: Any) -> tuple[str, ...]:
    if isinstance(vocabulary, Mapping):
        # scikit-learn maps words to ids, and gensim ids to words.
        pairs = vocabulary.items()
        by_id = dict((b, a) if isinstance(a, str) else (a, b) for a, b in pairs)
        if set(by_id) != set(range(len(vocabulary))):
            raise InputError(f"The vocabulary's ids must run from 0 to {len(vocabulary) - 1:,}.")
        vocabulary = [by_id[id] for id in range(len(by_id))]
    if isinstance(vocabulary, str | set | frozenset) or not isinstance(vocabulary, Iterable):
        raise InputError(
            Option("vocabulary"),
            " must be a list of words in the order of their ids, or a gensim "
            f"Dictionary, not {vocabulary!r:.60}.",
        )
    words = list(vocabulary)
    if wrong := [word for word in words if not isinstance(word, str)]:
        raise InputError(f"The vocabulary must hold strings, not {listing(wrong, 3)}.")
    words = [without_surrogates(str(word)) for word in words]
    if repeated := [word for word, count in Counter(words).items() if count > 1]:
        raise InputError(f"The vocabulary repeats {listing(repeated)}. Add their counts together.")
    return tuple(words)


def _as_matrix(counts: Any, num_words: int) -> Any:
    from scipy import sparse

    is_table = sparse.issparse(counts) or isinstance(counts, np.ndarray | pd.DataFrame)
    if is_table and (counts.ndim != 2 or counts.shape[1] != num_words):
        hint = " Transpose it." if counts.shape[:1] == (num_words,) else ""
        raise InputError(
            f"counts must be documents by {num_words:,} words, the size of the vocabulary, but "
            f"its shape is {counts.shape}.{hint}"
        )
    try:
        if is_table and counts.shape[0] and np.iscomplexobj(counts):
            raise TypeError("complex counts")
        if sparse.issparse(counts):
            # SciPy's conversions trust the indices. Copying checks those of some formats.
            counts = counts.copy()
            if hasattr(counts, "check_format"):
                counts.check_format(full_check=True)
        matrix = (
            sparse.csr_array(counts, dtype=float) if is_table else _from_pairs(counts, num_words)
        )
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            "counts must be a sound SciPy matrix, NumPy array or DataFrame of numbers, or a gensim "
            "corpus: for each document, a list of (word id, count) pairs."
        ) from None
    return matrix.sorted_indices()


def _from_pairs(documents: Iterable[Iterable[tuple[int, float]]], num_words: int) -> Any:
    from scipy.sparse import csr_array

    ids, values, ends = array("q"), array("d"), array("q", [0])
    for document in documents:
        for id, count in document:
            if not 0 <= index(id) < num_words:
                raise InputError(
                    f"The document at position {len(ends) - 1} has the word id {id}, but the "
                    f"vocabulary's ids run from 0 to {num_words - 1:,}. Give the one that made it."
                )
            ids.append(id)
            values.append(count)
        ends.append(len(ids))
    return csr_array(tuple(map(np.asarray, (values, ids, ends))), (len(ends) - 1, num_words))
