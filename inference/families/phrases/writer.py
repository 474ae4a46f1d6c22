"""New words from a fitted phrase model, whose tables are too large for its declaration."""

import numpy as np

from ....common.sums import running_totals
from ....models.phrase_model import PhraseModel
from ...compiled.draws import uniform
from ...compiled.jit import inlined, kernel
from ...means.estimate import ChainEstimate


class PhraseWriter:
    def __init__(self, model: PhraseModel, estimate: ChainEstimate) -> None:
        assert estimate.phrases is not None
        cells, weights, backoff, self._link = estimate.phrases[:4]
        (num_words, rows), self._copies_topic = backoff.shape, model.copies_topic
        pairs, row = np.divmod(cells, rows)
        before, after = np.divmod(pairs, num_words)
        contexts = before * rows + row
        order = np.argsort(contexts, kind="stable")
        offsets = contexts[order].searchsorted(np.arange(backoff.size + 1))
        self._bigrams = (
            offsets,
            running_totals(weights[order]),
            after[order],
        )
        base = estimate.parameters.get("base_word", estimate.topic_word)
        self._unigrams = estimate.topic_word.cumsum(1), base.cumsum(1)

    def words(self, topics: np.ndarray, follows: np.ndarray, key: np.uint64) -> np.ndarray:
        """`topics` has a draw for each word. They are exchangeable, so some may go unused."""
        words, tables = np.empty(len(topics), np.int64), (self._link, self._unigrams, self._bigrams)
        _write(topics, follows, self._copies_topic, *tables, words, key)
        return words


@inlined
def _position(cumulative: np.ndarray, mass: float) -> int:
    return min(int(np.searchsorted(cumulative, mass, side="right")), len(cumulative) - 1)


@kernel
def _write(
    topics: np.ndarray,
    follows: np.ndarray,
    copies_topic: bool,
    link: np.ndarray,
    unigrams: tuple,
    bigrams: tuple,
    words: np.ndarray,
    key: np.uint64,
) -> None:
    (alone, base), (offsets, cumulative, after), topic, word = unigrams, bigrams, 0, 0
    for token in range(len(words)):
        is_linked = follows[token] and uniform(key, 3 * token) < link[word, topic % link.shape[1]]
        topic = topic if is_linked and copies_topic else topics[token]
        context = word * len(base) + topic % len(base)
        first, end = offsets[context], offsets[context + 1]
        mass = cumulative[first] + uniform(key, 3 * token + 1)
        if is_linked and mass < cumulative[end]:
            word = after[first + _position(cumulative[first + 1 : end + 1], mass)]
        else:
            row = base[topic % len(base)] if is_linked else alone[topic]
            word = _position(row, uniform(key, 3 * token + 2))
        words[token] = word
