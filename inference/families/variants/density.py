"""A declaration's joint density given the topics and routes, with no pass over the tokens."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import gammaln

from ....models.documents import Documents
from ....models.forward import floored
from ....models.parts import TOPIC_WORD, parameters_in
from .evidence import Evidence, Seating
from .terms import Terms
from .tracing import Guesser, Supplier, Trace, Values, compiled, concentration_of, summed
from .wiring import Factor, Wiring, terms_in

_BY_DOCUMENT = "theta", "own", "topic_weights", "other_weights"
_ROUNDING = 1e-6


def _run(wiring: Wiring, free: Values, data: Documents) -> tuple[Trace, Values]:
    supplier = Supplier(free, wiring.collapsed_sites)
    return supplier.trace(wiring.model, data), supplier.log_priors


def _log_factors(
    wiring: Wiring, factors: tuple[Factor, ...], free: Values, data: Documents, evidence: Evidence
) -> list[Array]:
    """Each is a number, or one for each document."""
    trace, priors = _run(wiring, free, data)
    terms = terms_in(trace, wiring.collapsed)
    readers: dict[str, Callable[[str], Array]] = {
        "prior": priors.__getitem__,
        "response": lambda name: trace[name]["fn"].log_prob(trace[name]["value"]),
        "term": lambda name: _log_term(name, terms[name], evidence[name], data.num_words),
    }
    return [readers[kind](name) for kind, name in factors]


def _log(chances: Array) -> Array:
    return jnp.log(floored(chances))


def _log_term(name: str, value: Array, found: Any, num_words: int) -> Array:
    if name == "topics_urn":
        totals = value.mean(-1) * num_words
        return (found.tables * jnp.log(value)).sum() + _log_normalisers(totals, found.sizes).sum()
    if isinstance(found, Seating):
        return _log_urns(value, found)
    if name == "pi":
        return jax.ops.segment_sum(_log(value[found]), found[0], len(value), True)
    if name in ("epsilon", "background_rate"):
        return summed(found[0] * _log(value) + found[1] * _log(1 - value), name == "epsilon")
    if name == "repeat":
        (rate, delay), ((fresh, repeated), log_copies) = value, found
        spans = jnp.arange(len(fresh)) + delay
        chances = fresh @ _log(1 - rate + rate * delay / spans) + repeated @ _log(rate / spans)
        return chances + log_copies
    return summed(found * _log(value), name in _BY_DOCUMENT)


def _log_urns(concentration: Array, seating: Seating) -> Array:
    seated, totals = seating.tables * jnp.log(concentration), concentration.sum(-1)
    if seating.sizes is None:
        later = totals.reshape(-1, 1) + jnp.arange(seating.longer.shape[1])
        return seated.sum() - (seating.longer * jnp.log(later)).sum()
    normalisers = _log_normalisers(totals.reshape(seating.sizes.shape), seating.sizes)
    return summed(seated, True) + normalisers.sum(1)


def _log_normalisers(totals: Array, sizes: Array) -> Array:
    return gammaln(totals) - gammaln(totals + sizes)


def _total(logs: list[Array], by_document: bool) -> Array:
    return sum((each if by_document else each.sum() for each in logs), jnp.zeros(1))


@compiled(0)
def coordinates(wiring: Wiring, guesses: Values, data: Documents) -> Values:
    """Of these values, and for any other site of its prior's mean."""
    Guesser(free := dict(guesses), wiring.collapsed_sites).trace(wiring.model, data)
    return {name: free[name] for name in wiring.sites}


@compiled(0)
def terms_at(wiring: Wiring, free: Values, data: Documents) -> tuple[Terms, Values]:
    """And the values of the model's named priors."""
    trace, _ = _run(wiring, free, data)
    priors = {name: trace[name]["value"] for name in wiring.model.prior_names}
    return terms_in(trace, wiring.collapsed), priors


@compiled(0)
def shared_values(wiring: Wiring, free: Values, data: Documents) -> tuple[Values, Values]:
    """The fit's parameters, and every shared site that is latent or follows from such."""
    trace, _ = _run(wiring, free, data)
    parameters = parameters_in(wiring.model, trace)
    names = {*wiring.derived, TOPIC_WORD} - set(wiring.collapsed_sites)
    return parameters, parameters | {name: trace[name]["value"] for name in names}


@compiled(0, 1)
def log_density(
    wiring: Wiring, factors: tuple[Factor, ...], free: Values, data: Documents, evidence: Evidence
) -> list[Array]:
    return _log_factors(wiring, factors, free, data, evidence)


@compiled(0, 1, 2)
def implied_counts(
    wiring: Wiring,
    name: str,
    factors: tuple[Factor, ...],
    free: Values,
    data: Documents,
    evidence: Evidence,
    tilts: Array,
) -> tuple[Any, Array]:
    """A simplex's concentration, and its counts if these factors are a product of powers of it.

    Their slope in its logits is then counts - total * value, and two points give both unknowns.
    The points are the two `tilts` times a fixed pattern.
    """

    def log_likelihood(point: Array) -> Array:
        logs = _log_factors(wiring, factors, free | {name: point}, data, evidence)
        return _total(logs, False)[0]

    # Each row has its own, or a mixture of rows would pass for a product.
    own = jnp.cos(1.7 * jnp.arange(free[name].size)).reshape(free[name].shape)
    pattern = jnp.cos(2.0 * jnp.arange(own.shape[-1])) + 0.4 * own
    points = tilts.reshape(2, *[1] * pattern.ndim) * pattern
    slopes, values = lax.map(jax.grad(log_likelihood), points), jax.nn.softmax(points)
    gap = values[0] - values[1]
    total = ((slopes[1] - slopes[0]) * gap).sum(-1) / floored((gap**2).sum(-1))
    counts = slopes[0] + total[..., None] * values[0]
    # Rounding error would swamp a tiny concentration.
    counts = jnp.where(abs(counts - counts.round()) < _ROUNDING, counts.round(), counts)
    return concentration_of(_run(wiring, free, data)[0][name]["fn"]), counts


@compiled(0, 1)
def trajectory(
    wiring: Wiring,
    names: tuple[str, ...],
    free: Values,
    data: Documents,
    evidence: Evidence,
    start: tuple[Array, Array],
    strides: Array,
    leaps: int,
) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
    """Leapfrog steps in these sites. Each document's own make a row, and shared ones a single row.

    Gives the log density and its slope at the start, and at the end those after the position and
    the momentum.
    """
    factors, by_document = wiring.readers(*names), names[0] in wiring.local

    def log_density(position: Array) -> tuple[Array, Array]:
        own = free | unflattened(position, {name: free[name] for name in names})
        by_row = _total(_log_factors(wiring, factors, own, data, evidence), by_document)
        return by_row.sum(), by_row

    def leap(number: Array, state: tuple) -> tuple:
        """The first only reads the start, so that the gradient is compiled once."""
        first, (position, momentum, *_) = state
        position += jnp.where(number > 0, strides * momentum, 0)
        slope, density = jax.grad(log_density, has_aux=True)(position)
        momentum += jnp.where((number == 0) | (number == leaps), 0.5, 1) * strides * slope
        first = lax.cond(number == 0, lambda: (density, slope), lambda: first)
        return first, (position, momentum, density, slope)

    blank = jnp.zeros(len(strides)), jnp.zeros_like(strides)
    return lax.fori_loop(0, leaps + 1, leap, (blank, (*start, *blank)))


def unflattened(rows: Any, like: Values) -> Values:
    found, first = {}, 0
    for name, each in like.items():
        end = first + each.size // len(rows)
        found[name], first = rows[:, first:end].reshape(each.shape), end
    return found
