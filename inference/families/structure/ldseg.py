"""The collapsed kernel of LDSeg, whose upper level NTSeg shares.

A document's upper topics are drawn together, given its mixture of them and its rate of redraws.
Those two are drawn for the purpose, and then forgotten. A drawn mixture all but rules out the upper
topics that are not in use, so each segment is then offered them all, with the mixture summed out.
"""

from typing import NamedTuple

import numpy as np

from ....corpus.tokens import Tokens, first_members
from ....models.base import Model
from ....models.priors import Priors
from ...compiled.draws import draw_dirichlet, position_at
from ...compiled.jit import inlined, kernel
from ...compiled.special import highest
from ...gibbs.lda import sweep_rows
from ...gibbs.mixture import Mixture, Rows
from ...gibbs.state import Sampler, State, UrnDraws
from ...gibbs.text import Text
from .segments import Trellis, count_codes, draw_codes, weigh_sentence
from .upper import UpperSampler


class _Priors(NamedTuple):
    by_topic: np.ndarray  # alpha, transposed
    totals: np.ndarray
    rho: np.ndarray
    zeta: np.ndarray


class SegmentSampler(UpperSampler):
    """A sentence's code stands on its first token. The others have its upper topic, undrawn."""

    def _find_sentences(self, tokens: Tokens) -> None:
        self._starts, self._offsets = tokens.sentence_steps
        self._sentences = self.text._replace(document_offsets=self._starts)

    def first_upper(self, topics: np.ndarray, priors: Priors) -> np.ndarray:
        codes = super().first_upper(topics[self._starts[:-1]], priors)
        upper = np.repeat(codes - 1, np.diff(self._starts))
        upper[self._starts[:-1]] = codes
        return upper

    def urns(self, state: State) -> dict[str, UrnDraws]:
        codes = state.arrays["upper"][self._starts[:-1]]
        return {
            "alpha": UrnDraws(
                self._starts, state.topics, self.drawn(state), state.arrays["upper"] >> 1
            ),
            "rho": UrnDraws(self._offsets, codes >> 1, codes & 1 == 1),
            "zeta": UrnDraws(self._offsets, codes & 1, ~first_members(self._offsets)),
        }

    def mean_theta(self, state: State, documents: slice) -> np.ndarray:
        """Of its sentences' mixtures, by their lengths. An empty document has the prior's."""
        offsets, alpha = self._offsets[documents.start : documents.stop + 1], state.priors["alpha"]
        theta, totals = np.zeros((len(offsets) - 1, alpha.shape[1])), alpha.sum(1)
        hidden = state.topics, self.drawn(state), state.arrays["upper"]
        _add_mixtures(offsets, self._starts, *hidden, np.array(alpha), totals, theta)
        theta[np.diff(offsets) == 0] = (alpha * (state.priors["rho"] / totals)[:, None]).sum(0)
        return theta / theta.sum(1, keepdims=True)

    def _sweep_upper(self, state: State, key: np.uint64) -> Rows:
        alpha, rho, zeta = (np.array(state.priors[name]) for name in ("alpha", "rho", "zeta"))
        trellis = Trellis.of(np.diff(self._offsets).max(), *alpha.shape)
        hidden = state.topics, self.drawn(state), state.arrays["upper"]
        priors, scratch = _Priors(alpha.T.copy(), alpha.sum(1), rho, zeta), (rho * 0, zeta * 0)
        rng = np.random.default_rng(key)
        _redraw_upper(self._offsets, self._starts, *hidden, priors, trellis, scratch, rng)
        return Rows.of(state.priors, state.arrays["upper"])


class LDSegSampler(SegmentSampler):
    @classmethod
    def of(cls, model: Model, tokens: Tokens, num_words: int) -> Sampler:
        sampler = cls(Text.of(tokens, model.unit, num_words))
        sampler._find_sentences(tokens)
        return sampler

    def sweep(self, state: State, key: np.uint64) -> None:
        rows, mixture = self._sweep_upper(state, key), Mixture.of(state.counts, state.priors)
        sweep_rows(self._sentences, state.counts, state.topics, mixture, rows, key)


@inlined
def _count_urns(codes: np.ndarray, priors: _Priors, by_row: np.ndarray, rates: np.ndarray) -> None:
    """The keeps and redraws come with the prior's."""
    for row in range(len(by_row)):
        by_row[row] = 0
    rates[0] = rates[1] = 0
    count_codes(codes, by_row, rates)
    rates[0], rates[1] = rates[0] + priors.zeta[0], rates[1] + priors.zeta[1]


@inlined
def _relabel(
    trellis: Trellis, length: int, rho: np.ndarray, draws: np.ndarray, rng: np.random.Generator
) -> None:
    """Each run of sentences that one draw began, given the other runs."""
    emissions, codes, weights, first = trellis.emissions, trellis.codes, trellis.weights, 0
    while first < length:
        draws[codes[first] >> 1] -= 1
        for row in range(len(rho)):
            weights[row] = rho[row] + draws[row]
        end = first
        while end == first or (end < length and not codes[end] & 1):
            scale = 1 / highest(weights)
            for row in range(len(rho)):
                weights[row] *= scale * emissions[end, row]
            end += 1
        chosen = position_at(weights, rng.random())
        draws[chosen] += 1
        for sentence in range(first, end):
            codes[sentence] = 2 * chosen + (sentence == first)
        first = end


@kernel
def _redraw_upper(
    offsets: np.ndarray,
    starts: np.ndarray,
    topics: np.ndarray,
    drawn: np.ndarray | None,
    upper: np.ndarray,
    priors: _Priors,
    trellis: Trellis,
    scratch: tuple,
    rng: np.random.Generator,
) -> None:
    (tau, rates), codes = scratch, trellis.codes
    for document in range(len(offsets) - 1):
        own = starts[offsets[document] : offsets[document + 1] + 1]
        length = len(own) - 1
        for sentence in range(length):
            start, end = own[sentence], own[sentence + 1]
            codes[sentence] = upper[start]
            weigh_sentence(
                trellis, sentence, start, end, topics, drawn, priors.by_topic, priors.totals, None
            )
        _count_urns(codes[:length], priors, tau, rates)
        for row in range(len(tau)):
            tau[row] += priors.rho[row]
        draw_dirichlet(tau, rng)
        draw_dirichlet(rates, rng)
        draw_codes(trellis, length, tau, rates, rng)
        _count_urns(codes[:length], priors, tau, rates)
        _relabel(trellis, length, priors.rho, tau, rng)
        for sentence in range(length):
            for token in range(own[sentence], own[sentence + 1]):
                upper[token] = codes[sentence] >> 1 << 1
            upper[own[sentence]] = codes[sentence]


@kernel
def _add_mixtures(
    offsets: np.ndarray,
    starts: np.ndarray,
    topics: np.ndarray,
    drawn: np.ndarray | None,
    upper: np.ndarray,
    alpha: np.ndarray,
    totals: np.ndarray,
    theta: np.ndarray,
) -> None:
    for document in range(len(theta)):
        for sentence in range(offsets[document], offsets[document + 1]):
            start, end = starts[sentence], starts[sentence + 1]
            row, draws = upper[start] >> 1, end - start if drawn is None else drawn[start:end].sum()
            weight = (end - start) / (totals[row] + draws)
            for topic in range(theta.shape[1]):
                theta[document, topic] += weight * alpha[row, topic]
            for token in range(start, end):
                theta[document, topics[token]] += weight if drawn is None else weight * drawn[token]
