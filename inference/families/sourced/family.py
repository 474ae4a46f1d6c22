"""The core three, when a word may also come from a background or repeat an earlier word."""

import threading
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from ....corpus.corpus import Corpus
from ....corpus.response import Response
from ....corpus.tokens import Tokens
from ....models.htmm import HTMM
from ....models.lda import LDA
from ....models.sbtm import SBTM
from ....models.sourced import BACKGROUND, SOURCES, SourcedModel
from ...arrays import ArraySpec, Checks, distributions, is_array
from ...family import register
from ...gibbs.sources import (
    FROM_BACKGROUND,
    FROM_REPEAT,
    SEEDS,
    SHARES,
    History,
    Rates,
)
from ...means.estimate import Arrays, ChainEstimate, Learned, Position
from ...methods import NUTS, SVI, Gibbs
from ...results.fit import Fit
from ...scoring.document import Document, DocumentPredictor, Posterior, documents_of
from ...scoring.replicas import words_for
from ..core.family import CoreFamily, HTMMFamily, LDAFamily, SBTMFamily, SentenceFamily
from .common_words import background_seeds
from .fit import SourcedFit
from .lda import SourcedLDASampler
from .predictor import SourcedPredictor, as_plain, every_topic, source_shares
from .sentences import SourcedHTMMSampler, SourcedSBTMSampler
from .start import SourcedChain

_SEEDING = threading.Lock()
_BOTH = {"background": True, "repeats": True}


class SourcedFamily[M: SourcedModel](CoreFamily[M]):
    fit_class, chain_class = SourcedFit, SourcedChain
    # Repeats take away the evidence of a document's key terms, so topics that are built up from
    # words would follow the wording of sentences, and not their subjects.
    tries_pilot_too = False
    methods: ClassVar[tuple[type, ...]] = Gibbs, NUTS, SVI
    is_topics_alone, other_sources = False, "to the background, repeats apart"

    _seeded: tuple[Corpus, np.ndarray] | None = None

    def background_seeds(self, corpus: Corpus) -> np.ndarray:
        """Kept, since each chain of a fit asks."""
        if not self.model.background:
            return np.zeros(0)
        if not self.model.background_strength:
            return np.zeros(len(corpus.vocabulary))
        with _SEEDING:
            if self._seeded is None or self._seeded[0] is not corpus:
                self._seeded = corpus, background_seeds(self.model, corpus)
            return self._seeded[1]

    @property
    def redrawn_names(self) -> tuple[str, ...]:
        return *super().redrawn_names, *[BACKGROUND] * self.model.background

    @property
    def state_arrays(self) -> Mapping[str, ArraySpec]:
        return {
            **super().state_arrays,
            "sources": ArraySpec(np.uint8, ("token",), most=FROM_REPEAT),
        }

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        own = {BACKGROUND: distributions("word")} if self.model.background else {}
        shares = ArraySpec(np.float64, ("topic", len(SOURCES)), most=1)
        return {**super().parameter_arrays(response), **own, SHARES: shares}

    def check_position(self, fit: Fit, chain: ChainEstimate, position: Position) -> Checks:
        yield from super().check_position(fit, chain, position)
        for name in (BACKGROUND, SEEDS):
            found = position.priors.get(name)
            is_whole = is_array(found, np.float64, len(fit.vocabulary))
            yield name, is_whole if self.model.background else found is None

    def parameter_traces(self, name: str, value: np.ndarray) -> dict[str, Any]:
        if name != SHARES:
            return super().parameter_traces(name, value)
        _, background, repeat = value.sum(0)
        traces = {"background_share": background} if self.model.background else {}
        return traces | ({"repeat_share": repeat} if self.model.repeats else {})

    def read_declared(
        self, chain: Learned, tokens: Tokens, topics: np.ndarray
    ) -> tuple[np.ndarray | None, Arrays]:
        history, offsets = _history(chain, tokens), tokens.steps(self.model.unit).token_offsets
        by_token = topics.repeat(np.diff(offsets))
        shares = source_shares(chain, history, by_token)
        table = np.transpose([np.bincount(by_token, row, len(chain.topic_word)) for row in shares])
        credit = history.credit(shares[0], shares[2], offsets)
        return credit, {SHARES: table / table.sum()}

    def topic_draws(self, fit: Fit, estimate: ChainEstimate) -> np.ndarray:
        return estimate.parameters[SHARES][:, 0] * fit.num_tokens

    def background_uses(self, fit: Fit) -> np.ndarray:
        if not self.model.background:
            return np.zeros(0)
        found, position = fit.estimate.parameters, fit.estimate.position
        total = found[SHARES][:, FROM_BACKGROUND].sum() * fit.num_tokens
        total += position.priors[SEEDS].sum() if position else 0
        smoothing = found["background_beta"]
        return (found[BACKGROUND] * (total + len(fit.vocabulary) * smoothing) - smoothing).clip(0)

    def fresh_uses(self, fit: Fit, word: int, by_topics: float) -> float:
        if not self.model.background:
            return by_topics
        found = fit.estimate.parameters
        tokens = found[SHARES][:, FROM_BACKGROUND].sum() * fit.word_counts.sum()
        return min(by_topics + tokens * found[BACKGROUND][word], fit.word_counts[word])

    def prediction_cells(self) -> int:
        return 8

    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> DocumentPredictor:
        return SourcedPredictor(
            self.urns_of(chain.parameters), self.model.unit, chain, seed, number
        )

    def posterior(
        self, chain: Learned, documents: list[Document], seed: int, thrift: int
    ) -> Iterator[Posterior]:
        for document in documents:
            plain, renamed = as_plain(chain, document)
            yield from super().posterior(plain, [renamed], seed, thrift)  # type: ignore[safe-super]

    def fresh_words(self, chain: Learned, words: np.ndarray | slice) -> np.ndarray:
        own, found = chain.topic_word[:, words], chain.parameters
        if not self.model.background:
            return own
        return own + found["background_rate"][:, None] * (found[BACKGROUND][words] - own)

    def own_part(self, chain: Learned, topic: int) -> np.ndarray:
        rate = chain.parameters["background_rate"][topic] if self.model.background else 0
        return (1 - rate) * chain.topic_word[topic] / self.fresh_words(chain, slice(None))[topic]

    def token_sources(self, chain: Learned, tokens: Tokens, by_step: np.ndarray) -> np.ndarray:
        by_token = by_step.repeat(np.diff(tokens.steps(self.model.unit).token_offsets), axis=0)
        shares = source_shares(chain, _history(chain, tokens), every_topic(chain))
        return np.transpose(shares * by_token.T, (2, 1, 0))

    def replicas(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        rates, table = (
            Rates.of(estimate.parameters),
            self.fresh_words(estimate.learned, slice(None)),
        )
        history = _history(estimate.learned, tokens)
        before, paths = history.positions(), self.topic_paths(estimate, tokens, rng)
        chances = rates.of_repeat(history.longest)[before]
        for fresh in words_for(paths, table, tokens.steps(self.model.unit), rng):
            back = (1 + rng.integers(np.maximum(before, 1))) * (rng.random(len(before)) < chances)
            origin = np.arange(len(before)) - back
            for _ in range(history.longest.bit_length()):  # a repeat may copy a repeat
                origin = origin[origin]
            yield fresh[origin]


class SourcedSentenceFamily[M: SourcedModel](SourcedFamily[M], SentenceFamily[M]):
    def sentence_chain(
        self, chain: Learned, tokens: Tokens, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        (document,) = documents_of(tokens, "sentence")
        return self._steps(*as_plain(chain, document), seed, thrift=4)


def _history(chain: Learned, tokens: Tokens) -> History:
    return History.of(tokens.words, tokens.document_token_offsets, chain.topic_word.shape[1])


@register(SBTM, aliases={"SBTM+": _BOTH}, extended=True)
class SourcedSBTMFamily(SourcedSentenceFamily[SBTM], SBTMFamily):
    sampler = SourcedSBTMSampler


@register(HTMM, aliases={"HTMM+": _BOTH}, extended=True)
class SourcedHTMMFamily(SourcedSentenceFamily[HTMM], HTMMFamily):
    sampler = SourcedHTMMSampler


@register(LDA, aliases={"LDA+": _BOTH}, extended=True)
class SourcedLDAFamily(SourcedFamily[LDA], LDAFamily):
    sampler = SourcedLDASampler
