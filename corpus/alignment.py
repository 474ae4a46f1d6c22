"""Reading new documents in the terms of an existing fit."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import pandas as pd

from .corpus import Corpus
from .encoding import as_texts, drop_filtered, encode_texts, translate
from .preprocess import Preprocess
from .tokens import Tokens


class Aligned(NamedTuple):
    tokens: Tokens
    ids: tuple[Hashable, ...]
    num_unknown: int


def align(
    documents: Corpus | Iterable[str | None],
    vocabulary: tuple[str, ...],
    preprocess: Preprocess | None,
) -> Aligned:
    """The documents' tokens under `vocabulary`, with unknown words dropped and counted.

    A corpus built apart is read again from its texts. Its own `min_df` would otherwise hide known
    words, and a document's result would depend on its neighbours.
    """
    if isinstance(documents, Corpus):
        ids, texts = documents.ids, documents.texts
        same_terms = (documents.vocabulary, documents.preprocess) == (vocabulary, preprocess)
        if texts is None or preprocess is None or same_terms:
            encoded = documents.tokens, documents.vocabulary
        else:
            encoded, _ = drop_filtered(encode_texts(texts, preprocess), preprocess)
    else:
        texts = as_texts(documents)
        ids = tuple(documents.index if isinstance(documents, pd.Series) else range(len(texts)))
        preprocess = preprocess or least_preprocessing(vocabulary)
        encoded, _ = drop_filtered(encode_texts(texts, preprocess), preprocess)
    tokens = translate(encoded, vocabulary)
    return Aligned(tokens, ids, len(encoded[0].words) - len(tokens.words))


def least_preprocessing(vocabulary: tuple[str, ...]) -> Preprocess:
    """For raw text given to a fit that was made from tokens."""
    lowercase = all(word == word.lower() for word in vocabulary)
    return Preprocess(lowercase=lowercase, drop_numbers=False, stop_words=None)
