"""What the models that explain a column of the metadata have in common."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import check_positive
from ..common.errors import InputError
from ..corpus.labels import labels_of
from ..corpus.response import Response
from .base import Model
from .priors import checked_prior

if TYPE_CHECKING:
    import pandas as pd

    from ..corpus.corpus import Corpus

_WEIGHT_SCALE, _MOST_WEIGHT = 0.7, 0.1


@dataclass(frozen=True)
class ResponseModel(Model):
    """Each document has a response: a time, a class or a number."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self._column, str):
            raise InputError(
                f"{self._option} takes the name of a column of corpus.metadata, "
                f"not {self._column!r:.40}. Give the values to the corpus, as its metadata."
            )

    @property
    def _option(self) -> str:
        return "time" if isinstance(self, TimeModel) else "label"

    @property
    def _column(self) -> str:
        return getattr(self, self._option)

    @abstractmethod
    def _kind_of(self, column: "pd.Series") -> str: ...

    def _settled(self, num_classes: int) -> Self:
        """With the settings that depend on the data filled in. A number has no classes."""
        return self


@dataclass(frozen=True)
class TimeModel(ResponseModel):
    """Each word also emits its document's time, from its topic's Beta distribution."""

    time: str = field(default="time", kw_only=True)
    weight: float | None = field(default=None, kw_only=True)
    psi: ArrayLike | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weight is not None:
            _check_moderate(self, "weight")
        if self.psi is not None:
            object.__setattr__(self, "psi", checked_prior("psi", self.psi, (self.num_topics, 2)))

    def _kind_of(self, column: "pd.Series") -> str:
        return "time"

    def _settled(self, num_classes: int) -> Self:
        """With no corpus to choose by, as in a simulation, the story is the published one."""
        return replace(self, weight=self.weight or 1.0)


@dataclass(frozen=True)
class LabelModel(ResponseModel):
    label: str = field(default="label", kw_only=True)
    blend_words: bool = field(default=True, kw_only=True)

    def _kind_of(self, column: "pd.Series") -> str:
        return "class"


@dataclass(frozen=True)
class HingeModel(LabelModel):
    """Each class has a classifier of the topics' shares, with standard normal weights."""

    margin: float = field(default=4.0, kw_only=True)
    cost: float = field(default=16.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_moderate(self, "margin", "cost")


def response_of(model: Model, corpus: "Corpus") -> Response | None:
    if not isinstance(model, ResponseModel):
        return None
    column = labels_of(corpus.metadata, model._option, model._column)
    return Response.of(model._kind_of(column), column, ~corpus.is_empty.to_numpy())


def settled(model: Model, response: Response | None, corpus: "Corpus | None" = None) -> Model:
    if response is None or not isinstance(model, ResponseModel):
        return model
    if isinstance(model, TimeModel) and model.weight is None and corpus is not None:
        model = replace(model, weight=usual_weight(np.diff(corpus.tokens.document_token_offsets)))
    return model._settled(len(response.classes))


def usual_weight(lengths: np.ndarray) -> float:
    """Below where topics turn into eras, which is sooner the more tokens repeat each time.

    benchmarks/time_weights.py shows the turn. The length is that of the average token's document.
    """
    length = np.average(lengths, weights=lengths)
    return float(f"{min(_WEIGHT_SCALE / np.sqrt(length), _MOST_WEIGHT):.2g}")


def _check_moderate(model: Any, *names: str) -> None:
    for name in names:
        check_positive(name, value := getattr(model, name))
        if not 1e-9 <= value <= 1e6:
            raise InputError(f"{name} must lie between 1e-09 and 1e+06, not {value!r}.")
        object.__setattr__(model, name, float(value))
