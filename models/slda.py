"""Supervised LDA."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from ..common.checks import check_choice, listing
from ..common.errors import InputError, Option
from ..corpus.numerals import as_floats, looks_numeric
from . import priors
from .lda import WordMixture
from .response_model import LabelModel
from .transitions import Independent

if TYPE_CHECKING:
    import pandas as pd

    from .documents import Documents


@dataclass(frozen=True)
class SLDA(WordMixture, LabelModel):
    """A number or a class is regressed on the topics' shares (Blei and McAuliffe 2007).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words. A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.
        label: The column of the metadata that holds the numbers or classes.
        blend_words: Let single words have a say in a predicted class, as far as that helps on
            documents that are set aside. False predicts from the topics alone, as published.
        kind: "number" or "class". By default a numeric column of over two values is a number.
            A few whole numbers, such as 0 to 3, could be either, so they need this setting.
        noise: The standard deviation of the standardised number around its regression. For
            classes, that of the probit's utilities, which is 1.
        spread: The standard deviation of the weights. A prior left as None is learned.

    Notes:
        With `z` the shares of a document's tokens in the topics, its standardised number is
        `Normal(weights @ z, noise)`, and each weight is `Normal(0, spread)`. The shares add up to
        1, so they need no intercept. For classes, each has such a utility with `noise=1`, and the
        largest wins: a multinomial probit, where the paper has a softmax. A numeric column of more
        than two values is taken as a number, so for numbered classes give `kind="class"`.
        `fit.model.kind` says which it was.

    Example:
        >>> tz.fit(tz.SLDA(10, label="sotu_type"), corpus).topic_weights()
    """

    kind: str | None = field(default=None, kw_only=True)
    noise: float | None = priors.NOISE.field(kw_only=True)
    spread: float | None = priors.SPREAD.field(kw_only=True)

    needs_order = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind is not None:
            check_choice("kind", self.kind, ("number", "class"))

    def declare(self, data: "Documents") -> None:
        from . import parts, response_parts

        topic_word, drawn = parts.topics(self, data), response_parts.drawn_topics(self, data)
        parts.words(self, response_parts.by_token(data), Independent(drawn), topic_word)
        response_parts.regression(self, data, drawn)

    def _kind_of(self, column: "pd.Series") -> str:
        if self.kind is not None:
            return self.kind
        if column.dtype == "category" or not looks_numeric(column):
            return "class"
        distinct = np.unique(as_floats(column))
        if column.nunique() <= 2:
            return "class"
        if len(distinct) < column.nunique() or _may_be_codes(distinct, len(column)):
            raise InputError(
                f"The values of column {column.name!r}, such as "
                f"{listing(column.unique().tolist(), 4)}, may be classes or amounts. Say which, "
                "with ",
                Option("kind", "class"),
                " or ",
                Option("kind", "number"),
                ".",
            )
        return "number"

    def _settled(self, num_classes: int) -> Self:
        if not num_classes:
            return replace(self, kind="number")
        return replace(self, kind="class", noise=self.noise or 1.0)


def _may_be_codes(distinct: np.ndarray, num_documents: int) -> bool:
    """Whether these are a few whole numbers, or a count from 0 or 1, and each is used often."""
    is_count = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    is_few = len(distinct) <= min(50 if is_count else 10, num_documents / 2)
    return bool(is_few and (distinct % 1 == 0).all())
