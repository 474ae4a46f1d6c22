"""The samplers of the sentence models with further sources of words."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np

from ...gibbs.bundled_sources import sources_of
from ...gibbs.offers import Offers
from ...gibbs.sentences import SentenceSampler
from ...gibbs.sourced_proposal import SourcedProposal
from ...gibbs.sources import SourcedSampler, Sources
from ...gibbs.state import State
from ..core.htmm import HTMMSampler
from ..core.sbtm import SBTMSampler

LISTS_FROM = 250  # topics


class _SourcedSentenceSampler(SourcedSampler, SentenceSampler):
    @staticmethod
    def rare_words(num_topics: int) -> int | None:
        return 4 * num_topics if num_topics >= LISTS_FROM else None

    def offers(self, state: State) -> Offers | None:
        if "sources" not in state.arrays:
            return super().offers(state)
        if self.widest_bundle(state.counts.num_topics):
            return None
        given = float(state.priors["beta"]), Sources.of(self.history, state), self._longest_step
        sourced = SourcedProposal.of(state.counts, *given)
        return Offers(sourced.gains, sourced=sourced)

    def bundled_sources(self, states: Sequence[State]) -> AbstractContextManager[Any]:
        if "sources" not in states[0].arrays:
            return super().bundled_sources(states)
        return sources_of(self.history, states, self._longest_step)

    @cached_property
    def _longest_step(self) -> int:
        return int(np.diff(self.text.token_offsets).max(initial=0))


class SourcedSBTMSampler(_SourcedSentenceSampler, SBTMSampler):
    pass


class SourcedHTMMSampler(_SourcedSentenceSampler, HTMMSampler):
    pass
