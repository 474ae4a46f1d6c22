"""What the chains of one fit have in common."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ...corpus.corpus import Corpus
from ...corpus.response import Response
from ...models.base import Model
from ...models.seeds import Seeds
from ..family import family_of
from ..means.documents import Plan
from .counts import Counts
from .group import ShardGroup
from .passages import Passages
from .shard import Shard
from .state import Sampler

if TYPE_CHECKING:
    from ..families.sampled import SampledFamily


@dataclass(frozen=True)
class RunContext:
    family: "SampledFamily"
    corpus: Corpus
    seeds: Seeds
    response: Response | None
    plan: Plan
    tuning: int = 0  # the sweeps in which a sampler may tune itself

    @classmethod
    def of(cls, model: Model, corpus: Corpus, response: Response | None = None) -> "RunContext":
        return cls(
            family_of(model), corpus, Seeds.of(model, corpus), response, Plan.of(model, corpus)
        )

    @property
    def model(self) -> Model:
        return self.family.model

    @cached_property
    def passages(self) -> Passages | None:
        """None if the chains do not start from clusters of them."""
        # Seed words tie a topic to its number, which clusters know nothing of.
        if not self.family.starts_from_passages or self.model.seed_words is not None:
            return None
        return Passages.of(self.corpus, self.model.num_topics)

    @cached_property
    def prefers_pilot(self) -> bool:
        """To the `passages`, where there are any."""
        return self.passages is not None and self.family.prefers_pilot(self)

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
        group.reset(Counts.of_seeds(self.corpus._word_counts, size, rare, self.seeds))
        group.change(Shard.count_in)
