"""MedLDA as Zhu, Ahmed and Xing (2009) have it: the hinge is of a document's expected score.

In minibatches, it climbs LDA's mean-field bound less the weights' half square and the hinge losses.
Each loss has a multiplier between 0 and twice the cost, which tilts its document's topics.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import digamma, gammaln, softmax

from ....corpus.corpus import Corpus
from ....corpus.response import Response
from ....models.medlda import MedLDA
from ....models.priors import SMALLEST_PRIOR
from ....models.seeds import Seeds
from ....models.transitions import Independent
from ...compiled.draws import Purpose, new_key, position_at, stream, uniform
from ...compiled.jit import kernel
from ...declared.em import raise_evidence
from ...declared.svi import schedule
from ...gibbs.runner import GibbsRun
from ...means.averager import Averager
from ...means.documents import DocumentMeans, Plan
from ...means.estimate import ChainEstimate
from ...means.words import TopicDraw
from ...methods import SVI, Gibbs
from ...warm_start import WarmStart
from ...workers import Tick, progress_bar
from .regression import signs_of

_ROUNDS = 3  # of a batch's own updates, at each visit
_PILOT = Gibbs(chains=1, warmup=50, draws=10, thin=1)


def run_margin_svi(
    model: MedLDA,
    corpus: Corpus,
    response: Response,
    method: SVI,
    seed: int,
    progress: bool,
    init: WarmStart | None,
) -> list[ChainEstimate]:
    rates, estimates = schedule(method, _num_batches(corpus, method)), []
    with progress_bar(method.chains * len(rates), "MedLDA SVI", "steps", progress) as bar:
        for chain in range(method.chains):
            rng = stream(seed, Purpose.START, chain)
            pilot = _pilot(model, corpus, response, init, int(new_key(rng)))
            climb = _Climb(model, corpus, response, pilot, method)
            objective = climb.run(rates, rng, bar.update)
            estimates.append(replace(climb.estimate(method.draws, rng), objective=objective))
    return estimates


def _pilot(
    model: MedLDA, corpus: Corpus, response: Response, init: WarmStart | None, seed: int
) -> ChainEstimate:
    """From LDA's topics, the losses are so large that the climb gives up the words."""
    run = GibbsRun(model, corpus, _PILOT, seed, 1, None, response)
    run.start(init, False)
    run.run(False, lambda: None)
    return run.estimates()[0]


def _num_batches(corpus: Corpus, method: SVI) -> int:
    return -(-len(corpus) // (method.batch_size or len(corpus)))


class _Climb:
    def __init__(
        self,
        model: MedLDA,
        corpus: Corpus,
        response: Response,
        pilot: ChainEstimate,
        method: SVI,
    ) -> None:
        self._model, self._corpus, start = model, corpus, pilot.parameters
        self._tokens = pilot.document_tokens.copy()
        self._counts = (pilot.topic_word * self._tokens.sum(0)[:, None]).T.copy()
        self._priors = {name: start[name] for name in model.prior_names}
        self._weights, self._moments = (
            start["weights"].copy(),
            np.zeros((2, *start["weights"].shape)),
        )
        self._seeds, seeds = np.zeros(self._counts.shape), Seeds.of(model, corpus)
        self._seeds[seeds.words, seeds.topics] = seeds.counts
        bags, count = corpus.counts().astype(float), _num_batches(corpus, method)
        self._lengths = bags.sum(1)[:, None]
        self._signs = signs_of(response) * (self._lengths > 0)
        self._multipliers = np.zeros(self._signs.shape)
        self._batches = [
            (rows, words, bags[rows][:, words])
            for rows in corpus.tokens.dealt(count)
            for words in [np.unique(bags[rows].indices)]
        ]

    def run(self, rates: np.ndarray, rng: np.random.Generator, tick: Tick) -> np.ndarray:
        """Gives the objective of each whole pass."""
        count, objective = len(self._batches), []
        for first in range(0, len(rates), count):
            own, total = rates[first : first + count], 0.0
            for number, (batch, rate) in enumerate(zip(rng.permutation(count), own, strict=False)):
                rows, words, bags = self._batches[batch]
                total += self._step(rows, words, bags, rate[0], rate[1], first + number + 1)
                tick()
            if own[-1, 0]:
                self._learn_priors()
            if len(own) == count:
                topics = _less_divergence(self._counts.T, self._smoothing.T)
                objective.append(total + topics - (self._weights**2).sum() / 2)
        return np.array(objective)

    def estimate(self, draws: int, rng: np.random.Generator) -> ChainEstimate:
        tokens, plan = self._corpus.tokens, Plan.of(self._model, self._corpus)
        table, theta = (
            (self._counts + self._smoothing).T.copy(),
            self._tokens + self._priors["alpha"],
        )
        table /= table.sum(1, keepdims=True)
        theta /= theta.sum(1, keepdims=True)
        by_word, by_document = np.exp(self._log_topics(slice(None))), self._mixtures(slice(None))[0]
        fitted = sum(
            bags.data @ np.log(_chances(bags, theta[rows], table.T[words]))
            for rows, words, bags in self._batches
        )
        averager, means = Averager(self._model), DocumentMeans()
        topics, scratch = np.empty(len(tokens.words), np.uint16), np.empty(len(table))
        for number in range(1, draws + 1):
            text = tokens.words, tokens.document_token_offsets
            _draw_topics(*text, by_document, by_word + 1e-300, scratch, topics, new_key(rng))
            totals = means.add(
                plan, number, tokens, topics, lambda own: Independent(theta[own]), self._tokens
            )
            parameters = self._priors | {"weights": self._weights}
            averager.add(plan, TopicDraw(table), parameters, {"log_likelihood": fitted}, totals)
        return averager.estimate(DocumentMeans.joined([means]))

    @property
    def _smoothing(self) -> np.ndarray:
        return self._seeds + self._priors["beta"]

    def _log_topics(self, words: Any) -> np.ndarray:
        beta = self._priors["beta"]
        totals = self._counts.sum(0) + self._seeds.sum(0) + len(self._counts) * beta
        return digamma(self._counts[words] + self._seeds[words] + beta) - digamma(totals)

    def _mixtures(self, rows: Any) -> tuple[np.ndarray, np.ndarray]:
        """What each document's tokens weigh the topics by, and the logarithm of that."""
        pull = (self._multipliers[rows] * self._signs[rows]) @ self._weights
        logs = digamma(self._tokens[rows] + self._priors["alpha"])
        mixtures = softmax(logs + pull / np.maximum(self._lengths[rows], 1), 1) + 1e-100
        return mixtures, np.log(mixtures)

    def _step(
        self,
        rows: np.ndarray,
        words: np.ndarray,
        bags: Any,
        count_rate: float,
        rate: float,
        step: int,
    ) -> float:
        """Gives the batch's part of the objective."""
        model, signs, lengths = self._model, self._signs[rows], np.maximum(self._lengths[rows], 1)
        by_word, ratios = np.exp(self._log_topics(words)) + 1e-100, bags.copy()
        for _ in range(_ROUNDS):
            mixtures, logs = self._mixtures(rows)
            ratios.data = bags.data / (chances := _chances(bags, mixtures, by_word))
            tokens = self._tokens[rows] = mixtures * (ratios @ by_word)
            shares = tokens / lengths
            short = abs(signs) * model.margin - signs * (scores := shares @ self._weights.T)
            # A damped Newton step: a multiplier moves its score by the weights' variance a token.
            reach = (shares @ (self._weights**2).T - scores**2).clip(0) / lengths
            moved = self._multipliers[rows] + short / (5 * reach + model.margin / model.cost)
            self._multipliers[rows] = moved.clip(0, 2 * model.cost)
        scale = len(self._batches)
        self._counts *= 1 - count_rate
        self._counts[words] += count_rate * scale * by_word * (ratios.T @ mixtures)
        slope = scale * (self._multipliers[rows] * signs).T @ shares - self._weights
        self._weights += rate * model.margin / 10 * self._adam(slope, step)
        bound = bags.data @ np.log(chances) - (tokens * logs).sum()
        alpha = np.broadcast_to(self._priors["alpha"], tokens.shape)
        return bound + _log_polya(tokens, alpha) - 2 * model.cost * short.clip(0).sum()

    def _adam(self, slope: np.ndarray, step: int) -> np.ndarray:
        keep = np.array([0.8, 0.99])[:, None, None]
        self._moments += (1 - keep) * (np.array([slope, slope**2]) - self._moments)
        mean, square = self._moments / (1 - keep**step)
        return mean / (np.sqrt(square) + 1e-12)

    def _learn_priors(self) -> None:
        evidence = {"alpha": (self._tokens,), "beta": (self._counts.T, self._seeds.T)}
        for name in self._model.learned_priors:
            value = raise_evidence(self._model, name, self._priors[name], *evidence[name])
            self._priors[name] = np.asarray(np.maximum(value, SMALLEST_PRIOR))


def _chances(bags: Any, by_document: np.ndarray, by_word: np.ndarray) -> np.ndarray:
    """For each stored cell, the product of its document's row and its word's."""
    found = np.empty(len(bags.data))
    _multiply(bags.indptr, bags.indices, by_document, np.ascontiguousarray(by_word), found)
    return found


def _log_polya(counts: np.ndarray, prior: np.ndarray) -> float:
    filled = (gammaln(counts + prior) - gammaln(prior)).sum()
    return filled - (gammaln((counts + prior).sum(1)) - gammaln(prior.sum(1))).sum()


def _less_divergence(counts: np.ndarray, prior: np.ndarray) -> float:
    """Minus the divergence of Dirichlet(counts + prior) from Dirichlet(prior), over the rows."""
    logs = digamma(counts + prior) - digamma((counts + prior).sum(1, keepdims=True))
    return _log_polya(counts, prior) - (counts * logs).sum()


@kernel
def _multiply(
    starts: np.ndarray,
    words: np.ndarray,
    by_document: np.ndarray,
    by_word: np.ndarray,
    found: np.ndarray,
) -> None:
    for document in range(len(by_document)):
        for cell in range(starts[document], starts[document + 1]):
            total, own, row = 0.0, by_document[document], by_word[words[cell]]
            for topic in range(len(own)):
                total += own[topic] * row[topic]
            found[cell] = total


@kernel
def _draw_topics(
    words: np.ndarray,
    offsets: np.ndarray,
    by_document: np.ndarray,
    by_word: np.ndarray,
    weights: np.ndarray,
    topics: np.ndarray,
    key: np.uint64,
) -> None:
    for document in range(len(by_document)):
        for token in range(offsets[document], offsets[document + 1]):
            for topic in range(len(weights)):
                weights[topic] = by_document[document, topic] * by_word[words[token], topic]
            topics[token] = position_at(weights, uniform(key, token))
