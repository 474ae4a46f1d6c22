"""The likelihood of documents that a fit has not seen."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..corpus.alignment import Aligned, align
from ..corpus.checks import InputError, check_choice, check_positive, check_seed, listing
from ..corpus.corpus import Corpus, check_corpus, id_index
from ..inference.predict.predictor import ESTIMATORS, RUNS, Document, Predictor, map_documents
from ..inference.result import Fit, check_fit
from ..inference.workers import progress_bar
from ..models.base import Model, check_model
from ..models.priors import Priors


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut:
    """A held-out score.

    Attributes:
        perplexity: exp(-sum of log-likelihoods / scored tokens).
        mcse: The estimator's Monte Carlo standard error on the perplexity. It leaves out the
            differences between chains and between test sets.
        log_likelihood: By id, the mean over chains. A document with no known word has 0.
        num_tokens: The tokens scored.
        num_unknown: The tokens left out because the fit's vocabulary lacks them.
        ensemble_perplexity: From each document's likelihood, not its log, averaged over chains.
        chain_perplexities: Each chain's own.
    """

    perplexity: float
    mcse: float
    log_likelihood: pd.Series
    num_tokens: int
    num_unknown: int
    ensemble_perplexity: float
    chain_perplexities: tuple[float, ...]

    @classmethod
    def of(cls, by_chain: np.ndarray, error: float, documents: Aligned) -> "HeldOut":
        """From log-likelihoods by document and chain, and the standard error of their total."""
        num_tokens, mean = len(documents.tokens.words), by_chain.mean(1)

        def perplexity(log_likelihoods: np.ndarray) -> float:
            return math.exp(-log_likelihoods.sum() / num_tokens)

        return cls(
            perplexity(mean),
            perplexity(mean) * error / num_tokens,
            _by_id(mean, documents),
            num_tokens,
            documents.num_unknown,
            perplexity(_log_mean_exp(by_chain)),
            tuple(map(perplexity, by_chain.T)),
        )

    def __repr__(self) -> str:
        return (
            f"<HeldOut: perplexity {self.perplexity:.1f} (Monte Carlo error {self.mcse:.2g}) "
            f"on {self.num_tokens:,} tokens, {self.num_unknown:,} more unknown>"
        )


@dataclass(frozen=True)
class Scorer:
    """The options that `heldout`, `log_likelihood` and `compare` share."""

    seed: int
    estimator: str
    effort: float
    workers: int | None
    progress: bool

    def __post_init__(self) -> None:
        check_seed(self.seed)
        check_choice("estimator", self.estimator, ESTIMATORS)
        check_positive("effort", self.effort)

    def score(self, fit: Fit, documents: Aligned) -> HeldOut:
        _warn_if_trained_on(fit, documents)
        chains = [(chain.topic_word, chain.priors) for chain in fit.chains]
        runs = self.run(fit.model, chains, documents)
        error = math.sqrt(_jackknife_variance(runs).sum()) / len(chains)
        return HeldOut.of(_log_mean_exp(runs), error, documents)

    def run(
        self, model: Model, chains: Sequence[tuple[np.ndarray, Priors]], documents: Aligned
    ) -> np.ndarray:
        """Log-likelihoods of shape (documents, chains, runs), from topics and priors by chain."""
        if not len(documents.tokens.words):
            raise InputError("There is nothing to score: the topics know none of the test words.")
        predictors = [Predictor(model, *chain, self.seed, n) for n, chain in enumerate(chains)]

        def score(document: Document) -> list[np.ndarray]:
            return [
                each.log_likelihoods(document, self.estimator, self.effort) for each in predictors
            ]

        label = f"Scoring {type(model).__name__}"
        bar = progress_bar(len(documents.ids), label, "documents", self.progress)
        return map_documents(score, documents.tokens, model.unit, self.workers, bar)


def heldout(
    fit: Fit,
    test: Corpus | Iterable[str | None],
    *,
    seed: int = 0,
    estimator: str = "auto",
    effort: float = 1.0,
    workers: int | None = None,
    progress: bool = False,
) -> HeldOut:
    """Score new documents, each with its own mixture and transitions integrated out.

    Args:
        estimator: "auto" is a particle filter for sentence models and annealed importance sampling
            for LDA. "prior" draws topics blindly, as the SBTM study did, and is badly biased.
        effort: Multiplies the estimator's work. If more effort lowers the perplexity by several
            times `mcse`, the smaller effort was too little.
    """
    check_fit(fit)
    documents = align(test, fit.vocabulary, fit.preprocess)
    return Scorer(seed, estimator, effort, workers, progress).score(fit, documents)


def log_likelihood(
    model: Model,
    topic_word: Any,
    corpus: Corpus,
    *,
    seed: int = 0,
    estimator: str = "auto",
    effort: float = 1.0,
    workers: int | None = None,
    progress: bool = False,
) -> pd.Series:
    """Each document's log-likelihood under anyone's topics, by the estimators of `heldout`.

    Args:
        model: With its priors fixed. `beta` has no part in the result, and may be left out.
        topic_word: A row of probabilities for each topic. A DataFrame is matched to the corpus by
            its column names, and an array's columns follow `corpus.vocabulary`. Words that a
            DataFrame lacks are left out, and counted in the result's `attrs["num_unknown"]`.
    """
    check_model(model)
    check_corpus(corpus)
    if unfixed := [name for name in model.learned_priors if name != "beta"]:
        raise InputError(
            f"log_likelihood needs fixed priors, but {listing(unfixed)} is left to be learned. "
            f"Give a value, as in {type(model).__name__}({model.num_topics}, {unfixed[0]}=0.1)."
        )
    vocabulary, probabilities = _checked_topics(topic_word, model.num_topics, corpus.vocabulary)
    documents = align(corpus, vocabulary, None)
    chains = [(probabilities, model.fixed_priors)]
    runs = Scorer(seed, estimator, effort, workers, progress).run(model, chains, documents)
    scores = _by_id(_log_mean_exp(runs)[:, 0], documents)
    scores.attrs = {"num_tokens": len(documents.tokens.words), "num_unknown": documents.num_unknown}
    return scores


def _warn_if_trained_on(fit: Fit, documents: Aligned) -> None:
    trained = dict(zip(fit.ids, fit.checksums, strict=True))
    tested = zip(documents.ids, documents.tokens.document_checksums(), strict=True)
    if seen := [id for id, checksum in tested if checksum and trained.get(id) == checksum]:
        warnings.warn(
            f"This {type(fit.model).__name__} was trained on test documents ({listing(seen, 3)}), "
            "so its perplexity is too low. Fit to the training part of corpus.split().",
            stacklevel=4,
        )


def _checked_topics(
    topic_word: Any, num_topics: int, vocabulary: tuple[str, ...]
) -> tuple[tuple[str, ...], np.ndarray]:
    if isinstance(topic_word, pd.DataFrame) and not isinstance(topic_word.columns, pd.RangeIndex):
        if topic_word.columns.has_duplicates:
            raise InputError("topic_word has two columns for one word. Add them together.")
        vocabulary = tuple(topic_word.columns)
    try:
        probabilities = np.asarray(topic_word, float)
    except (TypeError, ValueError):
        raise InputError("topic_word must be a table of numbers: topics by words.") from None
    if probabilities.shape != (num_topics, len(vocabulary)):
        raise InputError(
            f"topic_word must have {num_topics} topics by {len(vocabulary):,} words, "
            f"but its shape is {probabilities.shape}."
        )
    totals = probabilities.sum(1, keepdims=True)
    if not (probabilities >= 0).all() or not np.allclose(totals, 1, rtol=0, atol=1e-3):
        raise InputError("Each row of topic_word must hold probabilities that sum to 1.")
    return vocabulary, probabilities / totals


def _log_mean_exp(values: np.ndarray) -> np.ndarray:
    # Shifted by the largest, so that equal values, such as an empty document's zeros, stay exact.
    top = np.nan_to_num(values.max(-1), neginf=0.0)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(values - top[..., None]).mean(-1))


def _jackknife_variance(runs: np.ndarray) -> np.ndarray:
    without_one = [_log_mean_exp(np.delete(runs, run, axis=-1)) for run in range(RUNS)]
    return (RUNS - 1) * np.var(without_one, axis=0)


def _by_id(values: np.ndarray, documents: Aligned) -> pd.Series:
    return pd.Series(values, id_index(documents.ids), name="log_likelihood")
