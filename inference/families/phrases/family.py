"""BigramLDA, LDACollocation, TNG and PDLDA, and the base of all models with tables of pairs."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np

from ....common.errors import InputError
from ....corpus.corpus import Corpus
from ....corpus.response import Response
from ....corpus.tokens import Tokens
from ....models.bigram_lda import BigramLDA
from ....models.collocation import LDACollocation
from ....models.pdlda import PDLDA
from ....models.phrase_model import PhraseModel
from ....models.priors import Priors
from ....models.tng import TNG
from ...arrays import ArraySpec, Checks, checks_of, distributions
from ...compiled.draws import new_key
from ...family import register
from ...means.estimate import LONGEST_PHRASE, ChainEstimate, Learned
from ...methods import Method
from ...results.fit import Fit
from ...scoring.ordered.predictor import OrderedPredictor
from ..annealed import MarkedFamily
from ..core.urns import UrnFamily
from .collocation import CollocationSampler
from .fit import PhraseFit
from .pdlda import PDLDASampler
from .predictor import PhrasePredictor
from .sampler import OPENS_TABLE
from .tng import TNGSampler
from .writer import PhraseWriter

_SWEEPS_PER_UPDATE = 4  # of the priors, which reads every bigram table


class PhraseFamily[M: PhraseModel](MarkedFamily[M], UrnFamily[M]):
    fit_class: ClassVar[type] = PhraseFit
    other_sources = "to phrases"
    has_table_per_topic: ClassVar[bool] = True

    def check(self, corpus: Corpus, method: Method) -> None:
        super().check(corpus, method)
        if not corpus.tokens.follows().any():
            raise InputError(
                f"{self.name} needs words that directly follow one another, but this corpus has "
                "none. Give it running text, or keep to LDA."
            )

    def sweeps_per_update(self, priors: Priors, tokens: Tokens) -> int:
        return _SWEEPS_PER_UPDATE

    @property
    def state_arrays(self) -> Mapping[str, ArraySpec]:
        """Whether each token is linked to the one before, and whether it opens a table."""
        return {"marks": ArraySpec(np.uint8, ("step",), most=OPENS_TABLE)}

    def check_chain(self, fit: Fit, chain: ChainEstimate) -> Checks:
        yield "bigram table", (tables := chain.phrases) is not None
        assert tables is not None
        size, num_words = chain.stored("topic_word").shape
        rows = size if self.has_table_per_topic else 1
        sizes = {"word": num_words, "cell": len(tables.cells), "phrase": len(tables.phrases)}
        specs = {
            "cells": ArraySpec(np.int64, ("cell",), most=num_words**2 * rows - 1),
            "weights": ArraySpec(np.float64, ("cell",)),
            "backoff": ArraySpec(np.float64, ("word", rows)),
            "link": ArraySpec(np.float64, ("word", rows if "eta" in chain.parameters else 1), 0, 1),
            "sizes": ArraySpec(np.float64, (size,)),
            "uses": ArraySpec(np.float64, ("phrase",)),
            "phrases": ArraySpec(np.int32, ("phrase", 1 + LONGEST_PHRASE), least=-1),
        }
        for name, is_sound in checks_of(specs, tables._asdict(), sizes):
            yield f"bigram table ({name})", is_sound
        yield "bigram table", (tables.cells[1:] > tables.cells[:-1]).all()
        yield "phrases", tables.phrases[:, 0].max(initial=0) < size
        yield "phrases", tables.phrases[:, 1:].max(initial=0) < num_words

    def extra_bytes(self, corpus: Corpus, response: Response | None, method: Method) -> int:
        """What follows each word in each topic."""
        own = 32 * (self.model.num_topics or 1) * len(corpus.vocabulary) * self.has_table_per_topic
        return own + super().extra_bytes(corpus, response, method)

    @property
    def num_marks(self) -> int:
        return 1

    def annealer(self, chain: Learned, seed: int, number: int = 0) -> OrderedPredictor:
        rows = self.urn(chain.parameters).rows
        return PhrasePredictor(chain, rows, self.model.copies_topic, seed, number)

    def replicas(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        writer, follows = PhraseWriter(self.model, estimate), tokens.follows()
        paths = self.topic_paths(estimate, tokens, rng)
        return (writer.words(topics, follows, new_key(rng)) for topics in paths)


class PooledPhraseFamily[M: PhraseModel](PhraseFamily[M]):
    """Tables of pairs are all that it adds to LDA."""

    starts_from_passages = True
    unpooled_because: ClassVar[str | None] = None


@register(BigramLDA, TNG)
class TNGFamily(PooledPhraseFamily[PhraseModel]):
    sampler = TNGSampler


@register(LDACollocation)
class CollocationFamily(PooledPhraseFamily[LDACollocation]):
    sampler = CollocationSampler
    has_table_per_topic = False

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        return {"base_word": distributions(1, "word")}


@register(PDLDA)
class PDLDAFamily(PooledPhraseFamily[PDLDA]):
    sampler = PDLDASampler
