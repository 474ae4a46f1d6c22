"""How well the sentences before it in a segment predict each sentence.

A word repeats one of the segment's, or is fresh. A fresh word comes from the segment's mixture of
topics, which follows the words so far, or else from a background.
"""

from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ...corpus.languages import has_stemmer, stemmer
from ...corpus.preprocess import Preprocess
from ...corpus.tokens import offsets_of
from ...inference.compiled.jit import kernel
from ...inference.compiled.special import log_of, times
from ...inference.compiled.vectors import LANES, in_lanes, lane_zeros, load, store, total, zeros
from .passage import Passage

if TYPE_CHECKING:
    from ...inference.results.fit import Fit

FRESH = 1000.0  # the weight of a fresh word, where each earlier token has 1
FROM_TOPICS, FROM_CORPUS, FROM_DOCUMENT = 0.8, 0.1, 0.1
UNKNOWN_USES = 2.0  # that an unknown word is taken to have had in training
_LEAST_WEIGHT = 1e-12  # of a topic, so that single precision keeps them all


class Predictions:
    def __init__(self, fit: "Fit", preprocess: Preprocess) -> None:
        self._fit, self._language, self.unit = fit, None, fit.model.unit
        if fit.preprocess and not preprocess.stem and has_stemmer(preprocess.language):
            self._language = preprocess.language
        self._columns = _columns_by_stem(fit.vocabulary, self._language)

    def stems(self, passage: Passage) -> tuple[list[str], np.ndarray]:
        """The distinct ones, and each token's."""
        places: dict[str, int] = {}
        stems = map(stemmer(self._language), passage.words) if self._language else passage.words
        by_word = np.array([places.setdefault(stem, len(places)) for stem in stems], np.int64)
        return list(places), by_word[passage.tokens.words]

    def log_likelihoods(self, passage: Passage, memory: int) -> np.ndarray:
        """(sentences, memory + 1) given so many before it, as the mean over the fit's chains."""
        from scipy.sparse import csr_array

        fit, (stems, words) = self._fit, self.stems(passage)
        found = [self._columns.get(stem, []) for stem in stems]
        columns, sizes = np.fromiter(chain(*found), int), np.array(list(map(len, found)), int)
        cells = np.ones(len(columns)), np.arange(len(columns)), offsets_of(sizes)
        merge = csr_array(cells, (len(stems), len(columns)))
        unknown = (sizes == 0) * UNKNOWN_USES / fit.word_counts.sum()
        background = FROM_CORPUS * (
            merge @ fit.word_counts[columns] / fit.word_counts.sum() + unknown
        )
        background += FROM_DOCUMENT * np.bincount(words) / len(words)
        offsets = passage.tokens.sentence_offsets
        logs, seen = np.zeros((len(offsets) - 1, memory + 1)), np.zeros(len(stems))
        for each in fit._scored:
            fresh = fit._family.fresh_words(each.learned, columns)
            by_topic = in_lanes(merge @ fresh.T + unknown[:, None])
            tokens = _sizes(fit, each) + _LEAST_WEIGHT
            shares = in_lanes(np.maximum(tokens / tokens.sum(), _LEAST_WEIGHT))
            scratch = seen, lane_zeros(shares.shape)
            _predict(words, offsets, by_topic, background, shares, scratch, logs)
        return logs / len(fit._scored)


def _sizes(fit: "Fit", chain: Any) -> np.ndarray:
    return fit._model_shares if chain is fit.estimate else chain.document_tokens.sum(0)


@lru_cache(2)
def _columns_by_stem(vocabulary: tuple[str, ...], language: str | None) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, stem in enumerate(map(stemmer(language), vocabulary) if language else vocabulary):
        columns.setdefault(stem, []).append(column)
    return columns


@kernel
def _predict(
    words: np.ndarray,
    offsets: np.ndarray,
    by_topic: np.ndarray,
    background: np.ndarray,
    shares: np.ndarray,
    scratch: tuple,
    logs: np.ndarray,
) -> None:
    """Adds to `logs`. The mixture starts as one token's worth of `shares`."""
    (seen, mixture), count = scratch, len(logs)
    for first in range(count):
        end, size = min(first + logs.shape[1], count), 1.0
        for block in range(0, len(shares), LANES):
            store(mixture, block, load(shares, block))
        for sentence in range(first, end):
            chance = 0.0, 1.0
            for token in range(offsets[sentence], offsets[sentence + 1]):
                word, totals = np.uint64(words[token]), zeros()
                for block in range(0, len(shares), LANES):
                    totals = totals + load(mixture, block) * load(by_topic, (word, block))
                per_token, topical = FRESH * FROM_TOPICS / size, total(totals)
                weight = seen[word] + per_token * topical + FRESH * background[word]
                chance = times(chance, weight / (FRESH + token - offsets[first]))
                # Each topic gains the probability that it gave this token.
                rate = np.float32(per_token / weight)
                for block in range(0, len(shares), LANES):
                    own = load(mixture, block)
                    store(mixture, block, own + own * (load(by_topic, (word, block)) * rate))
                size += rate * topical
                seen[word] += 1
            logs[sentence, sentence - first] += log_of(chance)
        for token in range(offsets[first], offsets[end]):
            seen[np.uint64(words[token])] = 0
