"""The mixture of the document in hand, which both of LDA's kernels keep."""

from typing import NamedTuple

import numpy as np

from ...models.priors import Priors
from ..compiled.jit import inlined
from ..compiled.vectors import lane_zeros
from .counts import Counts


class Mixture(NamedTuple):
    alpha: np.ndarray
    beta: np.float32
    beta_total: np.float32
    tokens_per_topic: np.ndarray
    weights: np.ndarray  # (alpha[k] + n[d,k]) / (V*beta + n[k]), of which a token changes two
    cumulative: np.ndarray

    @classmethod
    def of(cls, counts: Counts, priors: Priors) -> "Mixture":
        shape, beta = counts.tokens_per_topic.shape, priors["beta"]
        alpha, weights, cumulative = lane_zeros((3, *shape))
        alpha[: counts.num_topics] = priors["alpha"]
        beta_total, tokens = np.float32(beta * counts.num_words), lane_zeros(shape, np.int32)
        return cls(alpha, np.float32(beta), beta_total, tokens, weights, cumulative)


@inlined
def count_topic(
    counts: Counts, mixture: Mixture, topic: int, in_corpus: int, in_document: int
) -> None:
    size = counts.tokens_per_topic[topic] + in_corpus
    share = mixture.tokens_per_topic[topic] + in_document
    counts.tokens_per_topic[topic], mixture.tokens_per_topic[topic] = size, share
    smoothed = mixture.alpha[topic] + np.float32(share)
    mixture.weights[topic] = smoothed / (mixture.beta_total + np.float32(size))
