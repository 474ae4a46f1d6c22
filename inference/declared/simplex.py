"""Dirichlet sites in log space, where small concentrations lose nothing to rounding.

A Dirichlet draw is the softmax of the logs of independent Gamma draws. NumPyro's own stick-breaking
clips a stick near 1, which happens to a sixth of the draws at concentration 0.05 even in float64.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
from jax import Array
from jax.scipy.special import gammaln
from numpyro.distributions import Distribution, constraints
from numpyro.infer.reparam import Reparam

from ...models.parts import base_distribution, is_simplex

LOGITS = "_logits"


class LogGamma(Distribution):
    """The log of a Gamma(concentration, 1) variable."""

    arg_constraints = {"concentration": constraints.positive}  # noqa: RUF012
    support = constraints.real

    def __init__(self, concentration: Array) -> None:
        self.concentration = concentration
        super().__init__(batch_shape=jnp.shape(concentration))

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        return jax.random.loggamma(key, self.concentration, self.shape(sample_shape))

    def log_prob(self, value: Array) -> Array:
        return self.concentration * value - jnp.exp(value) - gammaln(self.concentration)


class _SoftmaxReparam(Reparam):
    def __call__(self, name: str, fn: Distribution, obs: Any) -> tuple[None, Array]:
        logits = (
            LogGamma(base_distribution(fn).concentration).expand(fn.shape()).to_event(fn.event_dim)
        )
        return None, jax.nn.softmax(numpyro.sample(name + LOGITS, logits))


def in_log_space(declare: Callable[..., Any]) -> Callable[..., Any]:
    """The same model, with each latent Dirichlet site `x` a function of a new site `x_logits`."""

    def choose(site: dict[str, Any]) -> Reparam | None:
        return _SoftmaxReparam() if is_simplex(site) else None

    return numpyro.handlers.reparam(declare, config=choose)
