"""Scoring documents, and finding their words' links, under a phrase model's tables."""

from typing import Any

import numpy as np

from ...means.estimate import Learned
from ...scoring.document import RUNS, Document, Posterior
from ...scoring.ordered.annealing import Annealer
from ...scoring.ordered.links import Links, linked_chances
from ...scoring.ordered.predictor import OrderedPredictor
from ...scoring.predictor import SWEEPS


class PhrasePredictor(OrderedPredictor):
    """A word's states are its topic when it stands alone, and then its topic when it is linked."""

    def __init__(
        self, chain: Learned, rows: np.ndarray, copies_topic: bool, seed: int, number: int
    ) -> None:
        OrderedPredictor.__init__(self, chain, rows, seed, number)
        assert chain.phrases is not None
        self._tables, self._copies_topic = chain.phrases, copies_topic
        self._base = chain.parameters.get("base_word", chain.topic_word)

    def posterior(self, document: Document, runs: int = RUNS, sweeps: int = SWEEPS) -> Posterior:
        """Its one mark is the chance of being linked, and not by backing off."""
        alone, linked = super().posterior(document, runs, sweeps)
        own, backed_off = linked_chances(document, self._tables, self._base)
        shares = np.divide(own, own + backed_off, out=np.zeros(own.shape), where=own > 0)
        return Posterior(alone + linked, (linked * shares).sum(1, keepdims=True))

    def _emissions(self, document: Document) -> np.ndarray:
        alone = super()._emissions(document)
        linked = np.add(*linked_chances(document, self._tables, self._base))
        return np.hstack([alone, np.broadcast_to(linked, alone.shape)])

    def _annealer_over(self, emissions: np.ndarray, document: Document) -> Any:
        return Annealer(self._links(emissions, document), self._rows, *emissions.shape)

    def _links(self, emissions: np.ndarray, document: Document) -> Links:
        by_link = emissions.reshape(len(emissions), 2, -1)
        return Links.of(by_link, document, self._tables, self._copies_topic)
