"""Where a chain with no fixed number of topics starts.

The exact moves split a topic that holds two themes, but seldom join two copies of one. So a chain
starts as an HDP with topics to spare, and merges the copies in stages.
"""

from dataclasses import replace

import numpy as np

from ....corpus.tokens import owners
from ....models.lda import LDA
from ....models.priors import Priors
from ...compiled.draws import new_key
from ...family import family_of
from ...gibbs.context import RunContext
from ...gibbs.counts import Counts
from ...gibbs.group import ShardGroup
from ...gibbs.merging import merge_gains
from ...gibbs.shard import Shard
from ...gibbs.start import first_topics
from ...gibbs.state import State
from ...gibbs.text import Text
from ...warm_start import WarmStart, starting_priors
from ...workers import Tick
from .sampler import WEIGHTS, HDPSampler, drawn_weights

STAGES, SWEEPS_PER_STAGE = 12, 8
_TOKENS_PER_TOPIC, _FEWEST_TOPICS, _MOST_TOPICS = 200, 8, 100  # of the pilot


def open_topics(
    context: RunContext,
    group: ShardGroup,
    rng: np.random.Generator,
    tick: Tick,
    init: WarmStart | None,
) -> Priors:
    """From LDA's topics. Leaves each shard with HDP's sampler, and the counts stale."""
    size = len(init.topic_word) if init else _pilot_size(context)
    first_topics(replace(context, family=family_of(LDA(size))), group, rng, tick, init)
    group.read(_use_hdp)
    return reopened(
        group, starting_priors(context.model, init) | {WEIGHTS: np.zeros(size + 1)}, rng
    )


def reopened(group: ShardGroup, priors: Priors, rng: np.random.Generator) -> Priors:
    """With weights for just the topics that the tokens now have."""
    (tables,) = group.read(_documents, len(priors[WEIGHTS]))
    (used,) = tables.nonzero()
    return priors | drawn_weights(len(tables), used, tables[used], float(priors["gamma"]), rng)


def merge_copies(shard: Shard, counts: Counts, priors: Priors, keys: np.ndarray) -> Priors:
    """Each topic, from the smallest up, is offered to the larger one whose words are most alike."""
    topics, gains = shard.progress.topics, np.triu(merge_gains(counts, float(priors["beta"])), 1)
    used, tokens = np.unique(topics, return_index=True)
    order = np.argsort(counts.sizes[used], kind="stable")
    gains, tokens = (gains + gains.T)[np.ix_(used[order], used[order])], tokens[order]
    gains[np.tri(len(gains), dtype=bool)] = -np.inf
    pairs = np.column_stack([tokens, tokens[gains.argmax(1)]])[:-1]
    state, key = State(topics, counts, priors, {}, {}), new_key(shard.rng(keys))
    assert isinstance(shard.sampler, HDPSampler)
    return shard.sampler.split_or_merge(state, pairs, True, key)


def _pilot_size(context: RunContext) -> int:
    return min(max(context.corpus.num_tokens // _TOKENS_PER_TOPIC, _FEWEST_TOPICS), _MOST_TOPICS)


def _use_hdp(shard: Shard, _: Counts) -> None:
    shard.sampler = HDPSampler(Text.of(shard.tokens, "word", 0))


def _documents(shard: Shard, _: Counts, size: int) -> np.ndarray:
    """That use each topic: the fewest tables that could serve it."""
    pairs = np.unique(owners(shard.tokens.document_token_offsets) << 16 | shard.progress.topics)
    return np.bincount(pairs & 0xFFFF, minlength=size)
