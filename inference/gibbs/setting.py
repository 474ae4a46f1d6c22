"""What the chains of one fit have in common."""

from dataclasses import dataclass

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.response import Response
from ...models.base import Model
from ...models.seeds import Seeds
from ..document_means import Plan
from .counts import Counts
from .shard import Shard
from .state import Sampler
from .team import Team


@dataclass(frozen=True)
class Setting:
    model: Model
    corpus: Corpus
    seeds: Seeds
    word_totals: np.ndarray
    response: Response | None
    plan: Plan

    @classmethod
    def of(cls, model: Model, corpus: Corpus, response: Response | None = None) -> "Setting":
        totals = corpus.tokens.word_counts(len(corpus.vocabulary))
        return cls(model, corpus, Seeds.of(model, corpus), totals, response, Plan.of(model, corpus))

    def hand_out_response(self, team: Team) -> None:
        """A model with one has one shard."""
        if self.response is not None:
            team.read(Shard.take_response, self.response)

    def recount(self, team: Team, sampler: type[Sampler], slots: int | None = None) -> None:
        """Build the team's counts from its shards' topics, as this sampler wants them.

        `slots` beyond a fixed number of topics keep its layout, so no other kernel is compiled.
        """
        size = slots or self.model.num_topics
        rare = sampler.rare_words(self.model.num_topics or size)
        team.reset(Counts.of_seeds(self.word_totals, size, rare, self.seeds))
        team.change(Shard.count_in)
