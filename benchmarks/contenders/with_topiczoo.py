"""topiczoo's fits, each of which is timed whole."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import topiczoo as tz
from topiczoo.corpus.tokens import Tokens

from . import arrays
from .serve import Contender

_QUIET = {"workers": 1, "progress": False}


def read_corpus(folder: Path) -> tz.Corpus:
    sentences = arrays.read(folder, "document_sentences")
    words = arrays.read(folder, "words").view(np.uint32)
    tokens = Tokens.without_text(words, arrays.read(folder, "sentence_lengths"), sentences)
    ids = range(len(sentences))
    return tz.Corpus(tokens, tuple(arrays.vocabulary(folder)), tuple(ids), pd.DataFrame(index=ids))


class LDA(Contender):
    kind = tz.LDA

    def __init__(self, folder: Path, num_topics: int) -> None:
        self.model, self.corpus = self.kind(num_topics), read_corpus(folder)
        self.num_tokens = self.corpus.num_tokens

    def warm_up(self) -> None:
        self.fit(30)
        self.last_state(1)

    def rehearse(self, chains: int) -> None:
        """Loads the kernels that a real corpus needs, and the tiny one does not."""
        tz.fit(self.model, self.corpus[:300], chains=chains, warmup=4, draws=2, **_QUIET)
        self.chains = chains

    def whole_fit(self, sweeps: int) -> None:
        """Divided as the default one is, and with its chains pooled."""
        shape = {"chains": self.chains, "warmup": sweeps // 2, "draws": sweeps // 4}
        assert tz.fit(self.model, self.corpus, **shape, **_QUIET).estimate.draws

    def fit(self, sweeps: int) -> None:
        """A new fit of one chain: 60% warm-up, and then every second sweep."""
        self._fit(warmup=sweeps * 3 // 5, draws=sweeps // 5, thin=2)

    def short_fit(self, draws: int) -> None:
        self._fit(warmup=10, draws=draws, thin=1)

    def four_chains(self, draws: int) -> None:
        self.result = None
        tz.fit(self.model, self.corpus, chains=4, warmup=10, draws=draws, thin=1, **_QUIET)

    def last_state(self, sweeps: int) -> None:
        """Replace the fit's averages with one state, this many sweeps on."""
        self.result = tz.resume(self.result, self.corpus, 1, warmup=sweeps - 1, thin=1, **_QUIET)

    def estimate(self) -> tuple[np.ndarray, np.ndarray]:
        return self.result.estimate.parameters["alpha"], self.result.topic_word.to_numpy()

    def _fit(self, **options: int) -> None:
        self.result = tz.fit(self.model, self.corpus, chains=1, **options, **_QUIET)


class SBTM(LDA):
    kind = tz.SBTM


class HTMM(LDA):
    kind = tz.HTMM


class SourcedSBTM(LDA):
    kind = staticmethod(partial(tz.SBTM, background=True, repeats=True))
