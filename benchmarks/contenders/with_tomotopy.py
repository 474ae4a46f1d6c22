"""tomotopy's LDA at its defaults: it learns alpha every tenth sweep, and cannot learn eta."""

from pathlib import Path

import numpy as np
import tomotopy

from . import arrays
from .serve import Contender


class LDA(Contender):
    def __init__(self, folder: Path, num_topics: int) -> None:
        self.model = tomotopy.LDAModel(k=num_topics, seed=0)
        vocabulary = arrays.vocabulary(folder)
        for words in arrays.documents(folder):
            self.model.add_doc([vocabulary[word] for word in words.tolist()])
        self.num_tokens = sum(map(len, self.model.docs))

    def advance(self, sweeps: int) -> None:
        self.model.train(sweeps, workers=1)
        assert self.model.num_words == self.num_tokens

    def estimate(self) -> tuple[np.ndarray, np.ndarray]:
        topics = np.array([self.model.get_topic_word_dist(k) for k in range(self.model.k)])
        return self.model.alpha, topics[:, np.argsort(list(self.model.used_vocabs))]
