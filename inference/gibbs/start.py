"""Where a chain starts."""

from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.lda import LDA
from ...models.priors import Priors
from ..compiled.jit import kernel
from ..warm_start import WarmStart, starting_priors
from ..workers import Tick, check_not_stopped
from .context import RunContext
from .counts import Counts
from .fixed import sweeps_under
from .group import LocalGroup, ShardGroup
from .lda import PlainLDASampler
from .merging import merged_labels
from .passages import place_by_passage
from .priors import log_joint
from .seeding import hold_seeds
from .shard import Shard
from .tallies import Tally
from .text import Text

if TYPE_CHECKING:
    from ..families.sampled import SampledFamily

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

# Where every passage mixes all the topics, their clusters say little, and sentences are slow to
# leave them. So a sentence model tries its pilot too, and uses that if it is clearly better.
# On real text the pilot's log joint leads by up to 0.03, yet replicates that start differently
# agree less. On simulated text whose passages say little, it leads by 0.045 or more.
_TRIAL_SWEEPS, _CLEAR_LEAD = 15, 0.04  # in nats a token
_MOST_TRIAL_TOKENS = 1_000_000


def starting_sweeps(context: RunContext, init: WarmStart | None) -> int:
    if init:
        return 0  # its few sweeps are one step, with no progress to show
    if context.passages and not context.prefers_pilot:
        return 0
    model, (surplus, *stages) = context.model, _surpluses(context)
    is_seeded = bool(model.seed_words)
    pilots = (is_seeded or context.family.needs_pilot) + (is_seeded and model.unit != "word")
    return _pilot_sweeps(surplus) * pilots + _SWEEPS_PER_STAGE * len(stages)


def start(
    context: RunContext,
    group: ShardGroup,
    rng: np.random.Generator,
    tick: Tick,
    init: WarmStart | None,
) -> Priors:
    """Place the steps by given topics, by clusters of passages, by a pilot, or else at random."""
    model, priors = context.model, starting_priors(context.model, init)
    context.hand_out_response(group)
    if init:
        group.read(_settle, context.family, init.topic_word, priors, group.keys(rng))
    elif context.passages and not context.prefers_pilot:
        _from_passages(context, group, rng)
    elif context.family.needs_pilot or model.seed_words:
        _from_pilot(context, group, rng, tick)
    else:
        group.read(_scatter, context.family, model.num_topics, group.keys(rng))
    priors = context.family.complete_start(context, group, priors, rng, init)
    context.recount(group, context.family.sampler)
    if not init and model.seed_words is not None and model.unit != "word":
        hold_seeds(group, context.seeds, priors, PILOT_SWEEPS, rng, tick)
    return priors


def is_pilot_better(context: RunContext) -> bool:
    """By one trial of each start, which depends on no seed, so that all chains can go by it."""
    corpus, rng = context.corpus, np.random.default_rng(0)
    if (stride := -(-corpus.num_tokens // _MOST_TRIAL_TOKENS)) > 1:
        corpus = corpus.take(np.flatnonzero(~corpus.is_empty)[::stride])
        context = RunContext.of(context.model, corpus)
    if context.passages is None:
        return False
    sampler = context.family.sampler_for(corpus.tokens, len(corpus.vocabulary))
    _from_passages(context, group := LocalGroup([Shard(0, corpus.tokens, sampler)], 1), rng)
    by_passages = _trial(context, group, rng)
    _from_pilot(context, group, rng, check_not_stopped)
    return _trial(context, group, rng) >= by_passages + _CLEAR_LEAD * corpus.num_tokens


def _from_passages(context: RunContext, group: ShardGroup, rng: np.random.Generator) -> None:
    passages = context.passages
    assert passages is not None
    place_by_passage(group, passages.offsets, passages.labels(context.model.num_topics, rng))


def _from_pilot(
    context: RunContext, group: ShardGroup, rng: np.random.Generator, tick: Tick
) -> None:
    """Each sentence takes the commonest topic of its words in a pilot, and any surplus is merged.

    A model of words keeps the pilot's topics, so the pilot itself merges its surplus.
    """
    model, surpluses = context.model, _surpluses(context)
    _pilot(context, group, rng, tick, surpluses[0])
    if model.unit != "word":
        group.read(_end_pilot, len(model.seed_words or ()), group.keys(rng))
    for surplus, left in pairwise(surpluses):
        _merge(context, group, rng, tick, surplus, left)
    if model.unit == "word":
        group.read(keep_pilot)


def _trial(context: RunContext, group: ShardGroup, rng: np.random.Generator) -> float:
    """The log joint after some sweeps under the first priors."""
    priors = starting_priors(context.model)
    context.recount(group, context.family.sampler)
    for left in reversed(range(_TRIAL_SWEEPS)):
        tallies = group.change(Shard.sweep, priors, group.keys(rng), () if left else tuple(priors))
    tally = Tally.total(tallies, priors)
    return log_joint(context.model, priors, group.counts, context.seeds, tally)


def first_topics(
    context: RunContext,
    group: ShardGroup,
    rng: np.random.Generator,
    tick: Tick,
    init: WarmStart | None,
) -> None:
    """A topic for each token, as the setting's LDA finds them, whatever the shards' own model."""
    group.read(_begin_pilot, context.family, context.model.num_topics, group.keys(rng))
    if init:
        priors = starting_priors(context.model)
        group.read(_settle, context.family, init.topic_word, priors, group.keys(rng))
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
    shard = Shard(0, corpus.tokens, PlainLDASampler(Text.of(corpus.tokens, "word", 0)))
    plain = LDA(
        model.num_topics,
        seed_words=model.seed_words and dict(model.seed_words),
        seed_strength=model.seed_strength,
    )
    _pilot(RunContext.of(plain, corpus), LocalGroup([shard], 1), rng, lambda: None)
    counts = np.zeros((model.num_topics, len(corpus.vocabulary)))
    np.add.at(counts, (shard.progress.topics, corpus.tokens.words), 1.0)
    return counts


def _surpluses(context: RunContext) -> list[int]:
    """The topics beyond the model's own at each stage, down to 0."""
    model, size = context.model, context.model.num_topics
    # Seed words tie a topic to its number, which merging would not keep.
    can_merge = model.seed_words is None and 1 < size <= _MOST_TOPICS_TO_MERGE
    if not can_merge or (model.unit == "word" and not _pilots_by_sentence(context)):
        return [0]
    room = len(context.corpus.tokens.spans) // _FEWEST_SENTENCES_PER_TOPIC - size
    most = max(min(_SURPLUS_PER_TOPIC * size, MOST_SURPLUS, room), 0)
    sizes = np.geomspace(size + most, size, _STAGES + 1)
    return sorted({round(each) - size for each in sizes}, reverse=True)


def _merge(
    context: RunContext,
    group: ShardGroup,
    rng: np.random.Generator,
    tick: Tick,
    surplus: int,
    left: int,
) -> None:
    """Let the steps settle, and merge topics until the surplus is `left`. Counts go stale."""
    model, size = context.model, context.model.num_topics
    if model.unit == "word":
        context.recount(group, PlainLDASampler, size + surplus)
        priors = _pilot_priors(context, size + surplus)
    else:
        context.recount(group, context.family.sampler, size + surplus)
        priors = model._first_priors(model.prior_names, surplus)
        for name in (name for name in priors if model._prior(name).is_proportional):
            priors[name] = priors[name] * (2 / (size + surplus))  # as diffuse as a mixture's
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
    size, by_sentence = context.model.num_topics + surplus, _pilots_by_sentence(context)
    group.read(_begin_pilot, context.family, size, group.keys(rng), by_sentence)
    context.recount(group, PlainLDASampler, size)
    priors = _pilot_priors(context, size)
    if context.model.seed_words is not None:
        return hold_seeds(group, context.seeds, priors, PILOT_SWEEPS, rng, tick)
    for _ in range(_pilot_sweeps(surplus)):
        group.change(Shard.sweep, priors, group.keys(rng))
        tick()


def _pilots_by_sentence(context: RunContext) -> bool:
    """Topics that always share a document can be told apart only by their sentences."""
    return context.family.mixes_by_sentence and context.model.seed_words is None


def _pilot_priors(context: RunContext, size: int) -> Priors:
    corpus, by_sentence = context.corpus, _pilots_by_sentence(context)
    mixtures = len(corpus.tokens.spans) if by_sentence else np.count_nonzero(~corpus.is_empty)
    # In short documents a smaller alpha is needed, or the prior would drown out the words.
    alpha = min(_PILOT_ALPHA, corpus.num_tokens / mixtures / (8 * size))
    return {"alpha": np.full(size, alpha), "beta": np.array(_PILOT_BETA)}


def _scatter(shard: Shard, _: Counts, family: "SampledFamily", size: int, keys: np.ndarray) -> None:
    shard.place(family.random_topics(shard, size, shard.rng(keys)))


def _settle(
    shard: Shard,
    _: Counts,
    family: "SampledFamily",
    topic_word: np.ndarray,
    priors: Priors,
    keys: np.ndarray,
) -> None:
    sampler, priors = family.warm_sampler(shard.sampler, priors)
    sweeps = sweeps_under(sampler, topic_word, priors, shard.rng(keys))
    shard.place(next(islice(sweeps, _WARM_SWEEPS - 1, None)))


def _begin_pilot(
    shard: Shard,
    counts: Counts,
    family: "SampledFamily",
    size: int,
    keys: np.ndarray,
    by_sentence: bool = False,
) -> None:
    text = Text.of(shard.tokens, "word", 0)
    if by_sentence:
        text = text._replace(document_offsets=shard.tokens.sentence_steps[0])
    shard.sampler = PlainLDASampler(text)
    _scatter(shard, counts, family, size, keys)


def keep_pilot(shard: Shard, _: Counts) -> None:
    shard.sampler = shard.own_sampler
    shard.place(shard.progress.topics)  # which gives it its own `first_arrays`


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
