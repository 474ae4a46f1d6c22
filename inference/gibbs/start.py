"""Where a chain starts."""

from itertools import islice

import numpy as np

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.priors import LARGEST_PRIOR, SMALLEST_PRIOR, Priors, prior_shape
from ..compiled.jit import kernel
from ..warm_start import WarmStart
from ..workers import Tick
from .counts import Counts
from .fixed import sweeps_under
from .lda import LDASampler
from .samplers import sampler_class
from .seeding import hold_seeds
from .setting import Setting
from .shard import Shard
from .team import LocalTeam, Team
from .text import Text

# Whole sentences hardly move once placed, so words find the topics first. A diffuse mixture and
# sharp topics make words group by their company, not by their document.
PILOT_SWEEPS = 50
_PILOT_ALPHA, _PILOT_BETA = 0.5, 0.01
_WARM_SWEEPS = 10


def starting_priors(model: Model, init: WarmStart | None = None) -> Priors:
    size = model.num_topics
    values = {"alpha": 2 / size, "beta": 0.05, "gamma": 1 / size, "epsilon": 0.7}
    learned = {
        name: np.full(prior_shape(name, size), values[name]) for name in model.learned_priors
    }
    learned |= {name: np.ones(size) for name in model.proportional_priors}
    for name, value in (init.priors if init else {}).items():
        learned[name] = np.asarray(np.clip(value, SMALLEST_PRIOR, LARGEST_PRIOR))
    return learned | model.fixed_priors


def starting_sweeps(model: Model, init: WarmStart | None) -> int:
    return (
        _WARM_SWEEPS if init else PILOT_SWEEPS * ((model.unit != "word") + bool(model.seed_words))
    )


def start(
    setting: Setting, team: Team, rng: np.random.Generator, tick: Tick, init: WarmStart | None
) -> Priors:
    """Each step takes the commonest topic of its words in a pilot. Plain LDA starts at random."""
    model, priors = setting.model, starting_priors(setting.model, init)
    if init:
        team.read(_settle, init.topic_word, priors, team.keys(rng))
        for _ in range(_WARM_SWEEPS):
            tick()
    elif not starting_sweeps(model, init):
        team.read(_scatter, model.num_topics, team.keys(rng))
    else:
        _pilot(setting, team, rng, tick)
        if model.unit != "word":
            team.read(_end_pilot, len(model.seed_words or ()), team.keys(rng))
    setting.recount(team, sampler_class(model))
    if not init and model.seed_words is not None and model.unit != "word":
        hold_seeds(team, setting.seeds, priors, PILOT_SWEEPS, rng, tick)
    return priors


def rough_topic_counts(
    model: Model, corpus: Corpus, rng: np.random.Generator, init: WarmStart | None
) -> np.ndarray:
    """Topic by word counts to start an optimiser from."""
    if init:
        return init.topic_word * (corpus.num_tokens / model.num_topics)
    shard = Shard(0, corpus.tokens, LDASampler(Text.of(corpus.tokens, "word", 0)))
    _pilot(Setting.of(model, corpus), LocalTeam([shard], 1), rng, lambda: None)
    counts = np.zeros((model.num_topics, len(corpus.vocabulary)))
    np.add.at(counts, (shard.progress.topics, corpus.tokens.words), 1.0)
    return counts


def _pilot(setting: Setting, team: Team, rng: np.random.Generator, tick: Tick) -> None:
    """Leaves each shard with a topic for each token."""
    size, corpus = setting.model.num_topics, setting.corpus
    team.read(_begin_pilot, size, team.keys(rng))
    setting.recount(team, LDASampler)
    # In short documents a smaller alpha is needed, or the prior would drown out the words.
    mean_length = corpus.num_tokens / np.count_nonzero(~corpus.is_empty)
    alpha = min(_PILOT_ALPHA, mean_length / (8 * size))
    priors = {"alpha": np.full(size, alpha), "beta": np.array(_PILOT_BETA)}
    if setting.model.seed_words is not None:
        return hold_seeds(team, setting.seeds, priors, PILOT_SWEEPS, rng, tick)
    for _ in range(PILOT_SWEEPS):
        team.change(Shard.sweep, priors, team.keys(rng))
        tick()


def _scatter(shard: Shard, _: Counts, size: int, keys: np.ndarray) -> None:
    shard.place(shard.rng(keys).integers(size, size=shard.sampler.text.num_steps, dtype=np.uint16))


def _settle(
    shard: Shard, _: Counts, topic_word: np.ndarray, priors: Priors, keys: np.ndarray
) -> None:
    sweeps = sweeps_under(shard.sampler, topic_word, priors, shard.rng(keys))
    shard.place(next(islice(sweeps, _WARM_SWEEPS - 1, None)))


def _begin_pilot(shard: Shard, counts: Counts, size: int, keys: np.ndarray) -> None:
    shard.sampler = LDASampler(Text.of(shard.tokens, "word", 0))
    _scatter(shard, counts, size, keys)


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
