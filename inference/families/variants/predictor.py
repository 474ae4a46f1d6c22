"""New documents under a variant whose documents have only urns, so that the core's filters apply.

Each token, or each distinct word, counts as a word of its own, with all its sources mixed in.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ....corpus.tokens import Tokens
from ....models.base import Model
from ....models.documents import Documents
from ....models.parts import shared_sites
from ....models.seeds import NO_SEEDS
from ...compiled.draws import new_key
from ...gibbs.sources import History, Rates
from ...means.estimate import Learned
from ...scoring.document import RUNS, Document
from ...scoring.predictor import SWEEPS, Predictor
from ...scoring.urn import Urn
from .terms import Terms, held
from .tracing import Values, compiled, trace_at
from .wiring import Wiring, site_data, terms_in

_FILTERS, _PATHS = 16, 64  # for each step's topic: independent runs, and draws from each


def has_only_urns(wiring: Wiring) -> bool:
    return not wiring.local and "theta_urn" in wiring.terms and "pi" not in wiring.terms


def one_document(model: Model, num_words: int) -> Documents:
    one = Tokens.without_text(np.zeros(1), np.ones(1, int), np.ones(1, int))
    return site_data(model, one, num_words, NO_SEEDS, with_responses=False)


class UrnPredictor:
    def __init__(
        self, wiring: Wiring, data: Documents, chain: Learned, seed: int, number: int
    ) -> None:
        self._wiring, self._chain, self._seed, self._number = wiring, chain, seed, number
        self._shared = shared_sites(wiring.model, chain.topic_word, chain.parameters)
        self._data, self._typical = data, self._terms(data)

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        if not len(document.words):
            return np.zeros(RUNS)
        plain, renamed = self._plain(document)
        return plain.log_likelihoods(renamed, estimator, effort)

    def topic_tokens(self, document: Document, sweeps: int = SWEEPS) -> np.ndarray:
        if not len(document.words):
            return np.zeros(len(self._chain.topic_word))
        plain, renamed = self._plain(document)
        return plain.topic_tokens(renamed, sweeps)

    def step_topics(self, document: Document, thrift: int) -> np.ndarray:
        plain, renamed = self._plain(document)
        paths = plain.paths(renamed, max(_FILTERS // thrift, 1), _PATHS)
        size, steps = len(self._chain.topic_word), paths.shape[1]
        counts = np.bincount((paths + size * np.arange(steps)).ravel(), minlength=size * steps)
        return counts.reshape(steps, size) / len(paths)

    def _terms(self, data: Documents) -> Terms:
        return {"topics": self._chain.topic_word} | _terms_given(self._wiring, self._shared, data)

    def _plain(self, document: Document) -> tuple[Predictor, Document]:
        terms = self._typical
        if document.inputs is not None:
            terms = self._terms(replace(self._data, inputs=document.inputs[None]))
        words, renamed = np.unique(document.words, return_inverse=True)
        if "repeat" in terms:
            words, renamed = document.words, np.arange(len(document.words))
        pi, epsilon = held(terms, "pi")[0], float(terms.get("epsilon", [1.0])[0])
        rows = np.vstack([terms["theta_urn"], *(() if pi is None else pi)])
        urn = Urn(rows, rows.sum(1), epsilon, by_previous=pi is not None)
        # A filter follows any chain, even one of words.
        unit = self._wiring.model.unit if pi is None and "epsilon" not in terms else "sentence"
        seed = int(new_key(document.stream(self._seed, self._number)))  # the new names say nothing
        plain = Predictor(urn, unit, _chances(terms, words), seed)
        return plain, document._replace(words=renamed.astype(np.uint32))


def _chances(terms: Terms, words: np.ndarray) -> np.ndarray:
    """(topics, words) under one document's terms. With repeats, the words must be its tokens."""
    found = topics = terms["topics"][:, words]
    if "background" in terms:
        found = found + terms["background_rate"][:, None] * (terms["background"][words] - found)
    found = found * terms.get("own", 1.0)
    if "topic_weights" in terms:
        found = found + terms["topic_weights"] @ topics
    if "other_words" in terms:
        found = found + terms["other_weights"] @ terms["other_words"][:, words]
    if "repeat" in terms:
        rates, count = Rates(0.0, *terms["repeat"]), len(words)
        copies = History.of(words, np.array([0, count]), terms["topics"].shape[1]).copies
        found = (found + rates.per_copy(count) * copies) * (1 - rates.of_repeat(count))
    return found


@compiled(0)
def _terms_given(wiring: Wiring, shared: Values, data: Documents) -> Terms:
    """Without the topics if they are the fit's own table, which would be slow to copy."""
    urns: Any = tuple(each for each in wiring.collapsed if each[0] != "topics")
    terms = terms_in(trace_at(wiring.model, shared, data), urns)
    return {n: each for n, each in terms.items() if n != "topics" or not wiring.has_plain_topics}
