"""A variational guide that follows any declaration, site by site.

A Dirichlet site keeps its prior's concentration and adds learned counts, which is the form of its
true posterior. Learned priors then need not wait for every document to catch up with them. Any
other site is normal in unconstrained coordinates.
"""

import math
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from numpyro import handlers
from numpyro.distributions import Dirichlet, Normal, biject_to
from numpyro.primitives import Messenger

from ...models.base import Model
from ...models.documents import Documents
from ...models.parts import WORDS, base_distribution, is_local

# By site: the log counts of a Dirichlet, or else a normal's centre and log scale.
Parameters = dict[str, Any]

_START_LOG_COUNT, _START_LOG_SCALE = -1.0, -2.0


def starting_parameters(model: Model, batch: Documents) -> tuple[Parameters, Parameters]:
    """The parameters that all documents share, and those of one batch's own."""
    shared: Parameters = {}
    own: Parameters = {}

    def collect() -> None:
        story = handlers.substitute(model.declare, substitute_fn=_any_value)
        for name, site in handlers.trace(story).get_trace(batch).items():
            if _is_latent(site):
                (own if is_local(site) else shared)[name] = (
                    site["fn"].support,
                    site["fn"].shape(),
                    _is_simplex(site),
                )

    jax.eval_shape(collect)  # for the shapes alone, so nothing is computed
    return (
        {name: _start(*site) for name, site in shared.items()},
        {name: _start(*site) for name, site in own.items()},
    )


def _any_value(site: dict[str, Any]) -> Array | None:
    return jnp.ones(site["fn"].shape()) if _is_latent(site) else None


def _start(support: Any, shape: tuple[int, ...], is_simplex: bool) -> Any:
    if is_simplex:
        return jnp.full(shape, _START_LOG_COUNT, float)
    centre = jnp.zeros(biject_to(support).inverse_shape(shape))
    return centre, centre + _START_LOG_SCALE


class Guide(Messenger):
    """Inside it, a declaration's latent sites take their values from the guide."""

    def __init__(self, parameters: Parameters, key: Array) -> None:
        super().__init__()
        self._parameters, self._uniforms = parameters, _uniforms_like(parameters, key)
        self.values: dict[str, Array] = {}
        self.means: dict[str, Array] = {}  # of the simplexes, given the other sites' draws
        self._shared_terms: list[Array] = []
        self._document_terms: list[Array] = []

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
            draw = self._draw_simplex if _is_simplex(site) else self._draw_normal
            site["value"], term = draw(name, prior)
            self.values[name] = site["value"]
        if is_local(site):
            self._document_terms.append(term.reshape(len(term), -1).sum(1))
        else:
            self._shared_terms.append(term.sum())

    def _draw_simplex(self, name: str, prior: Any) -> tuple[Array, Array]:
        """A value, and minus the exact KL divergence of the guide from the prior."""
        counts, before = jnp.exp(self._parameters[name]), base_distribution(prior).concentration
        after = before + counts
        # Along `counts`, the log normaliser's slope is the guide's mean of sum(counts * log value).
        log_normaliser, expected_log_ratio = jax.jvp(_log_beta, (after,), (counts,))
        self.means[name] = after / after.sum(-1, keepdims=True)
        value = jax.nn.softmax(log_gamma_draw(self._uniforms[name], after))
        return value, log_normaliser - _log_beta(before) - expected_log_ratio

    def _draw_normal(self, name: str, prior: Any) -> tuple[Array, Array]:
        """A value, and its log ratio of prior to guide."""
        centre, log_scale = self._parameters[name]
        transform = biject_to(prior.support)
        normal = Normal(centre, jnp.exp(log_scale)).to_event(transform.domain.event_dim)
        free = centre + jnp.exp(log_scale) * _normal(self._uniforms[name][0])
        value = transform(free)
        log_guide = normal.log_prob(free) - transform.log_abs_det_jacobian(free, value)
        return value, prior.log_prob(value) - log_guide


def _uniforms_like(parameters: Parameters, key: Array) -> dict[str, Array]:
    """Three uniforms for each coordinate of each site, in one draw, since each is slow to compile."""
    shapes = {name: jax.tree.leaves(parameters[name])[0].shape for name in sorted(parameters)}
    ends = list(accumulate(map(math.prod, shapes.values())))
    flat = jax.random.uniform(key, (3, ends[-1]), jnp.float32, minval=2.0**-24)
    parts = jnp.split(jax.lax.optimization_barrier(flat), ends[:-1], axis=1)
    return {name: part.reshape(3, *shapes[name]) for name, part in zip(shapes, parts, strict=True)}


def _normal(uniform: Array) -> Array:
    return math.sqrt(2) * jax.lax.erf_inv(2 * uniform - 1)


def log_gamma_draw(uniforms: Array, shape: Array) -> Array:
    """The log of a Gamma(shape) draw, nearly: smooth in `shape`, and with no rejection loop.

    Gamma(a) is Gamma(a + 2) times two powers of uniforms, and Gamma(a + 2) is close to the cube of
    a normal (Wilson and Hilferty).
    """
    noise, (first, second) = _normal(uniforms[0]), -jnp.log(uniforms[1:])
    variance = 1 / (9 * (shape + 2))
    root = jnp.maximum(1 - variance + jnp.sqrt(variance) * noise, 0.05)
    return jnp.log((shape + 2) * root**3) - first / shape - second / (shape + 1)


def _log_beta(concentration: Array) -> Array:
    return _log_gamma(concentration).sum(-1) - _log_gamma(concentration.sum(-1))


def _log_gamma(x: Array) -> Array:
    """By Stirling's series, to 1e-7. JAX's own takes most of a step to differentiate twice."""
    shifted = x + 4
    inverse = 1 / shifted
    series = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    stirling = (shifted - 0.5) * jnp.log(shifted) - shifted + math.log(2 * math.pi) / 2 + series
    return stirling - jnp.log(x * (x + 1) * (x + 2) * (x + 3))


def _is_latent(site: dict[str, Any]) -> bool:
    return site["type"] == "sample" and not site["is_observed"]


def _is_simplex(site: dict[str, Any]) -> bool:
    return isinstance(base_distribution(site["fn"]), Dirichlet)
