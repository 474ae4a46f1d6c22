"""Reading new documents in the terms of an existing fit."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..common.errors import InputError
from .corpus import Corpus, check_order, given_spans
from .encoding import as_texts, translate
from .forms import Forms
from .preprocess import NO_CLEANING, Preprocess
from .scanning import scan_texts
from .tokens import Tokens
from .vocabulary import is_letter


class Aligned(NamedTuple):
    tokens: Tokens
    ids: tuple[Hashable, ...]
    num_unknown: int
    has_order: bool

    def without(self, is_left_out: np.ndarray) -> "Aligned":
        """These documents keep their rows, but lose their words."""
        return self._replace(tokens=self.tokens.emptied(is_left_out)) if is_left_out.any() else self

    def noted(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of these documents, with what was left out in its `attrs`."""
        empty = int(np.sum(np.diff(self.tokens.document_token_offsets) == 0))
        table.attrs = {"num_unknown": self.num_unknown, "num_empty": empty}
        return table


def align(
    documents: Corpus | Iterable[str | None],
    vocabulary: tuple[str, ...],
    preprocess: Preprocess | None,
    ordered_for: str | None = None,
) -> Aligned:
    """The documents' tokens under `vocabulary`, with unknown words dropped and counted.

    A corpus built apart is read again from its texts. Its own `min_df` would otherwise hide known
    words, and a document's result would depend on its neighbours.

    Args:
        ordered_for: The name of a model that needs the words' order and their units.
    """
    reading = preprocess and for_new_text(preprocess, ordered_for)
    if isinstance(documents, Corpus):
        check_order(documents, ordered_for)
        ids, texts, has_order = documents.ids, documents.texts, documents.has_order
        same_terms = (documents.vocabulary, documents.preprocess) == (vocabulary, preprocess)
        if texts is None and preprocess and not same_terms:
            _check_read_alike(documents, vocabulary, preprocess)
        words = documents.vocabulary
        if not same_terms:
            words = tuple(Forms.of(preprocess).known(words, vocabulary))
        if texts is None or reading is None or same_terms:
            encoded = documents.tokens, words
        else:
            encoded = scan_texts(texts, reading, given_spans(documents), vocabulary).kept()
            if documents.removed is not None:
                encoded = translate(encoded, words), words
    else:
        texts, has_order = as_texts(documents), True
        ids = tuple(documents.index if isinstance(documents, pd.Series) else range(len(texts)))
        encoded = scan_texts(
            texts, reading or least_preprocessing(vocabulary), None, vocabulary
        ).kept()
    tokens = translate(encoded, vocabulary)
    return Aligned(tokens, ids, len(encoded[0].words) - len(tokens.words), has_order)


def _check_read_alike(stored: Corpus, vocabulary: tuple[str, ...], preprocess: Preprocess) -> None:
    """A saved corpus has no texts to read again, so its tokens must be the ones that they give."""
    if (own := stored.preprocess) is None:
        return
    if own._rules() != preprocess._rules():
        raise InputError(
            "This saved corpus was preprocessed otherwise than the fit's, and holds no texts to "
            "read again. Give the texts, or save them under the fit's settings with min_df=1."
        )
    if own.drop_letters and any(map(is_letter, vocabulary)):
        raise InputError(
            "This saved corpus has dropped its lone letters, which the topics know. Give the "
            "texts, or save them with drop_letters=False."
        )
    if own.min_df != 1 and not set(stored.vocabulary).issuperset(vocabulary):
        raise InputError(
            f"This saved corpus has dropped its words in fewer than {own.min_df} documents, and "
            "the topics may know some of those. Give the texts, or save them with min_df=1."
        )


def for_new_text(preprocess: Preprocess, ordered_for: str | None) -> Preprocess:
    """A model that ignores order has no need of the spans that its training text was given."""
    is_spared = preprocess.unit == "spans" and ordered_for is None
    return replace(preprocess, unit="sentence") if is_spared else preprocess


def least_preprocessing(vocabulary: tuple[str, ...]) -> Preprocess:
    """For raw text given to a fit that was made from tokens or counts."""
    lowercase = all(word == word.lower() for word in vocabulary)
    settings = dict(NO_CLEANING)
    settings["keep_underscores"] = any("_" in word for word in vocabulary)
    return Preprocess(lowercase=lowercase, drop_numbers=False, stop_words=None, **settings)
