"""What a model's `declare` method is written from. docs/variants.md shows how."""

from .models.emissions import Source
from .models.parts import covariates, documents, prior, response, topics, words
from .models.transitions import Independent, KeepOrRedraw, Markov

__all__ = [
    "Independent",
    "KeepOrRedraw",
    "Markov",
    "Source",
    "covariates",
    "documents",
    "prior",
    "response",
    "topics",
    "words",
]
