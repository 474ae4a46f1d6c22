"""Stochastic variational inference on a model's declaration, in minibatches of documents.

The guide is a normal distribution for each unconstrained coordinate. The documents are dealt once
into batches. Each batch keeps its own parameters and optimiser state, so a step touches no others.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import handlers
from numpyro.distributions import Normal, TransformedDistribution, biject_to
from numpyro.infer import TraceMeanField_ELBO, init_to_feasible
from numpyro.primitives import Messenger

from ...corpus.checks import InputError
from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.documents import Documents
from ...models.parts import TOPIC_WORD, WORDS, documents, is_local
from ...models.simulation import jax_key
from ..compiled.draws import Purpose, stream
from ..estimate import ChainEstimate
from ..gibbs.start import rough_topic_counts
from ..methods import SVI
from ..workers import progress_bar
from .simplex import LOGITS, in_log_space
from .summary import Sites, summarise

# For each site, the centre and the log scale of its normal.
Parameters = dict[str, tuple[jax.Array, jax.Array]]

_START_SCALE = 0.3
_FINAL_RATE = 0.1  # as a share of the first


def run_svi(
    model: Model, corpus: Corpus, method: SVI, seed: int, progress: bool
) -> list[ChainEstimate]:
    num_words, num_batches = (
        len(corpus.vocabulary),
        math.ceil(len(corpus) / (method.batch_size or len(corpus))),
    )
    if method.steps < num_batches:
        raise InputError(
            f"{method.steps:,} steps cannot visit all {num_batches:,} minibatches. "
            "Raise steps or batch_size."
        )
    # Dealt by length, so that the batches hold about as many tokens and need little padding.
    by_length = np.argsort(-np.diff(corpus.tokens.document_token_offsets), kind="stable")
    members = [by_length[batch::num_batches] for batch in range(num_batches)]
    bar = progress_bar(
        method.chains * method.steps, f"{type(model).__name__} SVI", "steps", progress
    )
    estimates = []
    with jax.enable_x64(True), bar:
        data = jax.device_put(Documents.of(corpus.tokens, num_words))
        batches = jax.device_put(
            Documents.batches([corpus.tokens.take(rows) for rows in members], num_words)
        )
        guide = _Guide(model, batches[0])
        step = jax.jit(partial(_step, guide, num_batches))
        for chain in range(method.chains):
            rng = stream(seed, Purpose.START, chain)
            keys = jax.random.split(jax_key(seed, Purpose.DECLARED, chain), 3)
            shared, own = guide.start(rough_topic_counts(model, corpus, rng))
            shared_state, own_states = _ADAM.init(shared), [_ADAM.init(own)] * num_batches
            elbo = np.zeros(method.steps)
            for number in range(method.steps):
                if number % num_batches == 0:
                    order = rng.permutation(num_batches)
                batch = order[number % num_batches]
                rate = method.learning_rate * _FINAL_RATE ** ((number / method.steps) ** 2)
                (shared_state, own_states[batch]), elbo[number] = step(
                    (shared_state, own_states[batch]),
                    batches[batch],
                    len(members[batch]),
                    rate,
                    jax.random.fold_in(keys[0], number),
                )
                bar.update()
            if not np.isfinite(elbo).all():
                raise InputError("SVI diverged. Lower learning_rate.")
            own = _gathered([_ADAM.get_params(state) for state in own_states], members)
            parameters = _ADAM.get_params(shared_state) | own
            draws = guide.draws(parameters, data, jax.random.split(keys[1], method.draws))
            estimate = summarise(model, corpus, data, ((draw, {}) for draw in draws), keys[2])
            topic_word = np.asarray(jax.nn.softmax(parameters[TOPIC_WORD + LOGITS][0]))
            by_pass = (
                elbo[: len(elbo) // num_batches * num_batches].reshape(-1, num_batches).mean(1)
            )
            estimates.append(replace(estimate, topic_word=topic_word, objective=by_pass))
    return estimates


class _Guide:
    def __init__(self, model: Model, batch: Documents) -> None:
        self.declare = in_log_space(model.declare)
        feasible = handlers.substitute(
            handlers.seed(self.declare, 0), substitute_fn=init_to_feasible
        )
        trace = handlers.trace(feasible).get_trace(batch)
        self._sites = {
            name: site
            for name, site in trace.items()
            if site["type"] == "sample" and not site["is_observed"]
        }

    def start(self, topic_counts: np.ndarray) -> tuple[Parameters, Parameters]:
        """The parameters that all batches share, and those of one batch's documents."""
        shared: Parameters = {}
        own: Parameters = {}
        for name, site in self._sites.items():
            centre = jnp.zeros(biject_to(site["fn"].support).inverse_shape(site["fn"].shape()))
            (own if is_local(site) else shared)[name] = centre, centre + math.log(_START_SCALE)
        # Gamma variables whose proportions are the rough topics, and whose total suits the prior.
        scaled = topic_counts * (topic_counts.shape[1] * 0.1 / topic_counts.sum(1, keepdims=True))
        shared[TOPIC_WORD + LOGITS] = jnp.log(scaled), -0.5 * jnp.log(topic_counts + 1)
        if "beta" in shared:
            shared["beta"] = shared["beta"][0] + math.log(0.1), shared["beta"][1]
        return shared, own

    def __call__(self, parameters: Parameters, data: Documents) -> Sites:
        plate, values = documents(data), {}
        for name, site in self._sites.items():
            centre, scale = parameters[name][0], jnp.exp(parameters[name][1])
            event_dim = site["fn"].event_dim
            if name.endswith(LOGITS):
                # The centre is the log of the Gamma variable's mean, which the data pin down.
                guide = Normal(centre - scale**2 / 2, scale).to_event(event_dim)
            else:
                transform = biject_to(site["fn"].support)
                normal = Normal(centre, scale).to_event(transform.domain.event_dim)
                guide = TransformedDistribution(normal, transform)
            with plate if is_local(site) else Messenger():
                values[name] = numpyro.sample(name, guide)
        return values

    def draws(self, parameters: Parameters, data: Documents, keys: jax.Array) -> Iterator[Sites]:
        @jax.jit
        def draw(parameters: Parameters, key: jax.Array) -> Sites:
            return {
                name.removesuffix(LOGITS): jax.nn.softmax(value) if name.endswith(LOGITS) else value
                for name, value in handlers.seed(self, key)(parameters, data).items()
            }

        return (draw(parameters, key) for key in keys)


class _Upweight(Messenger):
    """Makes one batch stand for the corpus, and gives its padding documents no weight."""

    def __init__(self, fn: Callable[..., Any], weight: int, is_real: jax.Array) -> None:
        self._weight, self._is_real = weight, is_real
        super().__init__(fn)

    def process_message(self, site: dict[str, Any]) -> None:
        if site["type"] == "sample" and (is_local(site) or site["name"] == WORDS):
            weight = self._weight * (self._is_real if is_local(site) else 1.0)
            site["scale"] = weight if site["scale"] is None else weight * site["scale"]


# Its steps are scaled afterwards. A short memory suits parameters that are visited rarely.
_ADAM = numpyro.optim.Adam(1.0, b1=0.8, b2=0.99)


def _step(
    guide: _Guide,
    num_batches: int,
    states: tuple[Any, Any],
    batch: Documents,
    size: int,
    rate: float,
    key: jax.Array,
) -> tuple[tuple[Any, ...], jax.Array]:
    is_real = jnp.arange(batch.num_documents) < size

    def loss(shared: Parameters, own: Parameters) -> jax.Array:
        model = _Upweight(guide.declare, num_batches, is_real)
        weighted_guide = _Upweight(partial(guide, shared | own), num_batches, is_real)
        return TraceMeanField_ELBO().loss(key, {}, model, weighted_guide, batch)

    value, gradients = jax.value_and_grad(loss, (0, 1))(*map(_ADAM.get_params, states))
    adam = numpyro.optim.Adam(rate, b1=0.8, b2=0.99)
    return tuple(map(adam.update, gradients, states)), -value


def _gathered(by_batch: list[Parameters], members: list[np.ndarray]) -> Parameters:
    """The batches' own parameters, in the corpus's order."""
    order = np.argsort(np.concatenate(members))

    def gather(*arrays: jax.Array) -> np.ndarray:
        real = [
            array[: len(rows)] for array, rows in zip(jax.device_get(arrays), members, strict=True)
        ]
        return np.concatenate(real)[order]

    return jax.tree.map(gather, *by_batch)
