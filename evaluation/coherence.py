"""How well a topic's top words go together, and how far the topics differ."""

from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.tables import highest
from ..analysis.words import exclusivities
from ..common.checks import check_choice, check_integer
from ..common.errors import InputError
from ..common.names import with_names
from ..corpus.alignment import align
from ..corpus.corpus import Corpus, check_corpus
from ..corpus.tokens import Tokens, offsets_of, owners
from ..inference.results.baseline import BaselineFit
from ..inference.results.fit import Fit, check_any_fit
from .stability import is_minor

_DIVERSITY_WORDS, _EXCLUSIVE_WORDS = 25, 10
_EPSILON, _CELLS_PER_PART = 1e-12, 2**24


def coherence(
    fit: Fit | BaselineFit,
    corpus: Corpus,
    measure: str = "npmi",
    *,
    n: int = 10,
    window: int | str | None = "usual",
) -> pd.Series:
    """How well each topic's `n` likeliest words go together in a corpus. Higher is better.

    - "npmi" is the mean over their pairs of the normalised pointwise mutual information, from -1 to
      1. A pair that never shares a window scores -1.
    - "c_v" gives each word its vector of NPMI with all the words, and is the mean cosine of those
      with their sum (Röder, Both and Hinneburg 2015).
    - "umass" is the mean log probability of a word, given a likelier one (Mimno and others 2011).

    The last two add 1e-12 to a pair's probability, as gensim does. `attrs["missing"]` lists the
    words that the corpus lacks, which are in no pair. The minor topics of HDP and its kin get NaN.

    Args:
        fit: The result of `tz.fit`.
        corpus: The documents in which to count words that occur together.
        measure: "npmi", "c_v" or "umass".
        n: How many of each topic's likeliest words to take.
        window: The tokens in each sliding window, or None for whole documents. It is usually 10
            for NPMI, 110 for c_v, and None for UMass.

    Returns:
        A Series with a value for each topic.

    Notes:
        NPMI is `log(p(a,b) / (p(a) p(b))) / -log p(a,b)`. A probability is the share of sliding
        windows that hold the word, or both. Windows run over the tokens that preprocessing kept,
        within a document, and a shorter document is one window.

    Example:
        >>> tz.coherence(fit, corpus).mean(), tz.coherence(fit, corpus, "c_v").mean()
    """
    check_any_fit(fit)
    check_corpus(corpus)
    check_choice("measure", measure, _MEASURES)
    check_integer("n", n, least=2)
    size: Any = _MEASURES[measure][1] if window == "usual" else window
    if size is not None:
        check_integer("window", size, least=2)
        if not corpus.has_order:
            raise InputError(
                "A sliding window needs word order, but this corpus holds only counts of words. "
                "Give window=None, to count whole documents."
            )
    tokens = align(corpus, fit.vocabulary, fit.preprocess).tokens
    scores, missing = coherences(tokens, highest(fit._topic_word, n), size, measure)
    result = pd.Series(np.where(is_minor(fit), np.nan, scores), fit._topics(), name=measure)
    result.attrs["missing"] = [fit.vocabulary[word] for word in missing]
    return with_names(result, fit._given_names)


def coherences(
    tokens: Tokens, top: np.ndarray, window: int | None, measure: str = "npmi"
) -> tuple[np.ndarray, np.ndarray]:
    """The score of each row of words, and the words that the text lacks."""
    words, columns = np.unique(top, return_inverse=True)
    together = _shared_windows(tokens, words, window or len(tokens.words) + 1)
    rows = columns.reshape(top.shape)
    scores = [_MEASURES[measure][0](together[row][:, row].toarray()) for row in rows]
    return np.array(scores), words[together.diagonal() == 0]


# Each measure takes the shares of the windows that hold each pair of one topic's words.


def _npmi(both: np.ndarray) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        by_pair = np.log(both / np.outer(both.diagonal(), both.diagonal())) / -np.log(both)
    by_pair = np.select([both == 0, both == 1], [-1.0, 1.0], by_pair)
    return by_pair[np.triu_indices(len(both), min(1, len(both) - 1))].mean()


def _c_v(both: np.ndarray) -> float:
    apart = np.outer(both.diagonal(), both.diagonal())
    with np.errstate(divide="ignore", invalid="ignore"):
        vectors = np.log((both + _EPSILON) / apart) / -np.log(both + _EPSILON)
    vectors = np.select([apart == 0, both == 1], [0.0, 1.0], vectors)
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(whole := vectors.sum(0))
    return np.mean(vectors @ whole / lengths.clip(1e-300))


def _umass(both: np.ndarray) -> float:
    likelier, other = np.triu_indices(len(both), min(1, len(both) - 1))
    given = np.where(both.diagonal() > 0, both.diagonal(), 1)[likelier]
    return np.log((both[likelier, other] + _EPSILON) / given).mean()


_MEASURES = {"npmi": (_npmi, 10), "c_v": (_c_v, 110), "umass": (_umass, None)}  # and its window


def usual_coherence(fit: Fit | BaselineFit, corpus: Corpus) -> pd.Series:
    """Over whole documents, if the corpus has no order."""
    return coherence(fit, corpus) if corpus.has_order else coherence(fit, corpus, window=None)


def diversity(fit: Fit) -> float:
    """The share of the topics' top 25 words that are distinct."""
    words = fit.top_words(_DIVERSITY_WORDS).to_numpy()[~is_minor(fit)].ravel()
    return len(set(words)) / len(words) if len(words) else np.nan


def exclusivity(fit: Fit) -> float:
    """Of a top word's probability summed over the topics, its own topic's share, on average."""
    top = highest(fit._topic_word, _EXCLUSIVE_WORDS)
    return float(np.take_along_axis(exclusivities(fit), top, 1).mean())


def _shared_windows(tokens: Tokens, words: np.ndarray, window: int) -> Any:
    """For each pair of words, the share of windows that hold both. A short document is one."""
    offsets, lengths = tokens.document_token_offsets, np.diff(tokens.document_token_offsets)
    stride = _CELLS_PER_PART // max(min(window, lengths.max(initial=0) - window), 1)
    cuts = np.unique(
        [0, *offsets.searchsorted(np.arange(0, offsets[-1], stride + 1)), len(lengths)]
    )
    parts = (_count_windows(tokens.part(*each), words, window) for each in pairwise(cuts))
    total = np.where(lengths > 0, np.maximum(lengths - window + 1, 1), 0).sum()
    shared = reduce(add, parts).tocsr()
    shared.data /= max(total, 1)
    return shared


def _count_windows(tokens: Tokens, words: np.ndarray, window: int) -> Any:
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
    return holds.T @ holds
