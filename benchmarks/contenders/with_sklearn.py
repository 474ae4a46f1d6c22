"""scikit-learn's batch variational LDA at its defaults. It cannot learn its priors."""

from pathlib import Path

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

from . import arrays
from .serve import Contender


class LDA(Contender):
    def __init__(self, folder: Path, num_topics: int) -> None:
        self.counts = arrays.counts(folder).astype(float)
        self.num_tokens, size = int(self.counts.sum()), self.counts.shape[0]
        # With one batch and no decay, `partial_fit` is one iteration of `fit`, which cannot go on.
        self.model = LatentDirichletAllocation(
            num_topics, learning_decay=0, batch_size=size, total_samples=size, random_state=0
        )

    def advance(self, sweeps: int) -> None:
        for _ in range(sweeps):
            self.model.partial_fit(self.counts)

    def estimate(self) -> tuple[np.ndarray, np.ndarray]:
        alpha = np.full(self.model.n_components, self.model.doc_topic_prior_)
        return alpha, self.model.components_
