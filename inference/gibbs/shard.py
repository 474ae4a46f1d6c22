"""A run of documents in one chain, with all that is known of them. It stays on its worker."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...corpus.tokens import Tokens
from ...models.priors import PRIOR_NAMES, Priors
from ..document_means import DocumentMeans, Plan, Totals
from .counts import Counts
from .state import Sampler, State
from .tallies import Tally


@dataclass
class Progress:
    """All of a shard that changes."""

    topics: np.ndarray
    drawn: np.ndarray | None
    means: DocumentMeans = field(default_factory=DocumentMeans)


class ShardDraw(NamedTuple):
    tally: Tally
    totals: Totals
    assignments: np.ndarray | None


class Shard:
    """A `Team` calls the methods that take `counts`. Their `keys` have a row for each shard."""

    progress: Progress

    def __init__(self, number: int, tokens: Tokens, sampler: Sampler) -> None:
        self.number, self.tokens, self.sampler = number, tokens, sampler
        # While a chain starts: the model's sampler, and where each seeded step is held, or -1.
        self.own_sampler, self.wanted = sampler, np.zeros(0, int)
        self._prepared: dict[str, Any] = {}

    def rng(self, keys: np.ndarray) -> np.random.Generator:
        return np.random.default_rng(keys[self.number])

    def place(self, topics: np.ndarray) -> None:
        self.progress = Progress(topics, self.sampler.all_drawn())

    def restore(self, progress: Progress) -> None:
        self.progress = deepcopy(progress)

    def current(self, _: Counts) -> Progress:
        return self.progress

    def count_in(self, counts: Counts) -> None:
        counts.add(self.sampler.text, self.progress.topics)

    def sweep(
        self, counts: Counts, priors: Priors, keys: np.ndarray, tallied: tuple[str, ...] = ()
    ) -> Tally:
        state = self._state(counts, priors)
        self.sampler.sweep(state, keys[self.number, 0])
        return Tally.of(self.sampler, state, tallied, keys[self.number, 1])

    def draw(
        self, counts: Counts, priors: Priors, plan: Plan, number: int, keep_assignments: bool
    ) -> ShardDraw:
        """Fold the state into the documents' means as draw `number`, from 1."""
        state = self._state(counts, priors)
        transitions = partial(self.sampler.mean_transition, state)
        totals = self.progress.means.add(plan, number, self.tokens, state.topics, transitions)
        tally = Tally.of(self.sampler, state, PRIOR_NAMES, np.uint64(0))
        return ShardDraw(tally, totals, self._assignments(plan) if keep_assignments else None)

    def _state(self, counts: Counts, priors: Priors) -> State:
        return State(self.progress.topics, self.progress.drawn, counts, priors, self._prepared)

    def _assignments(self, plan: Plan) -> np.ndarray:
        if plan.unit == "word":
            return self.progress.topics.astype(np.int16)
        topics = np.full(len(self.tokens.spans), -1, np.int16)
        topics[np.diff(self.tokens.sentence_offsets) > 0] = self.progress.topics
        return topics
