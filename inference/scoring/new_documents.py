"""Scores and topics of new documents. Memory is checked here, and the family does the rest."""

from collections.abc import Sequence

import numpy as np

from ...common.errors import InputError, Option
from ...corpus.tokens import Tokens
from ...models.base import Model
from ..family import Running, family_of, is_registered
from ..means.estimate import ChainEstimate, Learned
from ..memory import check_prediction_memory
from .document import Posterior
from .predictor import PARTICLES

ESTIMATORS = ("auto", "prior", "generic")


def log_likelihoods(
    model: Model,
    chains: Sequence[Learned],
    tokens: Tokens,
    seed: int,
    estimator: str,
    effort: float,
    workers: int | None,
    progress: bool,
) -> np.ndarray:
    """Estimates of shape (documents, chains, runs)."""
    size, family = max(len(chain.topic_word) for chain in chains), family_of(model)
    check_prediction_memory(model, size, tokens, PARTICLES * effort * (estimator != "prior"))
    if estimator not in family.estimators:
        name = family.name if is_registered(model) else "a variant"
        raise InputError(Option("estimator", estimator), f" cannot score {name}. Use 'auto'.")
    return family.log_likelihoods(
        chains, tokens, estimator, effort, Running(seed, workers, progress)
    )


def topic_tokens(
    model: Model, estimate: ChainEstimate, tokens: Tokens, running: Running
) -> np.ndarray:
    """The expected number of each document's tokens in each topic."""
    check_prediction_memory(model, len(estimate.topic_word), tokens, PARTICLES)
    return family_of(model).topic_tokens(estimate.learned, tokens, running)


def step_posterior(
    model: Model, estimate: ChainEstimate, tokens: Tokens, seed: int, thrift: int = 1
) -> Posterior:
    """`thrift` divides the number of runs."""
    check_prediction_memory(model, len(estimate.topic_word), tokens, PARTICLES)
    return family_of(model).step_posterior(estimate.learned, tokens, Running(seed), thrift)


def sentence_chain(
    model: Model, estimate: ChainEstimate, tokens: Tokens, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each step of one document: its topic or upper topic, and the chance that this changed."""
    check_prediction_memory(model, model.num_topics, tokens, PARTICLES)
    return family_of(model).sentence_chain(estimate.learned, tokens, seed)
