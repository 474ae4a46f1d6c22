"""The forward pass that sums topics out, as pure functions of arrays.

`log_emissions` is always (steps, topics): the log probability of each step's words in each topic.

`models/forward.py` is a pure function of a transition, log emissions and a layout. A transition is
a named tuple of per-document arrays with a linear `step`. LDA's needs no scan. Documents run end to
end in parallel lanes, so the work is at most twice the number of steps, and minibatches are padded
only to each other. The gradient is a hand-written backward recursion.

The library's own JAX calls run in scoped float64, and never change JAX's global settings. NUTS
replaces each Dirichlet site by a softmax of log-Gamma variables, because stick-breaking clips at
small concentrations even in float64.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from .documents import Layout
from .transitions import Independent, Transition


def log_likelihood(transition: Transition, log_emissions: Array, layout: Layout) -> Array:
    """The log-likelihood of each document: (documents,)."""
    if isinstance(transition, Independent):
        weights = _independent_log_weights(transition, log_emissions, layout)
        return _by_document(jax.nn.logsumexp(weights, axis=-1), layout.step_document, layout)
    return _chain_log_likelihood(transition, log_emissions, layout)


def marginals(transition: Transition, log_emissions: Array, layout: Layout) -> Array:
    """The posterior of each step's topic, which is the log-likelihood's gradient."""
    return jax.grad(lambda scores: log_likelihood(transition, scores, layout).sum())(log_emissions)


def sample_topics(
    key: Array, transition: Transition, log_emissions: Array, layout: Layout
) -> Array:
    """A joint posterior draw of every step's topic, by sampling backwards: (steps,)."""
    if isinstance(transition, Independent):
        weights = _independent_log_weights(transition, log_emissions, layout)
        return jax.random.categorical(key, weights)
    _, filtered, _ = _filter(transition, log_emissions, layout)

    def retreat(into_next: Array, slot: tuple[Array, ...]) -> tuple[Array, Array]:
        steps, current, slot_key = slot
        topics = jax.random.categorical(slot_key, jnp.log(current) + jnp.log(floored(into_next)))
        _, pull_back = jax.vjp(rows_of(transition, layout.step_document[steps]).step, current)
        (column,) = pull_back(jax.nn.one_hot(topics, current.shape[-1], dtype=current.dtype))
        return jnp.where(layout.is_first[steps, None], 1.0, column), topics

    slots = (layout.slots, filtered, jax.random.split(key, len(filtered)))
    _, topics = lax.scan(retreat, jnp.ones_like(filtered[0]), slots, reverse=True)
    return jnp.zeros(len(log_emissions), topics.dtype).at[layout.slots].set(topics)


def _independent_log_weights(
    transition: Independent, log_emissions: Array, layout: Layout
) -> Array:
    return rows_of(jnp.log(floored(transition.theta)), layout.step_document) + log_emissions


def _filter(transition: Transition, log_emissions: Array, layout: Layout) -> tuple[Array, ...]:
    """For each slot, the topic's distribution before and after its words, and their log mass."""

    def advance(previous: Array, steps: Array) -> tuple[Array, tuple[Array, ...]]:
        rows = rows_of(transition, layout.step_document[steps])
        predicted = floored(_predict(rows, previous, layout.is_first[steps]))
        scores = log_emissions[steps]
        top = scores.max(-1, keepdims=True)
        weights = predicted * jnp.exp(scores - top)
        mass = weights.sum(-1, keepdims=True)
        filtered = weights / mass
        return filtered, (predicted, filtered, (top + jnp.log(mass))[:, 0])

    start = jnp.zeros((layout.slots.shape[1], log_emissions.shape[1]), log_emissions.dtype)
    return lax.scan(advance, start, layout.slots)[1]


def _predict(rows: Transition, previous: Array, is_first: Array) -> Array:
    # The lane's last document is masked twice, so that even a NaN in it stays out of the gradient.
    is_first = is_first[:, None]
    return jnp.where(is_first, rows.theta, rows.step(jnp.where(is_first, 0.0, previous)))


@jax.custom_vjp
def _chain_log_likelihood(transition: Transition, log_emissions: Array, layout: Layout) -> Array:
    return _forward(transition, log_emissions, layout)[0]


def _forward(transition: Transition, log_emissions: Array, layout: Layout) -> tuple[Array, Any]:
    predicted, filtered, log_mass = _filter(transition, log_emissions, layout)
    total = _by_document(log_mass.ravel(), layout.step_document[layout.slots.ravel()], layout)
    return total, (transition, layout, predicted, filtered)


def _backward(saved: Any, cotangent: Array) -> tuple[Any, Array, None]:
    """The gradient by the backward recursion, which adds into each document's rows in place.

    Automatic differentiation would touch every document's parameters at every step.
    """
    transition, layout, predicted, filtered = saved
    scales = jnp.append(cotangent, 0.0)

    def retreat(carry: tuple[Array, Any], slot: tuple[Array, ...]) -> tuple[Any, Array]:
        message, gradient = carry
        steps, before, after, previous = slot
        documents, is_first = layout.step_document[steps], layout.is_first[steps]
        scale, posterior = scales[documents], after * message
        _, pull_back = jax.vjp(
            lambda rows, previous: _predict(rows, previous, is_first),
            rows_of(transition, documents),
            previous,
        )
        row_gradient, message = pull_back(posterior / before)
        gradient = jax.tree.map(
            lambda whole, part: whole.at[documents].add((part.T * scale).T, mode="drop"),
            gradient,
            row_gradient,
        )
        return (jnp.where(is_first[:, None], 1.0, message), gradient), posterior * scale[:, None]

    start = (jnp.ones_like(filtered[0]), jax.tree.map(jnp.zeros_like, transition))
    slots = (layout.slots, predicted, filtered, jnp.roll(filtered, 1, axis=0))
    (_, gradient), posteriors = lax.scan(retreat, start, slots, reverse=True)
    by_step = jnp.zeros((len(layout.is_first), filtered.shape[-1]), filtered.dtype)
    return gradient, by_step.at[layout.slots].set(posteriors), None


_chain_log_likelihood.defvjp(_forward, _backward)


def rows_of(arrays: Any, documents: Array) -> Any:
    return jax.tree.map(lambda array: jnp.take(array, documents, axis=0, mode="clip"), arrays)


def _by_document(values: Array, documents: Array, layout: Layout) -> Array:
    return jax.ops.segment_sum(values, documents, layout.num_documents)


def floored(probabilities: Array) -> Array:
    """Keeps logs and gradients finite when a probability has underflowed."""
    return probabilities + jnp.finfo(probabilities.dtype).tiny * 2**24
