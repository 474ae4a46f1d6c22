"""Covariates that scale each document's prior over topics (Mimno and McCallum 2008)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..corpus.formula import parsed
from .base import Model
from .priors import Priors

SLOPES = "slopes"  # (columns, topics), of the centred and scaled columns. Each is standard normal.
LARGEST_LOG_SCALE = 10.0  # either way, so that the kernels' single precision holds


@dataclass(frozen=True)
class PrevalenceModel(Model):
    """Each concentration of topic k in document d is multiplied by exp(x[d] @ slopes[:, k])."""

    prevalence: str | None = field(default=None, kw_only=True, metadata={"is_ours": True})

    @property
    def _formula(self) -> str | None:
        """A variant may have a field of its own under this name."""
        is_ours = "is_ours" in self.__dataclass_fields__["prevalence"].metadata
        return self.prevalence if is_ours else None

    def _check_settings(self) -> None:
        super()._check_settings()
        if self._formula is not None:
            parsed(self._formula)

    def _scales(self, inputs: np.ndarray, priors: Priors) -> np.ndarray | None:
        """None while a chain starts, before it has slopes."""
        return np.exp(log_scales(inputs, priors[SLOPES])) if SLOPES in priors else None


def log_scales(covariates: Any, slopes: Any) -> Any:
    return (covariates @ slopes).clip(-LARGEST_LOG_SCALE, LARGEST_LOG_SCALE)
