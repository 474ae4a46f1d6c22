"""The samplers of TOT and NTOT: LDA's and TNG's kernels, under each topic's Beta over time."""

from typing import Any

import numpy as np
from scipy.special import betaln

from ....models.response_model import TimeModel
from ...compiled.jit import kernel
from ...gibbs.factors import Factor, Known
from ...gibbs.lda import LDASampler, MixtureSampler
from ...gibbs.marked import WholeSampler
from ...gibbs.mixture import Mixture
from ...gibbs.state import DrawSummary, State
from ...gibbs.tilts import Dates
from ..phrases.tng import TNGSampler


class _TimeSampler(WholeSampler, MixtureSampler):
    model: TimeModel

    def sweep(self, state: State, key: np.uint64) -> None:
        dates = Dates.of(state.counts, self._terms(state), self._times(state)[1])
        self.sweep_under(Mixture.of(state.counts, state.priors)._replace(dates=dates), state, key)
        state.prepared.pop("psi", None)

    def factors(self, state: State) -> tuple[Factor, ...]:
        by_topic = self._terms(state) * self._sums(state, self._times(state)[1])
        return *super().factors(state), Known(float(by_topic.sum()))

    def read(self, state: State) -> DrawSummary:
        found = super().read(state)
        return found._replace(parameters=found.parameters | {"psi": self._psi(state)})

    def _psi(self, state: State) -> np.ndarray:
        """Worked out once for the topics as they stand. A sweep or a new array outdates it."""
        if state.prepared.get("psi", (None,))[0] is not state.topics:
            state.prepared["psi"] = state.topics, self._fitted_psi(state)
        return state.prepared["psi"][1]

    def _fitted_psi(self, state: State) -> np.ndarray:
        """By moments. One uniform token gives an empty topic a Beta too."""
        if self.model.psi is not None:
            return np.full((self.model.num_topics, 2), self.model.psi)
        powers, _, blur = self._times(state)
        sums = self._sums(state, powers) + np.array([[1], [1 / 2], [1 / 3]])
        mean, square = sums[1:] / sums[0]
        total = mean * (1 - mean) / (square - mean**2 + blur) - 1
        return np.column_stack([mean * total, (1 - mean) * total])

    def _terms(self, state: State) -> np.ndarray:
        a, b = self._psi(state).T
        assert self.model.weight is not None
        return self.model.weight * np.array([-betaln(a, b), a - 1, b - 1])

    def _sums(self, state: State, by_document: np.ndarray) -> np.ndarray:
        sums = np.zeros((self.model.num_topics, 3))
        _sum_by_topic(self.text.document_offsets, state.topics, by_document, sums)
        return sums.T

    def _times(self, state: State) -> Any:
        """Their powers and logarithms, and the variance within the stretch that one stands for.

        Without that, a topic of a single year would narrow to a spike, and never spread again.
        """
        if "times" not in state.prepared:
            times = state.response.scaled
            powers = np.column_stack([times**0, times, times**2])
            logs = np.column_stack([times**0, np.log(times), np.log1p(-times)])
            distinct = np.unique(times[np.diff(self.text.document_offsets) > 0])
            stretch = min(1 / len(distinct), 2 * distinct[0], 2 * (1 - distinct[-1]))
            state.prepared["times"] = powers, logs, stretch**2 / 12
        return state.prepared["times"]


class TOTSampler(_TimeSampler, LDASampler):
    rare_words = staticmethod(LDASampler.rare_words)  # type: ignore[assignment]


class NTOTSampler(_TimeSampler, TNGSampler):  # type: ignore[misc]
    pass


@kernel
def _sum_by_topic(
    offsets: np.ndarray, topics: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    for document in range(len(values)):
        own = values[document, 0], values[document, 1], values[document, 2]
        for token in range(offsets[document], offsets[document + 1]):
            topic = topics[np.uint64(token)]
            for column in range(3):
                sums[topic, column] += own[column]
