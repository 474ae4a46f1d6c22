"""The models that come with the library."""

from ..corpus.checks import InputError
from .base import Model
from .bigram_lda import BigramLDA
from .collocation import LDACollocation
from .hmmlda import HMMLDA
from .hmtm import HMTM
from .htmm import HTMM
from .lda import LDA
from .pdlda import PDLDA
from .phrase_model import PhraseModel
from .sbtm import SBTM
from .tng import TNG

ZOO: dict[str, type[Model]] = {
    model.__name__: model
    for model in (SBTM, HTMM, LDA, BigramLDA, LDACollocation, TNG, PDLDA, HMMLDA, HMTM)
}


def is_built_in(model: Model) -> bool:
    """By exact type, since a subclass may declare another model."""
    return type(model) in ZOO.values()


def has_marks(model: Model) -> bool:
    """Whether a token has a link or a class besides its topic, and so topics alone are no model."""
    return isinstance(model, PhraseModel | HMMLDA)


def no_variant_of(model: Model) -> InputError:
    return InputError(
        f"{type(model).__name__} builds on a model of phrases or syntax, which a variant cannot "
        "do. Build on tz.Model, or on SBTM, HTMM, LDA or HMTM."
    )
