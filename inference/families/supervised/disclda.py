"""DiscLDA's sampler: LDA's kernel, under a prior that is 0 on the other classes' topics."""

import numpy as np

from ....models.disclda import DiscLDA
from ...gibbs.factors import Factor, Urns, bag_of
from ...gibbs.lda import sweep_rows
from ...gibbs.marked import WholeSampler
from ...gibbs.mixture import Mixture, Rows
from ...gibbs.state import DrawSummary, State, UrnDraws
from ...means.documents import count_by_document


class DiscLDASampler(WholeSampler):
    model: DiscLDA

    def sweep(self, state: State, key: np.uint64) -> None:
        priors = state.priors | {"alpha": self._alpha_by_class(state)}
        rows = Rows.of(priors, np.repeat(2 * state.response.codes.astype(np.uint16), self._lengths))
        mixture = Mixture.of(state.counts, priors)
        sweep_rows(self.text, state.counts, state.topics, mixture, rows, key)

    def urns(self, state: State) -> dict[str, UrnDraws]:
        return {}

    def factors(self, state: State) -> tuple[Factor, ...]:
        widths = np.bincount(self.model._blocks(len(state.response.classes))[1])
        blocks = np.hsplit(self._counts(state, slice(0, len(self._lengths))), widths[:1])
        cells = tuple(bag_of(each[each > 0]) for each in blocks)
        return (Urns("alpha", cells, bag_of(self._lengths), widths),)

    def read(self, state: State) -> DrawSummary:
        codes, size = state.response.codes[self._lengths > 0], len(state.response.classes)
        return DrawSummary(
            {"class_shares": (np.bincount(codes, None, size) + 1) / (len(codes) + size)}, {}
        )

    def mean_theta(self, state: State, documents: slice) -> np.ndarray:
        theta = self._counts(state, documents)
        theta += self._alpha_by_class(state)[state.response.codes[documents]]
        return theta / theta.sum(1, keepdims=True)

    @property
    def _lengths(self) -> np.ndarray:
        return np.diff(self.text.document_offsets)

    def _counts(self, state: State, documents: slice) -> np.ndarray:
        offsets = self.text.document_offsets
        return count_by_document(offsets, documents, state.topics, None, self.model.num_topics)

    def _alpha_by_class(self, state: State) -> np.ndarray:
        topics, sides = self.model._blocks(len(state.response.classes))
        alpha = np.zeros((len(topics), self.model.num_topics))
        np.put_along_axis(alpha, topics, state.priors["alpha"][sides], 1)
        return alpha
