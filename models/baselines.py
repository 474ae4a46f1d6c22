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

    Notes:
        It is SciPy's truncated SVD of the weighted documents-by-words matrix `X`, which is not
        centred. Asking for more dimensions than the matrix's rank is an error.

        - `"tfidf"`, the default: `c (1 + log((1 + D) / (1 + documents with the word)))`, with each
          row then scaled to length 1, as in scikit-learn.
        - `"log-entropy"`: `log(1 + c) (1 - H / log D)`, where `H` is the entropy of the word's uses
          over the documents.
        - `"count"`: `c`.

        `topic_word` has the right singular vectors, each with its largest entry positive, and
        `top_words` the words at that end. `document_topic` has coordinates, which are zeros for a
        document with no known word.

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

    Notes:
        A random tenth of the training tokens is held out. EM runs on the rest, until the last ten
        steps have raised the held-out tokens' mean log probability by under `tolerance` a step. For
        that score, each prediction is mixed with the corpus's word frequencies, at the best of 20
        weights. Unmixed, it would stop short documents at the first step. It then runs again on all
        the tokens, from the same start, for the number of steps that scored best. It takes the
        settings of `tz.EM`, with `steps=1000` by default, and with several `chains` keeps the best
        start. It warns if `steps` ran out first, or if the gain over the first step is under 1%.
        The steps are not tempered.

        `transform` finds the shares of highest likelihood under the fitted topics, by 200 steps of
        EM.

    Example:
        >>> tz.fit(tz.PLSA(10), corpus).top_words(10)
    """
