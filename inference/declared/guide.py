"""A mean-field guide that follows a declaration, site by site.

A Dirichlet site that gives the probabilities of draws is conjugate: its guide is its prior plus
expected counts (Hoffman and others 2013). Every other site is normal in unconstrained coordinates.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax import Array
from jax.flatten_util import ravel_pytree
from jax.lax import stop_gradient
from numpyro import handlers
from numpyro.distributions import Normal, biject_to
from numpyro.primitives import Messenger

from ...models.base import Model
from ...models.documents import Documents
from ...models.parts import TOPIC_WORD, WORDS, base_distribution, is_local, is_response
from ...models.zoo import is_built_in
from .sites import Site, latent_sites

_START_LOG_SCALE = -3.0
_SCALES = (1, 5, 30, 1e3, 1e6)  # how far off the simplex a site is tried


class Parameters(NamedTuple):
    counts: dict[str, Any]  # by conjugate site
    normals: dict[str, Any]  # by other site: the centre and the log scale

    def merged(self, other: "Parameters") -> "Parameters":
        return Parameters(self.counts | other.counts, self.normals | other.normals)


def starting_parameters(
    model: Model, batch: Documents, guesses: dict[str, Any], values: dict[str, Any] | None = None
) -> tuple[Parameters, Parameters]:
    """The parameters that all documents share, and those of one batch's own.

    `guesses` may give the counts of a conjugate site, or the value of another. `values` may give
    the latter too, and comes first.
    """
    sites = latent_sites(model, batch)
    conjugate = _conjugate_sites(model, batch, sites)
    shared, own = Parameters({}, {}), Parameters({}, {})
    for name, (local, is_simplex, support, shape) in sites.items():
        parameters, transform = own if local else shared, biject_to(support)
        if name in conjugate:
            parameters.counts[name] = guesses.get(name, np.ones(shape))
            continue
        centre = np.zeros(transform.inverse_shape(shape))
        if (guess := (guesses | (values or {})).get(name)) is not None:
            guess = guess / guess.sum(-1, keepdims=True) if is_simplex else guess
            centre = np.asarray(transform.inv(guess))
        parameters.normals[name] = centre, np.full(centre.shape, _START_LOG_SCALE)
    return shared, own


class Guide(Messenger):
    """Inside it, a declaration's latent sites take their values from the guide.

    The bound's gradient in a conjugate site's counts is defined to be the site's expected counts,
    since a natural-gradient step moves toward those.
    """

    def __init__(self, parameters: Parameters, key: Array) -> None:
        super().__init__()
        self._parameters, self._noise = parameters, _noise_like(parameters.normals, key)
        self._shared_terms: list[Array] = []
        self._document_terms: list[Array] = []
        self.values: dict[str, Array] = {}  # each conjugate site's mean, and each other's draw

    def __enter__(self) -> "Guide":
        super().__enter__()
        return self

    def document_elbo(self) -> Array:
        """Each document's part of the evidence lower bound."""
        return jnp.stack(self._document_terms).sum(0)

    def shared_elbo(self) -> Array:
        return jnp.stack(self._shared_terms).sum()

    def process_message(self, site: dict[str, Any]) -> None:
        if site["type"] != "sample":
            return
        name, prior = site["name"], site["fn"]
        if name == WORDS:
            self._document_terms.append(prior.document_log_prob(site["value"]))
            return
        if site["is_observed"]:
            term = prior.log_prob(site["value"])
        else:
            supply = self._conjugate if name in self._parameters.counts else self._normal
            site["value"], term = supply(name, prior)
        if is_local(site):
            self._document_terms.append(term.reshape(len(term), -1).sum(1))
        else:
            self._shared_terms.append(term.sum())

    def _conjugate(self, name: str, prior: Any) -> tuple[Array, Array]:
        """exp(E log value), which bounds the likelihood from below, and minus the KL divergence."""
        given, before = self._parameters.counts[name], base_distribution(prior).concentration
        counts = stop_gradient(given)
        after = before + counts
        expected_log = jax.grad(lambda each: _log_beta(each).sum())(stop_gradient(after))
        self.values[name] = after / after.sum(-1, keepdims=True)
        divergence = _log_beta(before) - _log_beta(after) + (counts * expected_log).sum(-1)
        return jnp.exp(expected_log + (given - counts)), -divergence

    def _normal(self, name: str, prior: Any) -> tuple[Array, Array]:
        """A draw, and its log ratio of prior to guide."""
        centre, log_scale = self._parameters.normals[name]
        transform, scale = biject_to(prior.support), jnp.exp(log_scale)
        free = centre + scale * self._noise[name]
        value = self.values[name] = transform(free)
        log_free = Normal(centre, scale).to_event(transform.domain.event_dim).log_prob(free)
        return value, prior.log_prob(value) + transform.log_abs_det_jacobian(free, value) - log_free


def _noise_like(normals: dict[str, Any], key: Array) -> dict[str, Array]:
    # One draw for all the sites, since each is slow to compile.
    flat, unravel = ravel_pytree({name: centre for name, (centre, _) in normals.items()})
    return unravel(jax.random.normal(key, flat.shape, flat.dtype))


def _log_beta(concentration: Array) -> Array:
    return log_gamma(concentration).sum(-1) - log_gamma(concentration.sum(-1))


def log_gamma(x: Array) -> Array:
    """By Stirling's series, to 1e-7. JAX's own and its derivative would take most of a step."""
    shifted = x + 4
    inverse = 1 / shifted
    series = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    stirling = (shifted - 0.5) * jnp.log(shifted) - shifted + math.log(2 * math.pi) / 2 + series
    return stirling - jnp.log(x * (x + 1) * (x + 2) * (x + 3))


def _conjugate_sites(model: Model, batch: Documents, sites: dict[str, Site]) -> set[str]:
    """The Dirichlet sites that serve only as the probabilities of draws.

    The likelihood is then a polynomial in the site with no negative coefficient. So its expected
    counts are not negative, even far off the simplex, and no other site's prior depends on it.
    """
    simplexes = {name: site for name, site in sites.items() if site.is_simplex}
    if is_built_in(model):
        return {name for name, site in simplexes.items() if site.is_local or name == TOPIC_WORD}
    rng, values = np.random.default_rng(0), {}
    for name, site in sites.items():
        transform = biject_to(site.support)
        values[name] = transform(rng.uniform(-0.5, 0.5, transform.inverse_shape(site.shape)))

    def log_densities(values: dict[str, Array], batch: Documents) -> tuple[Array, Any]:
        trace = handlers.trace(handlers.substitute(model.declare, values)).get_trace(batch)
        priors = [trace[name]["fn"].log_prob(stop_gradient(values[name])).sum() for name in sites]
        priors += [s["fn"].log_prob(s["value"]).sum() for s in trace.values() if is_response(s)]
        return trace[WORDS]["fn"].document_log_prob(batch.words).sum(), sum(priors)

    slopes = jax.jit(jax.jacrev(log_densities))

    def is_conjugate(name: str, scale: float) -> bool:
        of_words, of_priors = slopes(values | {name: values[name] * scale}, batch)
        counts = np.asarray(of_words[name] * values[name] * scale)
        return bool(counts.min() > -1e-9 and counts.max() > 0 and not of_priors[name].any())

    with numpyro.validation_enabled(False):
        return {name for name in simplexes if all(is_conjugate(name, scale) for scale in _SCALES)}
