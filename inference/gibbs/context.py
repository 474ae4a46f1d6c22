"""What the chains of one fit have in common."""

from dataclasses import dataclass

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.response import Response
from ...models.base import Model
from ...models.seeds import Seeds
from ..means.documents import Plan
from .counts import Counts
from .shard import Shard
from .state import Sampler
from .group import ShardGroup


@dataclass(frozen=True)
class RunContext:
    model: Model
    corpus: Corpus
    seeds: Seeds
    word_totals: np.ndarray
    response: Response | None
    plan: Plan

    @classmethod
    def of(cls, model: Model, corpus: Corpus, response: Response | None = None) -> "RunContext":
        totals = corpus.tokens.word_counts(len(corpus.vocabulary))
        return cls(model, corpus, Seeds.of(model, corpus), totals, response, Plan.of(model, corpus))

    def hand_out_response(self, group: ShardGroup) -> None:
        """A model with one has one shard."""
        if self.response is not None:
            group.read(Shard.take_response, self.response)

    def recount(self, group: ShardGroup, sampler: type[Sampler], slots: int | None = None) -> None:
        """Build the group's counts from its shards' topics, as this sampler wants them.

        `slots` beyond a fixed number of topics keep its layout, so no other kernel is compiled.
        """
        size = slots or self.model.num_topics
        rare = sampler.rare_words(self.model.num_topics or size)
        group.reset(Counts.of_seeds(self.word_totals, size, rare, self.seeds))
        group.change(Shard.count_in)
