"""New documents under further sources.

Each token counts as a word of its own, whose probability in a topic takes in the other sources. The
plain model's estimators then apply unchanged.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....models.sourced import BACKGROUND
from ...compiled.draws import new_key
from ...gibbs.sources import History, Rates
from ...means.estimate import Learned
from ...scoring.document import RUNS, Document
from ...scoring.predictor import SWEEPS, Predictor
from ...scoring.urn import Urn

_PATHS = 25  # from each run


def by_source(chain: Learned, history: History, topics: np.ndarray) -> np.ndarray:
    """(sources, ..., tokens) the probability of each token's word by way of each source.

    `topics` has one for each token, or else a column of topics that all tokens take in turn.
    """
    rates, words, before = Rates.of(chain.parameters), history.words, history.positions()
    fresh = 1 - rates.of_repeat(history.longest)[before]
    rate = np.broadcast_to(rates.background, len(chain.topic_word))[topics]
    background = chain.parameters[BACKGROUND][words] if BACKGROUND in chain.parameters else 0.0
    repeat = rates.per_copy(history.longest)[before] * history.copies
    weights = (1 - rate) * chain.topic_word[topics, words], rate * background, repeat
    return fresh * np.array(np.broadcast_arrays(*weights))


def source_shares(chain: Learned, history: History, topics: np.ndarray) -> np.ndarray:
    """The same, as the probability of each source given the word and the topic."""
    weights = by_source(chain, history, topics)
    return weights / np.maximum(weights.sum(0), np.finfo(float).tiny)


def every_topic(chain: Learned) -> np.ndarray:
    return np.arange(len(chain.topic_word))[:, None]


def history_of(chain: Learned, document: Document) -> History:
    return History.of(document.words, document.step_offsets[[0, -1]], chain.topic_word.shape[1])


def as_plain(chain: Learned, document: Document) -> tuple[Learned, Document]:
    table = by_source(chain, history_of(chain, document), every_topic(chain)).sum(0)
    own_words = np.arange(len(document.words), dtype=np.uint32)
    return Learned(table, chain.parameters), document._replace(words=own_words)


class SourcedPredictor(NamedTuple):
    urn: Urn | Callable[[Document], Urn]
    unit: str
    chain: Learned
    seed: int
    number: int

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        if not len(document.words):
            return np.zeros(RUNS)
        plain, renamed = self._plain(document)
        return plain.log_likelihoods(renamed, estimator, effort)

    def topic_tokens(self, document: Document, sweeps: int = SWEEPS) -> np.ndarray:
        size = len(self.chain.topic_word)
        if not len(document.words):
            return np.zeros(size)
        (plain, renamed), history = self._plain(document), history_of(self.chain, document)
        shares, tokens = source_shares(self.chain, history, every_topic(self.chain)), np.zeros(size)
        paths = plain.paths(renamed, RUNS, _PATHS)
        lengths, places = np.diff(document.step_offsets), np.arange(len(document.words))
        for path in paths:
            topics = path.repeat(lengths)
            own, repeated = shares[0][topics, places], shares[2][topics, places]
            tokens += np.bincount(path, history.credit(own, repeated, document.step_offsets), size)
        return tokens / len(paths)

    def _plain(self, document: Document) -> tuple[Predictor, Document]:
        chain, renamed = as_plain(self.chain, document)
        seed = int(new_key(document.stream(self.seed, self.number)))  # the new names say nothing
        return Predictor(self.urn, self.unit, chain.topic_word, seed), renamed
