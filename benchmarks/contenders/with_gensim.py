"""gensim's online variational LDA, learning both priors, with its perplexity reports off."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel

from . import arrays
from .serve import Contender

_DEFAULT_CHUNK = 2000


class _PassByPass(LdaModel):
    """Equals `passes=n` after n calls. Plain `update` would take each pass for new documents."""

    done = 0

    def one_pass(self, corpus: Sparse2Corpus) -> None:
        self.state.numdocs = 0
        self.update(corpus, offset=self.offset + self.done)
        self.done += 1

    def do_mstep(self, rho: float, other: Any, extra_pass: bool = False) -> None:
        super().do_mstep(rho, other, extra_pass=self.done > 0)


class LDA(Contender):
    def __init__(self, folder: Path, num_topics: int) -> None:
        counts = arrays.counts(folder)
        self.corpus = Sparse2Corpus(counts, documents_columns=False)
        self.num_tokens, self.model = int(counts.sum()), None
        # Equal chunks: a last one of a few documents would weigh as much, and spoil the topics.
        chunks = math.ceil(counts.shape[0] / _DEFAULT_CHUNK)
        self.settings = {
            "chunksize": math.ceil(counts.shape[0] / chunks),
            "num_topics": num_topics,
            "id2word": dict(enumerate(arrays.vocabulary(folder))),
            "alpha": "auto",
            "eta": "auto",
            "eval_every": None,
            "random_state": 0,
        }

    def advance(self, sweeps: int) -> None:
        self.model = self.model or _PassByPass(**self.settings)
        for _ in range(sweeps):
            self.model.one_pass(self.corpus)

    def estimate(self) -> tuple[np.ndarray, np.ndarray]:
        return self.model.alpha, self.model.get_topics()
