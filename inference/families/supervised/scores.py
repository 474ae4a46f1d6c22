"""What a document's words say of its time or label, before that is calibrated."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import betaln, softmax

from ....corpus.response import Response
from ....corpus.tokens import Tokens
from ....models.base import Model
from ...family import family_of
from ...means.estimate import ChainEstimate
from ...memory import check_prediction_memory
from ...scoring.document import Document, documents_of, map_documents
from ...scoring.ordered.links import linked_chances
from .periods import periods_of

_FROM_PERIOD = 0.7  # from 0.6 to 0.9 dated the tuning corpora about equally well
_MOST_TIMES, _TOKENS_PER_BLOCK = 256, 4096


def outcomes(response: Response, has_words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes or times that can be predicted, and their shares in training.

    Of many distinct times, evenly spaced quantiles stand for the rest. A number has one score.
    """
    if response.kind == "number":
        return np.zeros(1), np.ones(1)
    values = response.values[has_words]
    found = np.arange(len(response.classes), dtype=float) if response.classes else np.unique(values)
    if len(found) > _MOST_TIMES and not response.classes:
        found = np.unique(np.quantile(values, np.linspace(0, 1, _MOST_TIMES), method="nearest"))
    counts = np.bincount(nearest(found, values), None, len(found)) + 1.0 * bool(response.classes)
    return found, counts / counts.sum()


def nearest(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    return ((ordered[1:] + ordered[:-1]) / 2).searchsorted(values)


def scores(
    model: Model,
    chains: list[ChainEstimate],
    response: Response,
    support: np.ndarray,
    period_words: np.ndarray | None,
    tokens: Tokens,
    *running: Any,
) -> np.ndarray:
    """(documents, outcomes) the mean over chains, on a scale that does not grow with length.

    Args:
        running: The seed, the workers, and whether to show progress.
    """
    check_prediction_memory(model, model.num_topics, tokens, 0)
    seed, workers, progress = running
    times = response._replace(values=support).scaled if response.kind == "time" else None
    scorers = [
        family_of(model).label_scorer(chain, seed, number)
        if times is None
        else partial(_by_time, chain, _topics_at(chain, times), period_words)
        for number, chain in enumerate(chains)
    ]

    def score(document: Document) -> np.ndarray:
        return np.mean([own(document) for own in scorers], 0) / max(len(document.words), 1)

    found = map_documents(score, documents_of(tokens, "word"), workers, "Predicting", progress)
    return np.reshape(found, (len(found), len(support)))


def _topics_at(chain: ChainEstimate, times: np.ndarray) -> np.ndarray:
    """(topics, times) the probability of a token's topic, given its time."""
    a, b = chain.parameters["psi"].T
    logs = np.outer(np.log(times), a - 1) + np.outer(np.log1p(-times), b - 1) - betaln(a, b)
    return softmax(logs + np.log(chain.document_tokens.sum(0) + 1), 1).T


def _by_time(
    chain: ChainEstimate, topics: np.ndarray, period_words: np.ndarray | None, document: Document
) -> np.ndarray:
    """The log-likelihood at each time, if each word comes from its period or its topics' mixture.

    Fixing the words' topics first, as the papers do, lets one stray topic rule a time out.
    A fit from a file before format 6 has no periods, and was calibrated without them.
    """
    alone, total = chain.topic_word.T[document.words], np.zeros(topics.shape[1])
    if (tables := chain.phrases) is not None:
        linked = np.add(*linked_chances(document, tables, chain.topic_word))
        links = tables.link[np.roll(document.words, 1)] * document.follows[:, None]
    for first in range(0, len(alone), _TOKENS_PER_BLOCK):
        own = slice(first, first + _TOKENS_PER_BLOCK)
        chances = alone[own] @ topics
        if tables is not None:
            chances += (links[own] @ topics) * (linked[own] @ topics - chances)
        if period_words is not None:
            in_use = period_words[document.words[own]][:, periods_of(len(total))]
            chances += _FROM_PERIOD * (in_use - chances)
        total += np.log(chances.clip(1e-300)).sum(0)
    return total
