"""Making named topics form around their seed words.

The prior alone is too weak for that: a larger theme takes the topic over, or the topic dies. So the
start holds each sentence with a seed word in that word's topic while the others settle around it.
"""

import numpy as np

from ...corpus.tokens import owners
from ...models.priors import Priors
from ...models.seeds import Seeds
from ..workers import Tick
from .counts import Counts
from .group import ShardGroup
from .shard import Shard


def hold_seeds(
    group: ShardGroup,
    seeds: Seeds,
    priors: Priors,
    sweeps: int,
    rng: np.random.Generator,
    tick: Tick,
) -> None:
    """Make some sweeps, before each of which the seeded steps are put back."""
    group.read(_find_wanted, seeds, group.keys(rng))
    for _ in range(sweeps):
        group.change(_put_back)
        group.change(Shard.sweep, priors, group.keys(rng))
        tick()


def _find_wanted(shard: Shard, counts: Counts, seeds: Seeds, keys: np.ndarray) -> None:
    """For each step, the topic of one seed word of its sentence, or -1."""
    words, sentences = shard.tokens.words, owners(shard.tokens.sentence_offsets)
    by_word, by_sentence = np.full(counts.num_words, -1), np.full(len(shard.tokens.spans), -1)
    by_word[seeds.words] = seeds.topics
    found = shard.rng(keys).permutation(np.flatnonzero(by_word[words] >= 0))
    by_sentence[sentences[found]] = by_word[words[found]]
    starts = shard.sampler.text.token_offsets[:-1]
    shard.wanted = by_sentence[sentences[starts] if len(starts) else sentences].astype(np.int16)


def _put_back(shard: Shard, counts: Counts) -> None:
    counts.add(shard.sampler.text, shard.progress.topics, -1)
    shard.place(np.where(shard.wanted >= 0, shard.wanted, shard.progress.topics).astype(np.uint16))
    shard.count_in(counts)
