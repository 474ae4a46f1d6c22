"""A distribution near the posterior of each document's own sites, and the model's ratio to it.

A Dirichlet site's proposal is a Dirichlet, written so that all its coordinates have about one
scale however small a concentration c is: softmax(log G + log(U) / c), with G from Gamma(c + 1) and
U uniform. Its coordinates are log G, standardised, and logit(U). c is the prior's concentration
plus fitted counts. That prior may move with the document's other sites, so G is proposed at a
typical c, and the ratio makes up the difference. Other sites are normal, once unconstrained.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import gammaln
from numpyro import handlers
from numpyro.distributions import biject_to
from numpyro.primitives import Messenger

from ...models.base import Model
from ...models.documents import Documents
from ...models.parts import WORDS, base_distribution, is_latent, is_local
from .likelihood import Steady, document_log_prob

_LOGISTIC_SCALE = math.pi / math.sqrt(3)
_LEAST_CONCENTRATION = 1e-100  # for a prior that has underflowed


class Proposal(NamedTuple):
    """By site, with a leading axis of documents."""

    concentrations: dict[str, Any]  # at a typical value of the prior
    counts: dict[str, Any]  # the part of those that is not the prior
    centres: dict[str, Any]
    scales: dict[str, Any]

    @property
    def widths(self) -> dict[str, int]:
        """How many of a document's coordinates each site takes, in their order."""
        doubled = {name: 2 * math.prod(c.shape[1:]) for name, c in self.concentrations.items()}
        plain = {name: math.prod(centre.shape[1:]) for name, centre in self.centres.items()}
        return dict(sorted((doubled | plain).items()))

    def draw(self, rngs: Sequence[np.random.Generator], runs: int) -> np.ndarray:
        """Coordinates of shape (runs, documents, width), each document's from its own stream."""
        columns = [np.zeros((runs, len(rngs), 0))]
        for name, width in self.widths.items():
            if name in self.centres:
                columns.append(np.stack([rng.standard_normal((runs, width)) for rng in rngs], 1))
                continue
            shapes = self.concentrations[name].reshape(len(rngs), -1) + 1
            size, pairs = (runs, width // 2), zip(rngs, shapes, strict=True)
            gammas = np.stack([rng.standard_gamma(shape, size) for rng, shape in pairs], 1)
            logits = np.stack([rng.logistic(size=size) for rng in rngs], 1)
            columns += [np.log(gammas / shapes) * np.sqrt(shapes), logits / _LOGISTIC_SCALE]
        return np.concatenate(columns, axis=-1)


class ProposalTerms(NamedTuple):
    """What the model says at some coordinates. Each array starts with runs and documents."""

    log_proposal: Any  # up to a constant
    log_ratio: Any  # of the model's joint density to the proposal's
    slope: Any  # of log_proposal + temperature * log_ratio
    counts: dict[str, Any]  # at temperature 1, each Dirichlet site's expected counts
    free: dict[str, Any]  # each other site, unconstrained


class _Supplier(Messenger):
    """Inside it, each document's sites take the values that its coordinates give."""

    def __init__(self, proposal: Proposal, position: Array, nudges: dict[str, Array]) -> None:
        super().__init__()
        self._proposal, self._nudges = proposal, nudges
        ends = np.cumsum(list(proposal.widths.values()), dtype=int)
        self._pieces = dict(zip(proposal.widths, jnp.split(position, ends, 1), strict=False))
        self.log_proposal: Any = 0.0
        self.log_ratio: Any = 0.0
        self.free: dict[str, Array] = {}

    def process_message(self, site: dict[str, Any]) -> None:
        if is_latent(site) and is_local(site):
            name = site["name"]
            supply = self._simplex if name in self._proposal.concentrations else self._normal
            site["value"] = supply(name, site["fn"])

    def _simplex(self, name: str, prior: Any) -> Array:
        typical, counts = self._proposal.concentrations[name], self._proposal.counts[name]
        before = base_distribution(prior).concentration + _LEAST_CONCENTRATION
        standard, logit = (
            half.reshape(counts.shape) for half in jnp.split(self._pieces[name], 2, 1)
        )
        shape, after, logit = typical + 1, before + counts, logit * _LOGISTIC_SCALE
        centred, log_uniform = standard * jax.lax.rsqrt(shape), jax.nn.log_sigmoid(logit)
        self.log_proposal += _by_document(
            shape * (centred - jnp.exp(centred)) + 2 * log_uniform - logit
        )
        log_gamma = jnp.log(shape) + centred
        log_value = jax.nn.log_softmax(log_gamma + log_uniform / after)
        # Gamma(G; after + 1) / Gamma(G; shape), times Dirichlet(before) / Dirichlet(after).
        by_entry = (after - typical) * log_gamma - jnp.log(after) - counts * log_value
        self.log_ratio += _by_document(
            by_entry.sum(-1) - gammaln(after.sum(-1)) - _log_beta(before)
        )
        return jnp.exp(log_value + self._nudges.get(name, 0.0))

    def _normal(self, name: str, prior: Any) -> Array:
        centre, scale = self._proposal.centres[name], self._proposal.scales[name]
        standard, transform = self._pieces[name].reshape(centre.shape), biject_to(prior.support)
        free = self.free[name] = centre + scale * standard
        value = transform(free)
        log_normal = _by_document(-(standard**2 + math.log(2 * math.pi)) / 2 - jnp.log(scale))
        log_jacobian = _by_document(transform.log_abs_det_jacobian(free, value))
        self.log_proposal += log_normal
        self.log_ratio += _by_document(prior.log_prob(value)) + log_jacobian - log_normal
        return value


def log_normaliser(proposal: Proposal) -> Any:
    """By document, the part of the log ratio that `read` leaves out because it never changes."""
    from scipy.special import gammaln

    return sum(_by_document(gammaln(each + 1)) for each in proposal.concentrations.values())


@partial(jax.jit, static_argnums=0)
def read(
    model: Model,
    shared: dict[str, Any],
    data: Documents,
    proposal: Proposal,
    positions: Array,
    temperature: float,
    log_emissions: Any,
    mixed: Any,
) -> ProposalTerms:
    def tempered(
        position: Array, nudges: dict[str, Array], own: Any
    ) -> tuple[Array, tuple[Any, ...]]:
        supplier, chain = _run(model, shared, data, _Supplier(proposal, position, nudges))
        log_ratio = supplier.log_ratio + document_log_prob(chain, data.words, log_emissions, own)
        log_proposal = supplier.log_proposal + jnp.zeros_like(log_ratio)
        total = (log_proposal + temperature * log_ratio).sum()
        return total, (log_proposal, log_ratio, supplier.free)

    def read_one(position: Array, own: Any) -> ProposalTerms:
        nudges = jax.tree.map(jnp.zeros_like, proposal.concentrations)
        (slope, counts), found = jax.grad(tempered, (0, 1), has_aux=True)(position, nudges, own)
        return ProposalTerms(found[0], found[1], slope, counts, found[2])

    return jax.vmap(read_one)(positions, mixed)


@partial(jax.jit, static_argnums=0)
def read_marginals(
    model: Model, shared: dict[str, Any], data: Documents, proposal: Proposal, positions: Array
) -> Array:
    """The posterior of each step's topic, averaged over the runs."""

    def read_one(position: Array) -> Array:
        return _run(model, shared, data, _Supplier(proposal, position, {}))[1].marginals(data.words)

    return jax.vmap(read_one)(positions).mean(0)


@partial(jax.jit, static_argnums=0)
def read_steady(
    model: Model, shared: dict[str, Any], data: Documents, proposal: Proposal, position: Array
) -> Steady:
    chain = _run(model, shared, data, _Supplier(proposal, position, {}))[1]
    return Steady.of(chain, data.words)


@partial(jax.jit, static_argnums=0)
def read_theta(
    model: Model, shared: dict[str, Any], data: Documents, proposal: Proposal, positions: Array
) -> Array:
    def read_one(position: Array) -> Array:
        return _run(model, shared, data, _Supplier(proposal, position, {}))[1].transition.theta

    return jax.vmap(read_one)(positions)


def _run(
    model: Model, shared: dict[str, Any], data: Documents, supplier: _Supplier
) -> tuple[_Supplier, Any]:
    with handlers.trace() as trace, handlers.substitute(data=shared), supplier:
        model.declare(data)
    return supplier, trace[WORDS]["fn"]


def _log_beta(concentration: Array) -> Array:
    return gammaln(concentration).sum(-1) - gammaln(concentration.sum(-1))


def _by_document(values: Any) -> Any:
    return values.reshape(len(values), -1).sum(1)
