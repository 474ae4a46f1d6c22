"""Running a declaration at given values of its sites, in compiled code that threads can share."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax import Array
from jax.scipy.special import gammaln
from numpyro import handlers
from numpyro.distributions import Beta, Dirichlet, biject_to
from numpyro.primitives import Messenger

from ....models.base import Model
from ....models.declaring import declaring, double_precision
from ....models.documents import Documents
from ....models.parts import LEAST_CONCENTRATION, WORDS, base_distribution, is_latent, is_local

Values = dict[str, Any]  # by site
Trace = dict[str, Any]


def compiled(*static: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`jax.jit`, giving NumPy arrays. Only the tracing takes its turn at NumPyro's handlers."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def traced(*arguments: Any) -> Any:
            with declaring(), numpyro.validation_enabled(False):
                return function(*arguments)

        jitted = jax.jit(traced, static_argnums=static)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            with double_precision(True):
                return jax.tree.map(np.asarray, jitted(*arguments))

        return call

    return decorate


def concentration_of(distribution: Any) -> Array | None:
    """Of a Dirichlet, or of a Beta as a Dirichlet over two outcomes. None for any other."""
    if type(base := base_distribution(distribution)) is Beta:
        pair = jnp.broadcast_arrays(base.concentration1, base.concentration0)
        return jnp.stack(pair, -1) + LEAST_CONCENTRATION
    return base.concentration + LEAST_CONCENTRATION if type(base) is Dirichlet else None


def is_beta(distribution: Any) -> bool:
    return type(base_distribution(distribution)) is Beta


def free_shape(distribution: Any) -> tuple[int, ...]:
    """A simplex's coordinates are its logarithms, plus any constant, so none of them underflows."""
    if concentration_of(distribution) is None:
        return tuple(biject_to(distribution.support).inverse_shape(distribution.shape()))
    return (*distribution.shape(), *[2] * is_beta(distribution))


def summed(term: Array, by_document: bool) -> Array:
    return term.reshape(len(term), -1).sum(1) if by_document else term.sum()


def any_value(site: dict[str, Any]) -> Array | None:
    if not is_latent(site):
        return None
    transform = biject_to(site["fn"].support)
    if concentration_of(site["fn"]) is None or is_beta(site["fn"]):
        return transform(jnp.zeros(transform.inverse_shape(site["fn"].shape())))
    return jnp.full(site["fn"].shape(), 1 / site["fn"].shape()[-1])


def trace_at(model: Model, values: Values, data: Documents) -> Trace:
    """A latent site that has no value here gets one that nothing should read."""

    def value_of(site: dict[str, Any]) -> Array | None:
        return values[site["name"]] if site["name"] in values else any_value(site)

    return handlers.trace(handlers.substitute(model.declare, substitute_fn=value_of)).get_trace(
        data
    )


class Supplier(Messenger):
    """Inside it, latent sites take the values of their unconstrained coordinates."""

    def __init__(self, free: Values, collapsed: Collection[str]) -> None:
        super().__init__()
        self._free, self._collapsed = free, collapsed
        self.log_priors: Values = {}  # of the coordinates, by document for a document's own site

    def process_message(self, site: dict[str, Any]) -> None:
        if not is_latent(site) or site["name"] == WORDS:
            return
        if (name := site["name"]) in self._collapsed:
            site["value"] = any_value(site)
            return
        prior, free = site["fn"], self._coordinates(site)
        if (concentration := concentration_of(prior)) is None:
            transform = biject_to(prior.support)
            site["value"] = value = transform(free)
            terms = prior.log_prob(value), transform.log_abs_det_jacobian(free, value)
        else:
            # The constant that a simplex ignores is standard normal.
            level = jax.nn.logsumexp(free, -1)
            logs = free - level[..., None]
            site["value"] = jnp.exp(logs[..., 0] if is_beta(prior) else logs)
            constant = gammaln(concentration.sum(-1)) - gammaln(concentration).sum(-1)
            terms = (concentration * logs).sum(-1) + constant, -(level**2) / 2
        self.log_priors[name] = sum(summed(each, is_local(site)) for each in terms)

    def _coordinates(self, site: dict[str, Any]) -> Array:
        return self._free[site["name"]]

    def trace(self, model: Model, data: Documents) -> Trace:
        with handlers.trace() as trace, self:
            model.declare(data)
        return trace


class Guesser(Supplier):
    """It finds coordinates: those of a given value, or else of the prior's mean, or else zeros."""

    def _coordinates(self, site: dict[str, Any]) -> Array:
        prior, shape = site["fn"], free_shape(site["fn"])
        value, concentration = self._free.get(site["name"]), concentration_of(prior)
        if concentration is not None:
            if value is not None:
                concentration = jnp.stack([value, 1 - value], -1) if is_beta(prior) else value
            found = jnp.log(concentration / concentration.sum(-1, keepdims=True))
        else:
            try:
                found = biject_to(prior.support).inv(prior.mean if value is None else value)
            except NotImplementedError:
                found = jnp.zeros(shape)
        found = jnp.broadcast_to(jnp.where(jnp.isfinite(found), found, 0.0), shape)
        self._free[site["name"]] = found
        return found
