"""What the samplers of models with a response, or a link or class for each token, share."""

from abc import abstractmethod

import numpy as np

from ...corpus.tokens import Tokens
from ...models.base import Model
from .counts import Counts
from .shard import Shard
from .state import Sampler, State
from .text import Text


class WholeSampler(Sampler):
    """Its tables or its weights are the whole corpus's, so it cannot be split into shards."""

    def __init__(self, model: Model, tokens: Tokens, num_words: int) -> None:
        super().__init__(Text.of(tokens, model.unit, num_words))
        self.model, self.num_words = model, num_words

    @classmethod
    def of(cls, model: Model, tokens: Tokens, num_words: int) -> Sampler:
        return cls(model, tokens, num_words)

    @staticmethod
    def rare_words(num_topics: int) -> None:
        return None


class MarkedSampler(WholeSampler):
    @abstractmethod
    def first_marks(self, rng: np.random.Generator) -> np.ndarray: ...

    def stepping(self, state: State) -> np.ndarray | None:
        """A token that its mark kept from drawing a topic takes no step."""
        return self.drawn(state)


def place_marks(shard: Shard, _: Counts, keys: np.ndarray) -> None:
    assert isinstance(shard.sampler, MarkedSampler)
    shard.progress.arrays["marks"] = shard.sampler.first_marks(shard.rng(keys))
