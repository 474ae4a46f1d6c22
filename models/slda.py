"""Supervised LDA."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from ..common.checks import check_choice
from ..corpus.response import is_mostly_numbers
from .lda import LDA
from .response_model import LabelModel
from .transitions import Independent

if TYPE_CHECKING:
    import pandas as pd

    from .documents import Documents


@dataclass(frozen=True)
class SLDA(LDA, LabelModel):
    """A number or a class is regressed on the topics' shares (Blei and McAuliffe 2007).

    Attributes:
        label: The column of the metadata that holds the numbers or classes.
        kind: "number" or "class". By default a numeric column of over two values is a number.
        noise: The standard deviation of the standardised number around its regression. For
            classes, that of the probit's utilities, which is 1.
        spread: The standard deviation of the weights. A prior left as None is learned.
    """

    kind: str | None = field(default=None, kw_only=True)
    noise: float | None = field(default=None, kw_only=True)
    spread: float | None = field(default=None, kw_only=True)

    needs_order = False
    prior_names = ("alpha", "beta", "noise", "spread")  # type: ignore[assignment]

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
        is_number = (
            column.dtype != "category" and column.nunique() > 2 and is_mostly_numbers(column)
        )
        return self.kind or ("number" if is_number else "class")

    def _settled(self, num_classes: int) -> Self:
        if not num_classes:
            return replace(self, kind="number")
        return replace(self, kind="class", noise=self.noise or 1.0)
