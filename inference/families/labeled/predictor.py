"""New documents under Labeled LDA, whose labels are summed out and never read."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.special import expit, logit, logsumexp

from ...compiled.draws import new_key, position_at, uniform
from ...compiled.jit import kernel
from ...means.estimate import Learned
from ...scoring.document import RUNS, Document
from ...scoring.predictor import SWEEPS, Predictor
from ...scoring.urn import Urn

_COPIES, _WARMUP, _PILOT_SWEEPS = 8, 20, 20
_LISTED_SETS, _LEAST_VISITS = 6, 3
_FROM_PRIOR = 0.1  # of a proposal's chance for each label, so that every set can be drawn


def drawn_sets(chances: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, topics) from the prior, in which no set is empty."""
    firsts = chances * np.cumulative_prod(1 - chances[:-1], include_initial=True)
    first, topics = (
        rng.choice(len(chances), (count, 1), p=firsts / firsts.sum()),
        range(len(chances)),
    )
    return np.where(topics > first, rng.random((count, len(chances))) < chances, topics == first)


class LabelSetPredictor:
    def __init__(self, chances: np.ndarray, chain: Learned, seed: int, number: int) -> None:
        """`chances` are the prior's, that a document may use each topic."""
        self._chances, self._stream = chances, (seed, number)
        self._topic_word, self._alpha = chain.topic_word, chain.parameters["alpha"]
        self._log_not_empty = math.log1p(-np.prod(1 - chances))

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        """The sets that a pilot visits most are added up. Each run draws one for all the others."""
        if not len(document.words):
            return np.zeros(RUNS)
        rng = document.stream(*self._stream)
        pilot = islice(self._sweeps(document, rng), _WARMUP, _WARMUP + _PILOT_SWEEPS)
        visited = np.vstack([allowed for _, _, allowed in pilot])
        sets, visits = np.unique(visited, return_counts=True, axis=0)
        order = np.argsort(-visits, kind="stable")[:_LISTED_SETS]
        listed = sets[order[: max(np.sum(visits >= _LEAST_VISITS), 1)]]
        terms = [self._log_joints(document, each, effort, rng) for each in listed]
        offered = visited.mean(0) + _FROM_PRIOR * (self._chances - visited.mean(0))
        others = np.full(RUNS, -np.inf)
        for run, allowed in enumerate(rng.random((RUNS, len(offered))) < offered):
            if allowed.any() and not (listed == allowed).all(1).any():
                joints = self._log_joints(document, allowed, effort, rng)
                others[run] = joints[run] - _log_chance(offered, allowed)
        return logsumexp([*terms, others], 0)

    def topic_tokens(self, document: Document, sweeps: int = SWEEPS) -> np.ndarray:
        if not len(document.words):
            return np.zeros(len(self._alpha))
        return np.mean([counts.mean(0) for _, counts, _ in self._kept(document, sweeps)], axis=0)

    def token_topics(self, document: Document) -> np.ndarray:
        found = np.zeros((len(document.words), len(self._alpha)))
        for topics, _, _ in self._kept(document, 4 * SWEEPS):
            np.add.at(found, (np.arange(len(found)), topics), 1.0)
        return found / found.sum(1, keepdims=True)

    def _kept(self, document: Document, sweeps: int) -> Iterator[tuple[np.ndarray, ...]]:
        rng = document.stream(*self._stream)
        return islice(self._sweeps(document, rng), _WARMUP, _WARMUP + max(sweeps // 4, 1))

    def _log_joints(
        self, document: Document, allowed: np.ndarray, effort: float, rng: np.random.Generator
    ) -> np.ndarray:
        used, words = np.unique(document.words, return_inverse=True)
        urn, table = Urn.of_mixture(self._alpha[allowed]), self._topic_word[np.ix_(allowed, used)]
        plain = Predictor(urn, "word", table, int(new_key(rng)))
        found = plain.log_likelihoods(document._replace(words=words), "auto", effort)
        return found + _log_chance(self._chances, allowed) - self._log_not_empty

    def _sweeps(
        self, document: Document, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """For each of several copies: the tokens' topics, their counts, and the allowed topics.

        Given the wait -log Beta(allowed concentration, tokens), the labels are independent. So the
        tokens are redrawn with the labels summed out, and can open or close a topic at any step.
        """
        size, alpha = len(document.words), self._alpha
        words = np.ascontiguousarray(self._topic_word[:, document.words].T)
        topics = np.tile((words * alpha * self._chances).argmax(1), (_COPIES, 1))
        counts = np.array([np.bincount(each, minlength=len(alpha)) for each in topics])
        allowed, weights = counts > 0, np.empty(len(alpha))
        while True:
            totals = allowed @ alpha
            logs = np.log(rng.standard_gamma(size, _COPIES) / rng.standard_gamma(totals + 1))
            waits = np.logaddexp(0, logs + rng.standard_exponential(_COPIES) / totals)
            unused = expit(logit(self._chances) - waits[:, None] * alpha)
            _redraw(words, alpha, alpha * unused, topics, counts, weights, new_key(rng))
            allowed = (counts > 0) | (rng.random(unused.shape) < unused)
            yield topics, counts, allowed


def _log_chance(chances: np.ndarray, allowed: np.ndarray) -> float:
    return float(np.log(np.where(allowed, chances, 1 - chances)).sum())


@kernel
def _redraw(
    words: np.ndarray,
    alpha: np.ndarray,
    opening: np.ndarray,
    topics: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    key: np.uint64,
) -> None:
    """`opening` is each copy's weight for a topic that no other token has."""
    for copy in range(len(topics)):
        own, first = counts[copy], opening[copy]
        for token in range(len(words)):
            own[topics[copy, token]] -= 1
            for topic in range(len(alpha)):
                mass = alpha[topic] + own[topic] if own[topic] else first[topic]
                weights[topic] = mass * words[token, topic] + 1e-300
            topics[copy, token] = position_at(weights, uniform(key, copy * len(words) + token))
            own[topics[copy, token]] += 1
