"""HMM-LDA, whose words take syntax classes in a Markov chain, and HMTM, whose take topics."""

from collections.abc import Mapping

import numpy as np

from ....common.errors import InputWarning, Option, warn
from ....corpus.corpus import Corpus
from ....corpus.response import Response
from ....models.hmmlda import HMMLDA
from ....models.hmtm import HMTM
from ...arrays import ArraySpec, distributions
from ...family import register
from ...means.estimate import Learned
from ...scoring.document import DocumentPredictor
from ...scoring.ordered.predictor import OrderedPredictor
from ...scoring.urn import Urn
from ..annealed import AnnealedFamily, MarkedFamily
from ..core.family import MarkovFamily
from .fit import SyntaxFit
from .hmmlda import HMMLDASampler
from .hmtm import HMTMSampler
from .predictor import SyntaxPredictor, WordChainPredictor


@register(HMMLDA)
class HMMLDAFamily(MarkedFamily[HMMLDA]):
    sampler, fit_class = HMMLDASampler, SyntaxFit
    wants_stop_words, other_sources = True, "to syntax"
    unpooled_because = "each has syntax classes of its own"

    def prepared(self, corpus: Corpus) -> tuple[HMMLDA, None]:
        if corpus.preprocess and corpus.preprocess.stop_words:
            warn(
                InputWarning(
                    "HMMLDA learns syntax from stop words, but this corpus has dropped them. To "
                    "keep them, read the texts with ",
                    Option("stop_words", None),
                    ".",
                )
            )
        return self.model, None

    @property
    def state_arrays(self) -> Mapping[str, ArraySpec]:
        """Each token's class. Class 0 draws its word from a topic."""
        return {"marks": ArraySpec(np.uint8, ("step",), most=self.model.num_classes)}

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        size = self.model.num_classes
        return {
            "class_word": distributions(size, "word"),
            "class_transitions": distributions(size + 2, size + 1),
            "class_shares": distributions(size + 1),
        }

    @property
    def num_marks(self) -> int:
        return self.model.num_classes

    def annealer(self, chain: Learned, seed: int, number: int = 0) -> OrderedPredictor:
        return SyntaxPredictor(chain, Urn.of_mixture(chain.parameters["alpha"]).rows, seed, number)


@register(HMTM)
class HMTMFamily(AnnealedFamily[HMTM], MarkovFamily[HMTM]):
    sampler = HMTMSampler

    def annealer(self, chain: Learned, seed: int, number: int = 0) -> OrderedPredictor:
        return WordChainPredictor(chain, self.urn(chain.parameters).rows, seed, number)

    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> DocumentPredictor:
        if estimator == "prior":
            return self._urn_predictor(chain, seed, number)
        return self.annealer(chain, seed, number)
