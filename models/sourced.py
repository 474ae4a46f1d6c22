"""The two further sources of words that LDA, HTMM and SBTM may have."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.errors import InputError, Option
from .base import Model
from .priors import BetaPrior, GammaPrior, Prior, UniformPrior, by_topic

SOURCES = TOPIC, BACKGROUND, REPEAT = "topic", "background", "repeat"
# On little text, the likeliest topics beside other sources would be flat, and say nothing.
_CAPPED_BETA = UniformPrior(0.15)
_STRENGTH = 0.02
_BELOW_ONE = 0.999999  # some words must be left to the topics


def _switch() -> Any:
    return field(default=False, kw_only=True, metadata={"is_source": True})


def _prior_of(source: str, prior: Prior, default: float | None = None) -> Any:
    return prior.field(default=default, kw_only=True, needs=source)


@dataclass(frozen=True)
class SourcedModel(Model):
    """With `i` tokens before it in its document, `c[w]` of them the word `w`, and topic `z`:

        p(w) = r * c[w] / i + (1 - r) * (b[z] * background[w] + (1 - b[z]) * topic_word[z, w])

    Here `b` is `background_rate`, and `r` is `repeat_rate * i / (i + repeat_delay)`.
    """

    background: bool = _switch()
    repeats: bool = _switch()
    background_rate: ArrayLike | None = _prior_of(
        "background", Prior(BetaPrior(1.0, 1.0), 0.5, by_topic, largest=_BELOW_ONE)
    )
    # Learned from little text, it grows until the background takes the topics' rarer words.
    background_beta: float | None = _prior_of("background", Prior(GammaPrior(1.0, 1.0), 0.1), 0.1)
    background_strength: float = field(default=_STRENGTH, kw_only=True, metadata={"is_ours": True})
    repeat_rate: float | None = _prior_of(
        "repeats", Prior(BetaPrior(1.0, 1.0), 0.3, largest=_BELOW_ONE)
    )
    repeat_delay: float | None = _prior_of("repeats", Prior(GammaPrior(1.0, 0.02), 30.0))

    @cached_property
    def _switched_on(self) -> frozenset[str]:
        """A variant may have a field of its own under one of these names."""
        ours = (n for n, each in self.__dataclass_fields__.items() if "is_source" in each.metadata)
        settings = {name: getattr(self, name) for name in ours}
        for name, value in settings.items():
            if not isinstance(value, bool | np.bool_):
                raise InputError(Option(name), f" must be True or False, not {value!r:.60}.")
            object.__setattr__(self, name, bool(value))
        return frozenset(name for name in settings if settings[name])

    def _prior(self, name: str) -> Prior:
        prior, is_capped = super()._prior(name), name == "beta" and self._switched_on
        return replace(prior, hyperprior=_CAPPED_BETA) if is_capped else prior

    def _check_settings(self) -> None:
        super()._check_settings()
        if "is_ours" in self.__dataclass_fields__["background_strength"].metadata:
            self._check_strength()
        if "repeats" in self._switched_on:  # a sorted bag would make them look certain
            object.__setattr__(self, "needs_order", True)

    def _check_strength(self) -> None:
        if not isinstance(strength := self.background_strength, Real) or not 0 <= strength <= 1:
            raise InputError(
                Option("background_strength"), f" must be from 0 to 1, not {strength!r:.60}."
            )
        if strength != _STRENGTH and BACKGROUND not in self._switched_on:
            needs = Option(BACKGROUND, True)
            raise InputError(Option("background_strength"), " has no use without ", needs, ".")
