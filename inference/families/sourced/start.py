"""Where the sources of a chain's tokens start."""

import numpy as np

from ....corpus.spread import spread
from ....models.priors import Priors
from ....models.sourced import BACKGROUND
from ...gibbs.context import RunContext
from ...gibbs.counts import Counts
from ...gibbs.group import ShardGroup
from ...gibbs.shard import Shard
from ...gibbs.sources import FROM_BACKGROUND, FROM_TOPIC, SEEDS


def start_sources(context: RunContext, group: ShardGroup) -> Priors:
    """Gives the first background and its seeds, if the model has one."""
    seeds = context.family.background_seeds(context.corpus)
    group.read(_first_sources, np.flatnonzero(seeds))
    if not len(seeds):
        return {}
    evenly = spread(context.corpus.tokens, len(seeds))
    return {BACKGROUND: evenly / evenly.sum(), SEEDS: seeds}


def _first_sources(shard: Shard, _: Counts, common: np.ndarray) -> None:
    """A topic soon takes back a common word that it needs, but is slow to give one up."""
    sources = np.where(np.isin(shard.tokens.words, common), FROM_BACKGROUND, FROM_TOPIC)
    shard.progress.arrays["sources"] = sources.astype(np.uint8)
