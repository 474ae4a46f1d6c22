"""What the chains of one fit have in common."""

from dataclasses import dataclass

import numpy as np

from ...corpus.corpus import Corpus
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

    @classmethod
    def of(cls, model: Model, corpus: Corpus) -> "Setting":
        totals = corpus.tokens.word_counts(len(corpus.vocabulary))
        return cls(model, corpus, Seeds.of(model, corpus), totals)

    def recount(self, team: Team, sampler: type[Sampler]) -> None:
        """Build the team's counts from its shards' topics, as this sampler wants them."""
        size = self.model.num_topics
        team.reset(Counts.of_seeds(self.word_totals, size, sampler.rare_words(size), self.seeds))
        team.change(Shard.count_in)
