"""The base of the families whose new documents draw their topics from urns."""

from collections.abc import Callable, Iterator

import numpy as np

from ....corpus.tokens import Tokens
from ....models.base import Model
from ....models.priors import Priors
from ...means.estimate import ChainEstimate, Learned
from ...scoring.document import Document, DocumentPredictor
from ...scoring.predictor import Predictor
from ...scoring.replicas import paths_from_urn, words_for
from ...scoring.urn import Urn
from ..sampled import SampledFamily


class UrnFamily[M: Model](SampledFamily[M]):
    """Given what the documents share, a new one's topics are the draws of an `Urn`."""

    def urn(self, parameters: Priors) -> Urn:
        return Urn.of_mixture(parameters["alpha"])

    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> DocumentPredictor:
        return self._urn_predictor(chain, seed, number)

    def replicas(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        paths = self.topic_paths(estimate, tokens, rng)
        return words_for(paths, estimate.topic_word, tokens.steps(self.model.unit), rng)

    def topic_paths(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Endless draws of each step's topic, from the prior."""
        offsets, found = tokens.step_offsets(self.model.unit), estimate.parameters
        scales = None if tokens.inputs is None else self.model._scales(tokens.inputs, found)
        return paths_from_urn(self.urn(found), offsets, rng, scales)

    def own_priors(self, parameters: Priors, document: Document) -> Priors:
        """As they stand for one document, given what it brings."""
        return parameters

    def urns_of(self, parameters: Priors) -> Urn | Callable[[Document], Urn]:
        return self.urn(parameters)

    def _urn_predictor(self, chain: Learned, seed: int, number: int = 0) -> Predictor:
        return Predictor(
            self.urns_of(chain.parameters), self.model.unit, chain.topic_word, seed, number
        )
