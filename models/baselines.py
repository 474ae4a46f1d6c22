"""The classic baselines. They have no generative story, so they are no `Model`."""

from dataclasses import dataclass

from ..common.checks import check_choice
from .base import Baseline

WEIGHTINGS = ("tfidf", "log-entropy", "count")


@dataclass(frozen=True, repr=False)
class LSA(Baseline):
    """A truncated SVD of the weighted documents-by-words matrix (Deerwester and others 1990).

    Attributes:
        num_topics: The dimensions to keep.
        weighting: "tfidf", as scikit-learn's default; "log-entropy"; or "count" for none.

    Example:
        >>> tz.fit(tz.LSA(10), corpus).top_words(10)
    """

    weighting: str = "tfidf"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("weighting", self.weighting, WEIGHTINGS)


@dataclass(frozen=True, repr=False)
class PLSA(Baseline):
    """Mixtures of topics with no priors, fitted by EM that stops early (Hofmann 1999).

    Attributes:
        num_topics: The number of topics.

    Example:
        >>> tz.fit(tz.PLSA(10), corpus).top_words(10)
    """
