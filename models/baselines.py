"""The classic baselines. They have no generative story, so they are no `Model`."""

from dataclasses import dataclass

from ..corpus.checks import check_choice, check_integer
from .base import MOST_TOPICS, written_out

WEIGHTINGS = ("tfidf", "log-entropy", "count")


@dataclass(frozen=True, repr=False)
class Baseline:
    num_topics: int

    def __post_init__(self) -> None:
        check_integer("The number of topics", self.num_topics, most=MOST_TOPICS)
        object.__setattr__(self, "num_topics", int(self.num_topics))

    def __repr__(self) -> str:
        return written_out(self)


@dataclass(frozen=True, repr=False)
class LSA(Baseline):
    """A truncated SVD of the weighted documents-by-words matrix (Deerwester and others 1990).

    Attributes:
        num_topics: The dimensions to keep.
        weighting: "tfidf", as scikit-learn's default; "log-entropy"; or "count" for none.
    """

    weighting: str = "tfidf"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("weighting", self.weighting, WEIGHTINGS)


@dataclass(frozen=True, repr=False)
class PLSA(Baseline):
    """Mixtures of topics with no priors, fitted by EM that stops early (Hofmann 1999)."""


BASELINES: dict[str, type[Baseline]] = {"LSA": LSA, "PLSA": PLSA}
