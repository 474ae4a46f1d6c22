"""The base of the families whose new documents are scored by annealing a chain of hidden states."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from ...models.base import Model
from ...models.priors import Priors
from ..gibbs.context import RunContext
from ..gibbs.group import ShardGroup
from ..gibbs.lda import LDASampler
from ..gibbs.marked import place_marks
from ..gibbs.state import Sampler
from ..means.estimate import Learned
from ..scoring.document import Document, DocumentPredictor, Posterior
from ..scoring.ordered.predictor import OrderedPredictor
from ..scoring.sampled_steps import WORD_COPIES
from ..warm_start import WarmStart
from .sampled import SampledFamily


class AnnealedFamily[M: Model](SampledFamily[M]):
    @abstractmethod
    def annealer(self, chain: Learned, seed: int, number: int = 0) -> OrderedPredictor: ...

    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> DocumentPredictor:
        return self.annealer(chain, seed, number)

    def posterior(
        self, chain: Learned, documents: list[Document], seed: int, thrift: int
    ) -> Iterator[Posterior]:
        annealer = self.annealer(chain, seed)
        return (annealer.posterior(each, WORD_COPIES // thrift) for each in documents)

    def prediction_cells(self) -> int:
        return 9


class MarkedFamily[M: Model](AnnealedFamily[M]):
    """Each token has a mark besides its topic: a link to the word before, or a class."""

    whole_corpus_work = "counts pairs of words or classes"

    def warm_sampler(self, own: Sampler, priors: Priors) -> tuple[Sampler, Priors]:
        return LDASampler(own.text), priors

    def complete_start(
        self,
        context: RunContext,
        group: ShardGroup,
        priors: Priors,
        rng: np.random.Generator,
        init: WarmStart | None,
    ) -> Priors:
        group.read(place_marks, group.keys(rng))
        return priors
