"""What the samplers of SLDA and the hinge models share.

Given some extra unknowns, each sees a document's label as normal observations of weighted sums of
its topics' shares. The weights are then normal too, and a `ResponseTerm` tilts the topics.
"""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ....models.priors import Priors
from ...compiled.jit import kernel
from ...gibbs.lda import MixtureSampler
from ...gibbs.marked import WholeSampler
from ...gibbs.mixture import Mixture
from ...gibbs.state import DrawSummary, State
from ...gibbs.tilts import ResponseTerm

_JITTER = 1e-12  # of the diagonal, so that collinear topics cannot break the factorisation


class Observations(NamedTuple):
    targets: np.ndarray  # (documents, sums)
    precisions: np.ndarray  # (documents, sums), or (documents, 1) if the sums' are alike
    spread: float  # of the weights' prior
    kept: Priors  # what the next sweep needs of them


class RegressionSampler(WholeSampler, MixtureSampler):
    @abstractmethod
    def observations(self, state: State, scores: np.ndarray, rng: Any) -> Observations: ...

    def sweep(self, state: State, key: np.uint64) -> Priors:
        rng, shares = np.random.default_rng(key), self.shares(state)
        seen = self.observations(state, shares @ state.priors["weights"].T, rng)
        weights = _draw_weights(shares, seen, rng)
        per_token = 1 / np.maximum(np.diff(self.text.document_offsets), 1)[:, None]
        slopes = seen.precisions * per_token * (seen.targets - shares @ weights.T)
        bends = np.broadcast_to(seen.precisions * per_token**2, slopes.shape)
        pull = ResponseTerm.of(state.counts, weights, slopes, bends)
        self.sweep_under(Mixture.of(state.counts, state.priors)._replace(pull=pull), state, key)
        return seen.kept | {"weights": weights}

    def read(self, state: State) -> DrawSummary:
        found = super().read(state)
        return found._replace(parameters=found.parameters | {"weights": state.priors["weights"]})

    def shares(self, state: State) -> Any:
        """Documents by topics, sparse. A document with no word has an empty row, and no say."""
        from scipy.sparse import csr_array

        offsets, size = self.text.document_offsets, state.counts.num_topics
        room = min(len(state.topics), (len(offsets) - 1) * size) + 1
        cells = np.empty(room), np.empty(room, np.int32), np.zeros(len(offsets), np.int32)
        _fill_shares(offsets, state.topics, np.zeros(size, np.int64), *cells)
        values, columns, starts = cells
        return csr_array(
            (values[: starts[-1]], columns[: starts[-1]], starts), (len(offsets) - 1, size)
        )

    @property
    def has_words(self) -> np.ndarray:
        return np.diff(self.text.document_offsets) > 0


def signs_of(response: Any) -> np.ndarray:
    """(documents, classes) 1 for a document's own class, and -1 for the others."""
    return np.where(response.values[:, None] == np.arange(len(response.classes)), 1.0, -1.0)


def _draw_weights(shares: Any, seen: Observations, rng: np.random.Generator) -> np.ndarray:
    from scipy.linalg import cholesky, solve_triangular

    size, precisions = shares.shape[1], np.ascontiguousarray(seen.precisions)
    grams = np.zeros((size, size, precisions.shape[1]))
    _add_grams(shares.indptr, shares.indices, shares.data, precisions, grams)
    diagonal = np.diag_indices(size)
    grams[diagonal] = grams[diagonal] * (1 + _JITTER) + seen.spread**-2
    weights = (shares.T @ (precisions * seen.targets)).T.copy()
    for row, noise in enumerate(rng.standard_normal(weights.shape)):
        if row < grams.shape[2]:
            lower = cholesky(grams[..., row], lower=True, check_finite=False)
        half = solve_triangular(lower, weights[row], lower=True, check_finite=False)
        weights[row] = solve_triangular(lower, half + noise, 1, lower=True, check_finite=False)
    return weights


@kernel
def _fill_shares(
    offsets: np.ndarray,
    topics: np.ndarray,
    seen: np.ndarray,
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
) -> None:
    found = 0
    for document in range(len(offsets) - 1):
        for token in range(offsets[document], offsets[document + 1]):
            topic = columns[np.uint64(found)] = topics[np.uint64(token)]
            found += seen[topic] == 0
            seen[topic] += 1
        for cell in range(starts[document], found):
            values[cell] = seen[columns[cell]] / (offsets[document + 1] - offsets[document])
            seen[columns[cell]] = 0
        starts[document + 1] = found


@kernel
def _add_grams(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    precisions: np.ndarray,
    grams: np.ndarray,
) -> None:
    """Their lower triangles."""
    for document in range(len(precisions)):
        own = precisions[document]
        for one in range(np.uint64(starts[document]), np.uint64(starts[document + 1])):
            for other in range(np.uint64(starts[document]), one + np.uint64(1)):
                pair = np.uint32(columns[one]), np.uint32(columns[other])
                cell, product = grams[max(pair), min(pair)], values[one] * values[other]
                for row in range(len(own)):
                    cell[row] += product * own[row]
