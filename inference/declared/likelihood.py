"""A batch's likelihood as the generic estimator needs it: often, and under topics that stay."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from ...models import forward
from ...models.distribution import TopicChain
from ..compiled.jit import kernel
from ..compiled.special import log_of, times


class Steady(NamedTuple):
    """The part of the likelihood that no site of a document can change. With sources, none is."""

    log_emissions: Any = None  # (steps, topics)
    # For a mixture of words instead: each token's chance in each topic, and its document.
    chances: Any = None
    documents: Any = None

    @classmethod
    def of(cls, chain: TopicChain, words: Array) -> "Steady":
        if chain.blend is not None:
            return cls()
        if chain.is_word_mixture:
            return cls(None, chain.by_token(words), chain.token_documents)
        return cls(chain.log_emissions(words))

    def mixed(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By run and document, the log-likelihood and its slope in the mixture.

        XLA's gradient would write a row for each token, and take ten times as long.
        """
        values, slopes = np.zeros(theta.shape[:-1]), np.zeros(theta.shape)
        offsets = np.asarray(self.documents).searchsorted(np.arange(theta.shape[1] + 1))
        _add_tokens(theta, np.asarray(self.chances), offsets, values, slopes)
        return values, slopes


def document_log_prob(chain: TopicChain, words: Array, log_emissions: Any, mixed: Any) -> Array:
    """From whichever of a `Steady`'s results there is."""
    if mixed is not None:
        theta, (value, slope) = chain.transition.theta, mixed
        return value + (slope * (theta - jax.lax.stop_gradient(theta))).sum(-1)
    if log_emissions is None:
        return chain.document_log_prob(words)
    return forward.log_likelihood(chain.transition, log_emissions, chain.layout)


@kernel
def _add_tokens(
    theta: np.ndarray,
    chances: np.ndarray,
    offsets: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
) -> None:
    for document in range(len(offsets) - 1):
        for run in range(len(theta)):
            own, slope, product = theta[run, document], slopes[run, document], (0.0, 1.0)
            for token in range(offsets[document], offsets[document + 1]):
                row, total = chances[token], 1e-100
                for topic in range(len(own)):
                    total += own[topic] * row[topic]
                product, inverse = times(product, total), 1 / total
                for topic in range(len(own)):
                    slope[topic] += row[topic] * inverse
            values[run, document] = log_of(product)
