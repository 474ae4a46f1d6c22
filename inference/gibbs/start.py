"""Where a chain starts."""

from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Any

import numpy as np

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.disclda import DiscLDA
from ...models.gdlda import GDLDA
from ...models.lda import LDA
from ...models.nonparametric import NonparametricModel
from ...models.priors import SMALLEST_PRIOR, Priors, largest_prior
from ...models.two_level import TwoLevelModel
from ...models.zoo import has_marks, has_structure, needs_own_kernels
from ..compiled.jit import kernel
from ..warm_start import WarmStart
from ..workers import Tick
from .counts import Counts
from .fixed import sweeps_under
from .lda import LDASampler
from .merging import merged_labels
from ..families.supervised.class_start import first_unknowns, keep_to_blocks, token_classes, topics_by_class
from .samplers import sampler_class
from .seeding import hold_seeds
from .context import RunContext
from .shard import Shard
from ..families.structure.upper_start import start_upper
from .group import LocalGroup, ShardGroup
from .text import Text

# Whole sentences hardly move once placed, so words find the topics first. A diffuse mixture and
# sharp topics make words group by their company, not by their document.
PILOT_SWEEPS = 50
_PILOT_ALPHA, _PILOT_BETA = 0.5, 0.01
_WARM_SWEEPS = 10

# Sweeps seldom part two themes that share a topic, or join the halves of one. So a sentence model
# starts with a surplus of topics, and merges it away in stages.
MOST_SURPLUS = 100
_SURPLUS_PER_TOPIC, _FEWEST_SENTENCES_PER_TOPIC = 2, 20
_STAGES, _SWEEPS_PER_STAGE = 6, 3
_MOST_TOPICS_TO_MERGE = 99  # past this, the surplus costs time and memory, and gains nothing


def starting_priors(model: Model, init: WarmStart | None = None) -> Priors:
    size = model.num_topics
    learned = _plain_priors(model, model.learned_priors)
    learned |= {name: np.ones(size) for name in model.proportional_priors}
    for name, value in (init.priors if init else {}).items():
        learned[name] = np.asarray(np.clip(value, SMALLEST_PRIOR, largest_prior(name)))
    return learned | model.fixed_priors


def starting_sweeps(context: RunContext, init: WarmStart | None) -> int:
    if init:
        return _WARM_SWEEPS
    model, (surplus, *stages) = context.model, _surpluses(context)
    is_seeded = bool(model.seed_words)
    pilots = is_seeded if isinstance(model, LDA) else 1 + (is_seeded and model.unit != "word")
    return _pilot_sweeps(surplus) * pilots + _SWEEPS_PER_STAGE * len(stages)


def start(
    context: RunContext, group: ShardGroup, rng: np.random.Generator, tick: Tick, init: WarmStart | None
) -> Priors:
    """Each sentence takes the commonest topic of its words in a pilot, and any surplus is merged.

    A model of words keeps the pilot's topics, but LDA and the models built on it need none.
    """
    model, priors = context.model, starting_priors(context.model, init)
    context.hand_out_response(group)
    if init:
        _warm(model, group, rng, tick, init, priors)
    elif not starting_sweeps(context, init):
        group.read(_scatter, model.num_topics, group.keys(rng))
    else:
        surpluses = _surpluses(context)
        _pilot(context, group, rng, tick, surpluses[0])
        if model.unit == "word":
            group.read(keep_pilot)
        else:
            group.read(_end_pilot, len(model.seed_words or ()), group.keys(rng))
        for surplus, left in pairwise(surpluses):
            _merge(context, group, rng, tick, surplus, left)
    if has_marks(model):
        group.read(mark, group.keys(rng))
    if isinstance(model, TwoLevelModel):
        priors = start_upper(model, group, priors, "alpha" in (init.priors if init else ()))
    if isinstance(model, DiscLDA):
        group.read(keep_to_blocks, model, group.keys(rng))
    if context.response is not None:
        priors |= first_unknowns(model, context.response)
    context.recount(group, sampler_class(model))
    if not init and model.seed_words is not None and model.unit != "word":
        hold_seeds(group, context.seeds, priors, PILOT_SWEEPS, rng, tick)
    return priors


def first_topics(
    context: RunContext, group: ShardGroup, rng: np.random.Generator, tick: Tick, init: WarmStart | None
) -> None:
    """A topic for each token, as the setting's LDA finds them, whatever the shards' own model."""
    group.read(_begin_pilot, context.model.num_topics, group.keys(rng))
    if init:
        _warm(context.model, group, rng, tick, init, starting_priors(context.model))
    else:
        _pilot(context, group, rng, tick)


def rough_topic_counts(
    model: Model,
    corpus: Corpus,
    rng: np.random.Generator,
    init: WarmStart | None,
) -> np.ndarray:
    """Topic by word counts to start an optimiser from."""
    if init:
        return init.topic_word * (corpus.num_tokens / model.num_topics)
    shard = Shard(0, corpus.tokens, LDASampler(Text.of(corpus.tokens, "word", 0)))
    _pilot(RunContext.of(model, corpus), LocalGroup([shard], 1), rng, lambda: None)
    counts = np.zeros((model.num_topics, len(corpus.vocabulary)))
    np.add.at(counts, (shard.progress.topics, corpus.tokens.words), 1.0)
    return counts


def _warm(
    model: Model, group: ShardGroup, rng: np.random.Generator, tick: Tick, init: WarmStart, priors: Priors
) -> None:
    group.read(_settle, model, init.topic_word, priors, group.keys(rng))
    for _ in range(_WARM_SWEEPS):
        tick()


def _plain_priors(model: Model, names: Iterable[str], surplus: int = 0) -> Priors:
    size = model._declared_topics + surplus
    values: dict[str, Any] = {"alpha": 2 / size, "beta": 0.05, "gamma": 1 / size, "epsilon": 0.7}
    values |= {"delta": 10.0, "eta": 0.5, "discount": 0.5, "omega": 0.05, "kappa": 0.5}
    values |= {"rho": 0.5, "zeta": (4.0, 1.0), "noise": 1.0, "spread": 5.0}
    if isinstance(model, GDLDA):  # the same Dirichlet, as sticks
        values["alpha"] *= model._proportion_counts("alpha")
    if isinstance(model, NonparametricModel):
        values |= {"alpha": 2.0, "gamma": 1.0}
    shapes = {name: np.add(model._prior_shape(name), surplus).astype(int) for name in names}
    return {name: np.full(shape, values[name]) for name, shape in shapes.items()}


def _surpluses(context: RunContext) -> list[int]:
    """The topics beyond the model's own at each stage, down to 0."""
    model, size = context.model, context.model.num_topics
    # Seed words tie a topic to its number, which merging would not keep.
    is_seeded = model.seed_words is not None
    if model.unit == "word" or is_seeded or not 1 < size <= _MOST_TOPICS_TO_MERGE:
        return [0]
    room = len(context.corpus.tokens.spans) // _FEWEST_SENTENCES_PER_TOPIC - size
    most = max(min(_SURPLUS_PER_TOPIC * size, MOST_SURPLUS, room), 0)
    sizes = np.geomspace(size + most, size, _STAGES + 1)
    return sorted({round(each) - size for each in sizes}, reverse=True)


def _merge(
    context: RunContext, group: ShardGroup, rng: np.random.Generator, tick: Tick, surplus: int, left: int
) -> None:
    """Let the sentences settle, and merge topics until the surplus is `left`. Counts go stale."""
    model, size = context.model, context.model.num_topics
    context.recount(group, sampler_class(model), size + surplus)
    priors = _plain_priors(model, model.prior_names, surplus)
    for _ in range(_SWEEPS_PER_STAGE):
        group.change(Shard.sweep, priors, group.keys(rng))
        tick()
    group.read(_relabel, merged_labels(group.counts, float(priors["beta"]), size + left))


def _relabel(shard: Shard, _: Counts, labels: np.ndarray) -> None:
    shard.place(labels[shard.progress.topics])


def _pilot_sweeps(surplus: int) -> int:
    """The stages make up for a shorter pilot."""
    return PILOT_SWEEPS // 2 if surplus else PILOT_SWEEPS


def _pilot(
    context: RunContext, group: ShardGroup, rng: np.random.Generator, tick: Tick, surplus: int = 0
) -> None:
    """Leaves each shard with a topic for each token."""
    size, corpus = context.model.num_topics + surplus, context.corpus
    group.read(_begin_pilot, size, group.keys(rng))
    context.recount(group, LDASampler, size)
    # In short documents a smaller alpha is needed, or the prior would drown out the words.
    mean_length = corpus.num_tokens / np.count_nonzero(~corpus.is_empty)
    alpha = min(_PILOT_ALPHA, mean_length / (8 * size))
    priors = {"alpha": np.full(size, alpha), "beta": np.array(_PILOT_BETA)}
    if context.model.seed_words is not None:
        return hold_seeds(group, context.seeds, priors, PILOT_SWEEPS, rng, tick)
    for _ in range(_pilot_sweeps(surplus)):
        group.change(Shard.sweep, priors, group.keys(rng))
        tick()


def _scatter(shard: Shard, _: Counts, size: int, keys: np.ndarray) -> None:
    rng = shard.rng(keys)
    if (codes := token_classes(shard)) is not None:
        return shard.place(topics_by_class(codes, size, rng))
    shard.place(rng.integers(size, size=shard.sampler.text.num_steps, dtype=np.uint16))


def _settle(
    shard: Shard, _: Counts, model: Model, topic_word: np.ndarray, priors: Priors, keys: np.ndarray
) -> None:
    sampler = shard.sampler
    if needs_own_kernels(model) or has_structure(model):
        sampler = LDASampler(sampler.text)
    if has_structure(model) or isinstance(model, DiscLDA):
        priors = starting_priors(LDA(model.num_topics))
    sweeps = sweeps_under(sampler, topic_word, priors, shard.rng(keys))
    shard.place(next(islice(sweeps, _WARM_SWEEPS - 1, None)))


def _begin_pilot(shard: Shard, counts: Counts, size: int, keys: np.ndarray) -> None:
    shard.sampler = LDASampler(Text.of(shard.tokens, "word", 0))
    _scatter(shard, counts, size, keys)


def keep_pilot(shard: Shard, _: Counts) -> None:
    shard.sampler = shard.own_sampler


def mark(shard: Shard, _: Counts, keys: np.ndarray) -> None:
    shard.progress.marks = shard.sampler.first_marks(shard.rng(keys))


def _end_pilot(shard: Shard, counts: Counts, named: int, keys: np.ndarray) -> None:
    shard.sampler, size = shard.own_sampler, counts.num_topics
    text = shard.sampler.text
    topics = np.empty(text.num_steps, np.uint16)
    _vote(shard.progress.topics, text.token_offsets, np.zeros(size, np.int64), topics)
    # The pilot fills a named topic up to the average size, with sentences that may not belong.
    if named < size:
        is_named = topics < named
        topics[is_named] = shard.rng(keys).integers(named, size, np.count_nonzero(is_named))
    shard.place(topics)


@kernel
def _vote(
    by_token: np.ndarray, token_offsets: np.ndarray, votes: np.ndarray, topics: np.ndarray
) -> None:
    for step in range(len(topics)):
        most = 0
        for token in range(token_offsets[step], token_offsets[step + 1]):
            votes[by_token[token]] += 1
            if votes[by_token[token]] > most:
                most, topics[step] = votes[by_token[token]], by_token[token]
        for token in range(token_offsets[step], token_offsets[step + 1]):
            votes[by_token[token]] = 0
