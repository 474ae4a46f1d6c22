"""Direct assignment for the hierarchical Dirichlet process, over the kernels of the finite models.

Given the global weights, a sweep is the finite model's with infinitely many topics, of which the
unused are told apart only once a token picks one. The weights are then redrawn given the tables.
"""

import math
from functools import cached_property

import numpy as np

from ....corpus.tokens import Tokens
from ....models.nntm import NNTM
from ....models.nonparametric import GLOBAL_WEIGHTS, SIZEABLE, concentrations
from ....models.priors import Priors
from ...compiled.draws import new_key
from ...gibbs.factors import Factor, Process
from ...gibbs.lda import LDASampler, MixtureSampler
from ...gibbs.mixture import Births, Mixture
from ...gibbs.state import DrawSummary, ProcessDraws, State, UrnDraws
from ...gibbs.tallies import tally_urns
from ..phrases.collocation import CollocationSampler
from ..phrases.pdlda import PDLDASampler
from .split_merge import Anchors, Moves, split_or_merge

# Among a chain's priors. A free slot has a weight of 0, and the rest is that of all unused topics.
WEIGHTS, LOG_REST = "slot_weights", "log_rest"
_MOVES_PER_SWEEP = 4


class ProcessSampler(MixtureSampler):
    """It needs a free slot. If a sweep fills them all, the last stands for all later topics."""

    def sweep(self, state: State, key: np.uint64) -> Priors:
        rng, priors = np.random.default_rng(key), state.priors
        alpha, births = priors["alpha"] * priors[WEIGHTS], _births(priors, rng)
        alpha[births.free[0]] = births.rests[0]
        mixture = Mixture.of(state.counts, priors | {"alpha": alpha})
        self.sweep_under(mixture._replace(births=births), state, new_key(rng))
        # The floor is for a slot of no weight, which rounding in single precision may draw.
        alpha[births.free] = np.maximum(births.sticks, np.finfo(float).tiny)
        used, tables = tally_urns(alpha, self._draws(state), new_key(rng), 0).tables
        return drawn_weights(len(alpha), used, tables, float(priors["gamma"]), rng)

    def urns(self, state: State) -> dict[str, ProcessDraws]:
        return {"alpha": ProcessDraws(self._draws(state), state.priors[WEIGHTS])}

    def factors(self, state: State) -> tuple[Factor, ...]:
        used, log_rest = np.count_nonzero(state.priors[WEIGHTS]), float(state.priors[LOG_REST])
        return (*super().factors(state), Process(int(used), log_rest))

    def mean_theta(self, state: State, documents: slice) -> np.ndarray:
        priors = {"alpha": concentrations(state.priors | _global_weights(state.priors))}
        return super().mean_theta(state._replace(priors=priors), documents)

    def read(self, state: State) -> DrawSummary:
        (parameters, traces, phrases), sizes = super().read(state), np.bincount(state.topics)
        counted = {"num_topics": sizes > 0, "sizeable_topics": sizes >= SIZEABLE * sizes.sum()}
        traces = {name: float(each.sum()) for name, each in counted.items()} | traces
        return DrawSummary(parameters | _global_weights(state.priors), traces, phrases)

    def _draws(self, state: State) -> UrnDraws:
        return UrnDraws(self.text.document_offsets, state.topics, self.drawn(state))


class SplittingSampler(ProcessSampler):
    """For a model in which a topic is only its words, with no tables of its own."""

    def sweep(self, state: State, key: np.uint64) -> Priors:
        rng = np.random.default_rng(key)
        pairs = self._anchors.pairs(self.text, _MOVES_PER_SWEEP, rng)
        priors = state.priors | self.split_or_merge(state, pairs, False, new_key(rng))
        return super().sweep(state._replace(priors=priors), new_key(rng))

    def split_or_merge(
        self, state: State, pairs: np.ndarray, is_bold: bool, key: np.uint64
    ) -> Priors:
        """Linked words are listed under a stale topic until the next sweep."""
        weights = state.priors[WEIGHTS].copy()
        priors = tuple(float(state.priors[name]) for name in ("alpha", "beta", "gamma"))
        moves = Moves.of(self.text, state.counts, state.topics, weights, priors)
        split_or_merge(moves, state.arrays.get("marks"), pairs, is_bold, key)
        return {WEIGHTS: weights}

    @cached_property
    def _anchors(self) -> Anchors:
        return Anchors.of(self.text)


class HDPSampler(SplittingSampler, LDASampler):
    pass


class NgramHDPSampler(SplittingSampler, CollocationSampler):
    pass


class NNTMSampler(ProcessSampler, PDLDASampler):
    def __init__(self, model: NNTM, tokens: Tokens, num_words: int) -> None:
        super().__init__(model, tokens, num_words)
        if model.variant == 2:
            self._longest_tail = -1  # so that every word keeps the link that it starts with


def drawn_weights(
    slots: int, used: np.ndarray, tables: np.ndarray, gamma: float, rng: np.random.Generator
) -> Priors:
    """From Dirichlet(tables, gamma). The rest is in logarithms, since it may underflow."""
    weights = np.zeros(slots)
    weights[used] = rng.standard_gamma(tables)
    log_rest = math.log(rng.standard_gamma(gamma + 1)) - rng.standard_exponential() / gamma
    log_total = np.logaddexp(math.log(weights.sum()), log_rest)
    return {WEIGHTS: weights / np.exp(log_total), LOG_REST: np.array(log_rest - log_total)}


def _births(priors: Priors, rng: np.random.Generator) -> Births:
    (free,) = np.nonzero(priors[WEIGHTS] == 0)
    # Each stick takes a Beta(1, gamma) share.
    log_left = -rng.standard_exponential(len(free) - 1) / priors["gamma"]
    rests = priors["alpha"] * np.exp(np.append(priors[LOG_REST], log_left).cumsum())
    return Births(free, rests * np.append(-np.expm1(log_left), 1), rests, np.zeros(1, np.int64))


def _global_weights(priors: Priors) -> Priors:
    """The first free slot has the rest. Its words are the prior's, as any unused topic's are."""
    weights = priors[WEIGHTS].copy()
    weights[weights.argmin()] = np.exp(priors[LOG_REST])
    return {GLOBAL_WEIGHTS: weights}
