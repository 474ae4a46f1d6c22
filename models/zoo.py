"""The models that come with the library."""

from .base import Model
from .htmm import HTMM
from .lda import LDA
from .sbtm import SBTM

ZOO: dict[str, type[Model]] = {model.__name__: model for model in (SBTM, HTMM, LDA)}


def is_built_in(model: Model) -> bool:
    """By exact type, since a subclass may declare another model."""
    return type(model) in ZOO.values()
