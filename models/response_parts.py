"""The NumPyro statements that the models of time and labels share."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpyro
from jax import Array
from numpyro.distributions import Beta, Categorical, Gamma, Normal, Uniform

from .base import Model
from .documents import Documents
from .parts import documents, mixtures, prior
from .response_model import HingeModel, TimeModel
from .slda import SLDA

RESPONSE = "response"
_SIMULATED_PSI = 2.0, 0.25  # a Gamma's shape and rate. A fit has no prior on it.


def dated_mixtures(model: TimeModel, data: Documents) -> Array:
    """Each document's distribution over topics, given that every word emitted its time.

    The factor holds what that conditioning divides out. A simulation ignores it.
    """
    theta, shape = mixtures(model, data), (model.num_topics, 2)
    if model.psi is None:
        psi = numpyro.sample("psi", Gamma(*_SIMULATED_PSI).expand(shape).to_event())
    else:
        psi = numpyro.deterministic("psi", jnp.broadcast_to(jnp.array(model.psi), shape))
    with documents(data):
        times = numpyro.sample(RESPONSE, Uniform(), obs=data.response)
    logs = jnp.log(theta) + (model.weight or 1.0) * Beta(*psi.T).log_prob(times[:, None])
    if data.response is not None:
        numpyro.factor("times", jax.nn.logsumexp(logs, 1)[_owners(data)].sum())
    return jax.nn.softmax(logs)


def drawn_topics(model: Model, data: Documents) -> Array:
    """Each token's topic, one-hot. The response depends on them all, so they are not summed out."""
    theta = mixtures(model, data)[_owners(data)]
    with numpyro.plate("tokens", len(theta)):
        return jax.nn.one_hot(numpyro.sample("z", Categorical(theta)), model.num_topics)


def by_token(data: Documents) -> Documents:
    """The same words, with each as a document."""
    steps = jnp.arange(len(_owners(data)) + 1)
    count, words = len(steps) - 1, data.layouts["word"]
    layout = replace(words, step_document=steps, is_first=steps >= 0, num_documents=count)
    return replace(data, layouts={"word": layout}, num_documents=count)


def regression(model: SLDA, data: Documents, drawn: Array) -> None:
    """A normal number, or the class with the largest of its normal utilities."""
    noise, spread = prior(model, "noise"), prior(model, "spread")
    scores, has_words = _scores(model, data, drawn, spread)
    with documents(data), numpyro.handlers.mask(mask=has_words):
        if not data.num_classes:
            numpyro.sample(RESPONSE, Normal(scores[:, 0], noise), obs=data.response)
            return
        utilities = numpyro.sample("utilities", Normal(scores, noise).to_event(1))
        classes = numpyro.deterministic(RESPONSE, utilities.argmax(1))
        if data.response is not None:
            numpyro.factor("classes", jnp.where(classes == data.response, 0.0, -jnp.inf))


def hinge(model: HingeModel, data: Documents, drawn: Array) -> None:
    """A loss, not a distribution, so it simulates no class."""
    scores, has_words = _scores(model, data, drawn, 1.0)
    if data.response is not None:
        signs = 2 * jax.nn.one_hot(data.response, data.num_classes) - 1
        losses = jnp.maximum(model.margin - signs * scores, 0).sum(1)
        numpyro.factor("hinge", -2 * model.cost * losses @ has_words)


def _scores(
    model: Model, data: Documents, drawn: Array, spread: Array | float
) -> tuple[Array, ...]:
    shape = max(data.num_classes, 1), model.num_topics
    weights = numpyro.sample("weights", Normal(0, spread).expand(shape).to_event())
    counts = jax.ops.segment_sum(drawn, _owners(data), data.num_documents)
    return counts / jnp.maximum(counts.sum(1, keepdims=True), 1) @ weights.T, counts.any(1)


def _owners(data: Documents) -> Array:
    return data.layouts["word"].step_document[:-1]
