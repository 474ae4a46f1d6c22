"""New documents under further sources. Each token counts as a word of its own, whose probability in
a topic takes in the other sources. The plain model's estimators then apply unchanged.
"""

from typing import NamedTuple

import numpy as np

from ....models.sourced import BACKGROUND
from ...compiled.draws import new_key
from ...gibbs.sources import Rates
from ...gibbs.text import earlier_copies
from ...means.estimate import Learned
from ...scoring.document import RUNS, Document
from ...scoring.predictor import SWEEPS, Predictor
from ...scoring.urn import Urn


class Routes(NamedTuple):
    """For each token of a document, the probability of its word by way of each source."""

    topics: np.ndarray  # (tokens, topics)
    background: np.ndarray  # the same
    repeat: np.ndarray  # (tokens, 1)

    @classmethod
    def of(cls, chain: Learned, words: np.ndarray) -> "Routes":
        rates, length = Rates.of(chain.parameters), len(words)
        fresh = 1 - rates.of_repeat(length)[:, None]
        topics = fresh * (1 - rates.background) * chain.topic_word.T[words]
        background = np.zeros(topics.shape)
        if BACKGROUND in chain.parameters:
            background += fresh * rates.background * chain.parameters[BACKGROUND][words, None]
        copies = earlier_copies(words, np.array([0, length]), chain.topic_word.shape[1])
        return cls(topics, background, fresh * (rates.per_copy(length) * copies)[:, None])

    @property
    def total(self) -> np.ndarray:
        """(tokens, topics)"""
        return self.topics + self.background + self.repeat

    def given(self, by_token: np.ndarray) -> "Routes":
        """The posterior of each route, from that of each token's topic."""
        weights = by_token / self.total
        repeat = weights.sum(1, keepdims=True) * self.repeat
        return Routes(weights * self.topics, weights * self.background, repeat)


def as_plain(chain: Learned, document: Document) -> tuple[Learned, Document]:
    own_words = np.arange(len(document.words), dtype=np.uint32)
    table = Routes.of(chain, document.words).total.T
    return Learned(table, chain.parameters), document._replace(words=own_words)


class SourcedPredictor(NamedTuple):
    urn: Urn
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
        raise NotImplementedError

    def _plain(self, document: Document) -> tuple[Predictor, Document]:
        chain, renamed = as_plain(self.chain, document)
        seed = int(new_key(document.stream(self.seed, self.number)))  # the new names say nothing
        return Predictor(self.urn, self.unit, chain.topic_word, seed), renamed
