"""The models that come with the library."""

from ..common.errors import InputError
from .base import Model
from .bigram_lda import BigramLDA
from .collocation import LDACollocation
from .ctm import CTM
from .disclda import DiscLDA
from .gdlda import GDLDA
from .hdp import HDP
from .hmmlda import HMMLDA
from .hmtm import HMTM
from .htmm import HTMM
from .labeled_lda import LabeledLDA
from .lda import LDA
from .ldseg import LDSeg
from .medlda import MedLDA
from .ngram_hdp import NgramHDP
from .ngram_medlda import NgramMedLDA
from .nntm import NNTM
from .nonparametric import NonparametricModel
from .ntot import NTOT
from .ntseg import NTSeg
from .pam import PAM
from .pdlda import PDLDA
from .phrase_model import PhraseModel
from .response_model import ResponseModel
from .sbtm import SBTM
from .slda import SLDA
from .tng import TNG
from .tot import TOT
from .two_level import SegmentModel

ZOO: dict[str, type[Model]] = {
    model.__name__: model
    for family in (
        (SBTM, HTMM, LDA),
        (BigramLDA, LDACollocation, TNG, PDLDA, HMMLDA, HMTM),
        (LDSeg, NTSeg, PAM, GDLDA, CTM),
        (TOT, NTOT, SLDA, MedLDA, DiscLDA, NgramMedLDA, LabeledLDA),
        (HDP, NgramHDP, NNTM),
    )
    for model in family
}


def is_built_in(model: Model) -> bool:
    """By exact type, since a subclass may declare another model."""
    return type(model) in ZOO.values()


def check_can_vary(model: Model) -> None:
    """Generic code can neither fit nor score the declarations of these models."""
    closed = PhraseModel, HMMLDA, SegmentModel, ResponseModel, LabeledLDA, NonparametricModel
    if isinstance(model, closed):
        raise InputError(
            f"{type(model).__name__} builds on a model of phrases, syntax, segments, time, labels "
            "or no fixed number of topics, which a variant cannot do. Build on tz.Model, or on "
            "SBTM, HTMM, LDA, CTM, HMTM, PAM or GDLDA."
        )
