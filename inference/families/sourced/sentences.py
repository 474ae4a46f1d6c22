"""The samplers of the sentence models with further sources of words."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np

from ...gibbs.bundled_sources import sources_of
from ...gibbs.sentences import SentenceSampler
from ...gibbs.sources import SourcedSampler
from ...gibbs.state import State
from ..core.htmm import HTMMSampler
from ..core.sbtm import SBTMSampler


class _SourcedSentenceSampler(SourcedSampler, SentenceSampler):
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
