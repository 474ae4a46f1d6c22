"""Stochastic variational inference on a model's declaration, in minibatches of documents.

The documents are dealt once into batches. Each batch keeps its own parameters and optimiser state,
so a step touches no other document's.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.optim import Adam

from ...common.errors import AccuracyWarning, InputError, Option, warn
from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.declaring import declaring
from ...models.documents import Documents
from ...models.exchangeability import check_exchangeable
from ...models.parts import TOPIC_WORD, prior_sites
from ...models.prior_draws import jax_key
from ...models.seeds import NO_SEEDS, Seeds
from ..compiled.draws import Purpose, stream
from ..family import family_of
from ..gibbs.start import rough_topic_counts
from ..means.estimate import ChainEstimate
from ..methods import SVI
from ..warm_start import WarmStart, starting_priors
from ..workers import Tick, progress_bar
from .guide import Guide, Parameters, starting_parameters
from .summary import Draws, Sites, summarise, training_data

_FINAL_RATE = 0.1  # as a share of the first
# Passes in which only the documents move: against unfitted ones, the topics would drift together.
_SETTLING_PASSES = 5
# Added to the starting counts, and soon fades. Mean-field updates never revive a count near 0.
_START_SMOOTHING, _HARMLESS_REMAINDER = 3.0, 1e-3
_FEWEST_STEPS, _FEWEST_PASSES = 1000, 40
# A short memory suits parameters that are visited once a pass.
_MEMORY = 0.99
# The slope of a softmax's logit is now and then huge. Adam would cut that down to size, and so let
# every logit spread without end, unless its memory is long and its steps are short.
_LOGITS_MEMORY, _LOGITS_RATE, _TOPIC_DRAWS = 0.9999, 0.3, 300
_adam = partial(Adam, b1=0.8)


class Batch(NamedTuple):
    rows: np.ndarray  # its documents' positions in the corpus
    data: Documents


def run_svi(
    model: Model, corpus: Corpus, method: SVI, seed: int, progress: bool, init: WarmStart | None
) -> list[ChainEstimate]:
    label, estimates = f"{type(model).__name__} SVI", []
    use = "SVI deals the documents into batches"
    check_exchangeable(model, len(corpus), len(corpus.vocabulary), use)
    family = family_of(model)
    firsts = [family.first_values(corpus, seed, chain, init) for chain in range(method.chains)]
    with declaring():
        data = training_data(model, corpus)
        batches = deal_batches(corpus, method.batch_size or len(corpus), data.seeds)
        batches = [Batch(rows, own.read_by(model, with_responses=True)) for rows, own in batches]
        rates = schedule(method, len(batches))
        with progress_bar(method.chains * len(rates), label, "steps", progress) as bar:
            for chain in range(method.chains):
                rng = stream(seed, Purpose.START, chain)
                keys = jax.random.split(jax_key(seed, Purpose.DECLARED, chain), 3)
                guesses = prior_sites(starting_priors(model, init))
                guesses[TOPIC_WORD] = rough_topic_counts(model, corpus, rng, init)
                guesses[TOPIC_WORD] += _START_SMOOTHING
                start = starting_parameters(model, batches[0].data, guesses, firsts[chain])
                _start_from_word_counts(start[0].counts, guesses[TOPIC_WORD].mean(0), rng)
                paces = np.column_stack([rates, np.full(len(rates), _MEMORY)])
                if firsts[chain]:
                    paces[:, 1], paces[:, 3] = _LOGITS_RATE * rates[:, 1], _LOGITS_MEMORY
                fitted, elbo = _optimise(model, paces, batches, start, rng, keys[0], bar.update)
                means = _mean_topics(model, fitted, data, keys[1]) if firsts[chain] else {}
                draw_keys = jax.random.split(keys[1], method.draws)
                draws: Draws = ((_draw(model, fitted, data, k) | means, {}) for k in draw_keys)
                estimate = summarise(model, corpus, data, draws, keys[2])
                estimates.append(estimate.changed(objective=elbo))
    return estimates


def _start_from_word_counts(
    counts: dict[str, Any], typical: np.ndarray, rng: np.random.Generator
) -> None:
    """A variant's other distributions over words start as noisy copies of an average topic.

    From a flat start they would lose every word to the topics, and never recover.
    """
    for name, flat in counts.items():
        if name != TOPIC_WORD and flat.shape[-1] == len(typical):
            counts[name] = typical * rng.uniform(0.5, 1.5, flat.shape)


def schedule(method: SVI, num_batches: int) -> np.ndarray:
    """For each step, the rates of the topics' counts, the shared normals and a batch's normals."""
    steps = method.steps or max(_FEWEST_STEPS, _FEWEST_PASSES * num_batches)
    if steps < num_batches:
        raise InputError(
            f"{steps:,} steps cannot visit all {num_batches:,} minibatches. Raise ",
            Option("steps"),
            " or batch_size.",
        )
    own = method.learning_rate * _FINAL_RATE ** ((np.arange(steps) / steps) ** 2)
    shared = own * (np.arange(steps) >= min(_SETTLING_PASSES * num_batches, steps // 5))
    # The topics remember at least a pass, or they would forget the rare words of other batches.
    counts = np.minimum(shared, 1 / num_batches)
    if np.prod(1 - counts) > _HARMLESS_REMAINDER:
        warn(
            AccuracyWarning(
                f"{steps:,} steps are too few for SVI to forget its start, so the topics will be "
                "too flat. Raise ",
                Option("steps"),
                ".",
            )
        )
    return np.stack([counts, shared, own], axis=1)


def deal_batches(corpus: Corpus, batch_size: int, seeds: Seeds = NO_SEEDS) -> list[Batch]:
    """They hold about as many tokens, and so need little padding."""
    members = corpus.tokens.dealt(math.ceil(len(corpus) / batch_size))
    padded = Documents.batches(
        [corpus.tokens.take(rows) for rows in members], len(corpus.vocabulary), seeds
    )
    return list(map(Batch, members, jax.device_put(padded)))


def batch_elbo(
    model: Model,
    parameters: Parameters,
    data: Documents,
    size: int,
    num_batches: int,
    key: jax.Array,
) -> jax.Array:
    """An unbiased estimate of the corpus's bound, from a batch of `size` documents and padding."""
    with Guide(parameters, key) as guide:
        model.declare(data)
    is_real = jnp.arange(data.num_documents) < size
    return guide.shared_elbo() + num_batches * (guide.document_elbo() * is_real).sum()


class _State(NamedTuple):
    counts: dict[str, Any]
    adam: Any  # holds the normals

    @classmethod
    def of(cls, parameters: Parameters) -> "_State":
        return cls(parameters.counts, _adam(0.0).init(parameters.normals))

    @property
    def parameters(self) -> Parameters:
        return Parameters(self.counts, _adam(0.0).get_params(self.adam))

    def moved(self, slopes: Parameters, count_rate: Any, adam_rate: Any, memory: Any) -> "_State":
        counts = jax.tree.map(
            lambda old, new: old + count_rate * (new - old), self.counts, slopes.counts
        )
        downhill = jax.tree.map(jnp.negative, slopes.normals)
        return _State(counts, _adam(adam_rate, b2=memory).update(downhill, self.adam))


def _optimise(
    model: Model,
    rates: np.ndarray,
    batches: list[Batch],
    start: tuple[Parameters, Parameters],
    rng: np.random.Generator,
    key: jax.Array,
    tick: Tick,
) -> tuple[Parameters, np.ndarray]:
    """The parameters for the whole corpus, and the mean bound of each whole pass over it.

    `rates` are a `schedule`, with a last column for the memory of the shared normals' steps.
    """
    count = len(batches)
    shared, own = _State.of(start[0]), [_State.of(start[1])] * count
    order = np.concatenate([rng.permutation(count) for _ in range(0, len(rates), count)])
    elbo = np.zeros(len(rates))
    for number, position in enumerate(order[: len(rates)]):
        rows, data = batches[position]
        shared, own[position], elbo[number] = _step(
            model,
            shared,
            own[position],
            data,
            len(rows),
            count,
            rates[number],
            jax.random.fold_in(key, number),
        )
        if not np.isfinite(elbo[number]):
            raise InputError("SVI diverged. Lower learning_rate.")
        tick()
    corpus_order = np.argsort(np.concatenate([batch.rows for batch in batches]))

    def gather(*arrays: np.ndarray) -> np.ndarray:
        real = [array[: len(batch.rows)] for array, batch in zip(arrays, batches, strict=True)]
        return np.concatenate(real)[corpus_order]

    by_document = jax.tree.map(gather, *jax.device_get([state.parameters for state in own]))
    by_pass = elbo[: len(elbo) // count * count].reshape(-1, count).mean(1)
    return shared.parameters.merged(by_document), by_pass


@partial(jax.jit, static_argnums=0)
def _step(
    model: Model,
    shared: _State,
    own: _State,
    data: Documents,
    size: int,
    num_batches: int,
    rates: np.ndarray,
    key: jax.Array,
) -> tuple[_State, _State, jax.Array]:
    def elbo(shared: Parameters, own: Parameters) -> jax.Array:
        return batch_elbo(model, shared.merged(own), data, size, num_batches, key)

    value, slopes = jax.value_and_grad(elbo, (0, 1))(shared.parameters, own.parameters)
    own_slopes = jax.tree.map(lambda slope: slope / num_batches, slopes[1])
    return (
        shared.moved(slopes[0], rates[0], rates[1], rates[3]),
        own.moved(own_slopes, 1.0, rates[2], _MEMORY),
        value,
    )


@partial(jax.jit, static_argnums=0)
def _draw(model: Model, parameters: Parameters, data: Documents, key: jax.Array) -> Sites:
    with Guide(parameters, key) as guide:
        model.declare(data)
    return guide.values


@partial(jax.jit, static_argnums=0)
def _mean_topics(model: Model, parameters: Parameters, data: Documents, key: jax.Array) -> Sites:
    """Topics that are no Dirichlet have no mean in closed form, and a few draws are too noisy."""

    def add(number: jax.Array, total: jax.Array) -> jax.Array:
        with handlers.trace() as trace, Guide(parameters, jax.random.fold_in(key, number)):
            model.declare(data)
        return total + trace[TOPIC_WORD]["value"] / _TOPIC_DRAWS

    blank = jnp.zeros((model.num_topics, data.num_words))
    return {TOPIC_WORD: jax.lax.fori_loop(0, _TOPIC_DRAWS, add, blank)}
