"""Each model's collapsed sampler."""

from ...common.errors import InputError
from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.zoo import is_built_in
from .hmmlda import HMMLDASampler
from .hmtm import HMTMSampler
from .htmm import HTMMSampler
from .lda import LDASampler
from .nonparametric.sampler import HDPSampler, NgramHDPSampler, NNTMSampler
from .phrases.collocation import CollocationSampler
from .phrases.pdlda import PDLDASampler
from .phrases.tng import TNGSampler
from .responses.disclda import DiscLDASampler
from .responses.medlda import MedLDASampler, NgramMedLDASampler
from .responses.slda import SLDASampler
from .responses.times import NTOTSampler, TOTSampler
from .sbtm import SBTMSampler
from .state import Sampler
from .structure.gdlda import GDLDASampler
from .structure.ldseg import LDSegSampler
from .structure.ntseg import NTSegSampler
from .structure.pam import PAMSampler

SAMPLERS: dict[str, type[Sampler]] = {
    "LDA": LDASampler,
    "HTMM": HTMMSampler,
    "SBTM": SBTMSampler,
    "BigramLDA": TNGSampler,
    "LDACollocation": CollocationSampler,
    "TNG": TNGSampler,
    "PDLDA": PDLDASampler,
    "HMMLDA": HMMLDASampler,
    "HMTM": HMTMSampler,
    "LDSeg": LDSegSampler,
    "NTSeg": NTSegSampler,
    "PAM": PAMSampler,
    "GDLDA": GDLDASampler,
    "TOT": TOTSampler,
    "NTOT": NTOTSampler,
    "SLDA": SLDASampler,
    "MedLDA": MedLDASampler,
    "DiscLDA": DiscLDASampler,
    "NgramMedLDA": NgramMedLDASampler,
    "HDP": HDPSampler,
    "NgramHDP": NgramHDPSampler,
    "NNTM": NNTMSampler,
}


def sampler_class(model: Model) -> type[Sampler]:
    if not is_built_in(model):
        raise InputError(
            f"{type(model).__name__} has no Gibbs sampler. Use method='svi' or method='nuts'."
        )
    return SAMPLERS[type(model).__name__]


def sampler_for(model: Model, tokens: Tokens, num_words: int) -> Sampler:
    return sampler_class(model).of(model, tokens, num_words)
