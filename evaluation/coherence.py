"""How well a topic's top words go together, and how far the topics differ."""

from typing import Any

import numpy as np
import pandas as pd

from ..analysis.tables import highest
from ..common.checks import check_integer
from ..common.errors import InputError
from ..corpus.alignment import align
from ..corpus.corpus import Corpus, check_corpus
from ..corpus.tokens import Tokens, offsets_of, owners
from ..inference.results.baseline import BaselineFit
from ..inference.results.fit import Fit, check_any_fit
from .stability import is_minor

_DIVERSITY_WORDS, _EXCLUSIVE_WORDS = 25, 10


def coherence(
    fit: Fit | BaselineFit, corpus: Corpus, *, n: int = 10, window: int | None = 10
) -> pd.Series:
    """Each topic's mean NPMI over the pairs of its `n` likeliest words, from -1 to 1.

    A pair that never shares a window scores -1, the limit of NPMI. So does a word that the corpus
    lacks; `attrs["missing"]` lists those. The minor topics of HDP and its kin get NaN.

    Args:
        fit: The result of `tz.fit`.
        corpus: The documents in which to count words that occur together.
        n: How many of each topic's likeliest words to take.
        window: The tokens in each sliding window, or None for whole documents.

    Returns:
        A Series with a value for each topic.

    Example:
        >>> tz.coherence(fit, corpus).mean()
    """
    check_any_fit(fit)
    check_corpus(corpus)
    check_integer("n", n, least=2)
    if window is not None:
        check_integer("window", window, least=2)
        if not corpus.has_order:
            raise InputError(
                "A sliding window needs word order, but this corpus holds only counts of words. "
                "Give window=None, to count whole documents."
            )
    tokens = align(corpus, fit.vocabulary, fit.preprocess).tokens
    top = pd.Index(fit.vocabulary).get_indexer(fit.top_words(n).to_numpy().ravel())
    scores, missing = npmi(tokens, top.reshape(fit.num_topics, -1), window)
    result = pd.Series(np.where(is_minor(fit), np.nan, scores), fit._topics(), name="npmi")
    result.attrs["missing"] = [fit.vocabulary[word] for word in missing]
    return result


def npmi(tokens: Tokens, top: np.ndarray, window: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The score of each row of words, and the words that the text lacks."""
    words, columns = np.unique(top, return_inverse=True)
    together = _shared_windows(tokens, words, window or len(tokens.words) + 1)
    pairs = np.triu_indices(top.shape[1], min(1, top.shape[1] - 1))
    first, second = (columns.reshape(top.shape)[:, each].ravel() for each in pairs)
    alone, both = together.diagonal(), together[first, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        by_pair = np.log(both / (alone[first] * alone[second])) / -np.log(both)
    by_pair = np.select([both == 0, both == 1], [-1.0, 1.0], by_pair)
    return by_pair.reshape(len(top), -1).mean(1), words[alone == 0]


def usual_coherence(fit: Fit | BaselineFit, corpus: Corpus) -> pd.Series:
    """Over whole documents, if the corpus has no order."""
    return coherence(fit, corpus) if corpus.has_order else coherence(fit, corpus, window=None)


def diversity(fit: Fit) -> float:
    """The share of the topics' top 25 words that are distinct."""
    words = fit.top_words(_DIVERSITY_WORDS).to_numpy()[~is_minor(fit)].ravel()
    return len(set(words)) / len(words)


def exclusivity(fit: Fit) -> float:
    """Of a top word's probability summed over the topics, its own topic's share, on average."""
    topic_word = fit.estimate.topic_word
    shares = topic_word / np.maximum(topic_word.sum(0), np.finfo(float).tiny)
    return float(np.take_along_axis(shares, highest(topic_word, _EXCLUSIVE_WORDS), 1).mean())


def _shared_windows(tokens: Tokens, words: np.ndarray, window: int) -> Any:
    """For each pair of words, the share of windows that hold both. A short document is one."""
    from scipy.sparse import csr_array

    offsets = tokens.document_token_offsets
    lengths = np.diff(offsets)
    window_offsets = offsets_of(np.where(lengths > 0, np.maximum(lengths - window + 1, 1), 0))
    found = np.flatnonzero(np.isin(tokens.words, words))
    documents = owners(offsets)[found]
    place = found - offsets[documents] + window_offsets[documents]
    first = np.maximum(place - window + 1, window_offsets[documents])
    ends = offsets_of(np.minimum(place + 1, window_offsets[documents + 1]) - first)
    hit = owners(ends)
    cells = (
        first[hit] + np.arange(len(hit)) - ends[hit],
        words.searchsorted(tokens.words[found])[hit],
    )
    total = max(window_offsets[-1], 1)
    holds = csr_array((np.ones(len(hit), bool), cells), (total, len(words))).astype(float)
    shared = (holds.T @ holds).tocsr().sorted_indices()
    shared.data /= total
    return shared
