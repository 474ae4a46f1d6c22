"""What the chains of one fit have in common."""

from dataclasses import dataclass

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.response import Response
from ...models.base import Model
from ...models.seeds import Seeds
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

    @classmethod
    def of(cls, model: Model, corpus: Corpus, response: Response | None = None) -> "Setting":
        totals = corpus.tokens.word_counts(len(corpus.vocabulary))
        return cls(model, corpus, Seeds.of(model, corpus), totals, response)

    def hand_out_response(self, team: Team) -> None:
        """A model with one has one shard."""
        if self.response is not None:
            team.read(Shard.take_response, self.response)

    def recount(self, team: Team, sampler: type[Sampler], surplus: int = 0) -> None:
        """Build the team's counts from its shards' topics, as this sampler wants them.

        A `surplus` of topics leaves the layout as it is, so that no other kernel is compiled.
        """
        size = self.model.num_topics
        rare = sampler.rare_words(size)
        team.reset(Counts.of_seeds(self.word_totals, size + surplus, rare, self.seeds))
        team.change(Shard.count_in)
