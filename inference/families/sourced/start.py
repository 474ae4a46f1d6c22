"""Where the sources of a chain's tokens start."""

import numpy as np

from ....corpus.spread import spread
from ....models.sourced import BACKGROUND
from ...gibbs.chain import Chain
from ...gibbs.counts import Counts
from ...gibbs.shard import Shard
from ...gibbs.sources import FROM_BACKGROUND, FROM_TOPIC, SEEDS
from ...warm_start import WarmStart
from ...workers import Tick


class SourcedChain(Chain):
    """Its topics start as a plain model's do. The sources come after them."""

    def start(self, init: WarmStart | None, tick: Tick) -> None:
        super().start(init, tick)
        corpus = self._context.corpus
        given = self._context.seeds  # an update brings the background's earlier words
        seeds = given.background
        seeds = seeds if len(seeds) else self._context.family.background_seeds(corpus)
        in_topics = np.bincount(given.words, given.counts, len(seeds))[: len(seeds)]
        self.group.read(_first_sources, np.flatnonzero(seeds > in_topics))
        if len(seeds):
            evenly = spread(corpus.tokens, len(seeds))
            self.priors = self.priors | {BACKGROUND: evenly / evenly.sum(), SEEDS: seeds}
        self._recount()


def _first_sources(shard: Shard, _: Counts, common: np.ndarray) -> None:
    """A topic soon takes back a common word that it needs, but is slow to give one up."""
    sources = np.where(np.isin(shard.tokens.words, common), FROM_BACKGROUND, FROM_TOPIC)
    shard.progress.arrays["sources"] = sources.astype(np.uint8)
