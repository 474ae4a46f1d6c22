"""The models that come with the library."""

from ..common.errors import InputError
from .base import Model
from .bigram_lda import BigramLDA
from .collocation import LDACollocation
from .disclda import DiscLDA
from .gdlda import GDLDA
from .hdp import HDP
from .hmmlda import HMMLDA
from .hmtm import HMTM
from .htmm import HTMM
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
from .two_level import SegmentModel, TwoLevelModel

ZOO: dict[str, type[Model]] = {
    model.__name__: model
    for family in (
        (SBTM, HTMM, LDA),
        (BigramLDA, LDACollocation, TNG, PDLDA, HMMLDA, HMTM),
        (LDSeg, NTSeg, PAM, GDLDA),
        (TOT, NTOT, SLDA, MedLDA, DiscLDA, NgramMedLDA),
        (HDP, NgramHDP, NNTM),
    )
    for model in family
}


def is_built_in(model: Model) -> bool:
    """By exact type, since a subclass may declare another model."""
    return type(model) in ZOO.values()


def has_marks(model: Model) -> bool:
    """Whether a token has a link or a class besides its topic, and so topics alone are no model."""
    return isinstance(model, PhraseModel | HMMLDA)


def has_structure(model: Model) -> bool:
    """Whether its mixtures come from a tree of urns, and not from one Dirichlet."""
    return isinstance(model, TwoLevelModel | GDLDA)


def has_own_matrices(model: Model) -> bool:
    """Whether each document has a matrix of transitions."""
    return "gamma" in model.prior_names and len(model._prior_shape("gamma")) > 0


def needs_own_kernels(model: Model) -> bool:
    """Whether generic code cannot fit or score its declaration."""
    return has_marks(model) or isinstance(model, SegmentModel | ResponseModel | NonparametricModel)


def no_variant_of(model: Model) -> InputError:
    return InputError(
        f"{type(model).__name__} builds on a model of phrases, syntax, segments, time, labels or "
        "no fixed number of topics, which a variant cannot do. Build on tz.Model, or on SBTM, "
        "HTMM, LDA, HMTM, PAM or GDLDA."
    )
