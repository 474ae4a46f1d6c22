"""What the samplers of sentence models share: a kernel for few topics, and one for many."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from .bundle import Bundle, bundle_of
from .offers import Offers
from .proposal import Proposal
from .state import Sampler, State

PROPOSALS_FROM = 65  # topics


class SentenceSampler(Sampler):
    """With `offers` it takes Metropolis-Hastings steps. Else a lone chain is a bundle of one."""

    @staticmethod
    def rare_words(num_topics: int) -> int | None:
        return num_topics // 16 if num_topics >= PROPOSALS_FROM else None

    @staticmethod
    def widest_bundle(num_topics: int) -> int:
        """More tables would crowd each other out of the cache."""
        return 4 if num_topics < PROPOSALS_FROM else 0

    def sweep(self, state: State, key: np.uint64) -> None:
        if (offers := self.offers(state)) is None:
            return self.sweep_bundle([state], [key])
        self.sweep_by_proposals(state, offers, key)

    def offers(self, state: State) -> Offers | None:
        if state.counts.lists is None:
            return None
        plain = Proposal.of(state.counts, float(state.priors["beta"]))
        return Offers(plain.gains, plain)

    def sweep_bundle(self, states: Sequence[State], keys: Sequence[np.uint64]) -> None:
        with bundle_of(states, keys) as bundle, self.bundled_sources(states) as sources:
            self.sweep_exactly(bundle, sources, states)

    def bundled_sources(self, states: Sequence[State]) -> AbstractContextManager[Any]:
        """Where the tokens come from, or None if all come from their topic."""
        return nullcontext()

    @abstractmethod
    def sweep_exactly(self, bundle: Bundle, sources: Any, states: Sequence[State]) -> None: ...

    @abstractmethod
    def sweep_by_proposals(self, state: State, offers: Offers, key: np.uint64) -> None: ...
