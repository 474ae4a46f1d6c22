"""The likelihood of documents that a fit has not seen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import check_choice, check_positive, check_seed, listing
from ..common.errors import AccuracyWarning, InputError, InterruptedWarning, Option, warn
from ..corpus.alignment import Aligned, align
from ..corpus.corpus import Corpus, check_corpus
from ..corpus.labels import id_index
from ..corpus.tokens import Tokens, owners
from ..inference.family import family_of
from ..inference.means.estimate import ChainEstimate, Learned
from ..inference.results.fit import Fit, check_fit
from ..inference.scoring.document import RUNS
from ..inference.scoring.new_documents import ESTIMATORS, log_likelihoods
from ..inference.warm_start import checked_topics, starting_priors
from ..models.base import Model, check_model, order_needed_by
from .failures import failure
from .overlap import Overlap, seen_by

MOST_EFFORT = 100_000
_CHAINS_AT_FULL_EFFORT, _UNIGRAM_SMOOTHING = 4, 0.1


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut:
    """A held-out score.

    Attributes:
        perplexity: exp(-sum of log-likelihoods / scored tokens).
        mcse: The estimator's Monte Carlo standard error on the perplexity. It leaves out the
            differences between chains and between test sets.
        log_likelihood: By id, under the pooled topics, or else the mean over chains. A document
            with no known word has 0, and one that was left out as seen has NaN.
        num_tokens: The tokens scored.
        num_unknown: The tokens left out because the fit's vocabulary lacks them.
        num_seen: The documents left out because training has seen them, wholly or nearly.
        ensemble_perplexity: From each document's likelihood, not its log, averaged over chains.
        chain_perplexities: Each chain's own.

    Example:
        >>> score = tz.heldout(fit, test)
        >>> score.perplexity, score.mcse
    """

    perplexity: float
    mcse: float
    log_likelihood: pd.Series
    num_tokens: int
    num_unknown: int
    ensemble_perplexity: float
    chain_perplexities: tuple[float, ...]
    num_seen: int = 0

    def __repr__(self) -> str:
        return (
            f"<HeldOut: perplexity {self.perplexity:.1f} (Monte Carlo error {self.mcse:.2g}) "
            f"on {self.num_tokens:,} tokens, {self.num_unknown:,} more unknown"
            f"{f', without {self.num_seen:,} seen documents' if self.num_seen else ''}>"
        )


@dataclass(frozen=True)
class Scorer:
    """The options that `heldout`, `log_likelihood` and `compare` share."""

    seed: int
    estimator: str
    effort: float
    completion: bool
    workers: int | None
    progress: bool
    find_copies: bool = True

    def __post_init__(self) -> None:
        check_seed(self.seed)
        check_choice("estimator", self.estimator, ESTIMATORS)
        check_positive("effort", self.effort)
        if self.effort > MOST_EFFORT:
            raise InputError(
                Option("effort"), f" must be at most {MOST_EFFORT:,}, not {self.effort!r}."
            )

    @property
    def identity(self) -> tuple[Any, ...]:
        """The options that change a score."""
        usual = int(self.seed), self.estimator, float(self.effort), bool(self.completion)
        return usual if self.find_copies else (*usual, "with copies")

    def score(self, fit: Fit, documents: Aligned) -> HeldOut:
        """Of the documents that the fit has not seen."""
        if not fit.finished:
            name = type(fit.model).__name__
            warn(InterruptedWarning(f"This {name} was stopped early. Finish it with tz.resume."))
        left_out = self.overlap([(fit, documents)]).left_out
        score = self.score_all(fit, documents.without(left_out))
        by_document = score.log_likelihood.mask(left_out)
        return replace(score, log_likelihood=by_document, num_seen=int(left_out.sum()))

    def overlap(self, readings: Sequence[tuple[Fit, Aligned]]) -> Overlap:
        """The documents that any of these fits has seen. Each comes with its reading of them."""
        documents = readings[0][1]
        seen = np.zeros(len(documents.ids), bool)
        for fit, own in readings if self.find_copies else ():
            seen |= seen_by(fit, own)
        return Overlap.of(seen, documents)

    def score_all(self, fit: Fit, documents: Aligned) -> HeldOut:
        self.check_order(documents.has_order)
        scores, error = self._scores(fit.model, fit._scored, documents.tokens)
        if fit.consensus is None:
            return self.summary(scores, error, documents)
        # So that many chains cost no more than a few.
        brief = replace(self, effort=self.effort * min(_CHAINS_AT_FULL_EFFORT / len(fit.chains), 1))
        by_chain, _ = brief._scores(fit.model, fit.chains, documents.tokens)
        return self.summary(scores, error, documents, by_chain)

    def unigram(self, fit: Fit, documents: Aligned) -> HeldOut:
        """The score of the training corpus's plain word frequencies."""
        smoothed = fit.word_counts + _UNIGRAM_SMOOTHING
        by_word, by_document = np.log(smoothed / smoothed.sum()), np.zeros((len(documents.ids), 1))
        for sign, tokens in self.terms(documents.tokens):
            places = owners(tokens.document_token_offsets)
            np.add.at(by_document[:, 0], places, sign * by_word[tokens.words])
        return self.summary(by_document, 0.0, documents)

    def _scores(
        self, model: Model, estimates: Sequence[ChainEstimate], text: Tokens
    ) -> tuple[np.ndarray, float]:
        """Log-likelihoods by document and estimate, and the standard error of their mean total."""
        total, variance = 0.0, 0.0
        for sign, tokens in self.terms(text):
            runs = self.run(model, [each.learned for each in estimates], tokens)
            total = total + sign * log_mean_exp(runs)
            variance += _jackknife_variance(runs).sum()
        return np.asarray(total), math.sqrt(variance) / len(estimates)

    def check_order(self, has_order: bool) -> None:
        if self.completion and not has_order:
            raise InputError(
                Option("completion"),
                " needs each document's first half, but this corpus holds only counts "
                "of words. Leave it out, or build the corpus from the texts.",
            )

    def terms(self, tokens: Tokens) -> list[tuple[int, Tokens]]:
        """Signs and texts whose log-likelihoods add up to the score: p(rest | start) is a ratio."""
        if not len(tokens.words):
            raise InputError("There is nothing to score: the topics know none of the test words.")
        terms = [(1, tokens), *([(-1, tokens.first_halves())] if self.completion else [])]
        return [(sign, each) for sign, each in terms if len(each.words)]

    def summary(
        self,
        scores: np.ndarray,
        error: float,
        documents: Aligned,
        by_chain: np.ndarray | None = None,
    ) -> HeldOut:
        """From `_scores`, and each chain's own if they are not those."""
        num_tokens = sum(sign * len(tokens.words) for sign, tokens in self.terms(documents.tokens))
        mean, by_chain = scores.mean(1), scores if by_chain is None else by_chain

        def perplexity(log_likelihoods: np.ndarray) -> float:
            return math.exp(-log_likelihoods.sum() / num_tokens)

        return HeldOut(
            perplexity(mean),
            perplexity(mean) * error / num_tokens,
            _by_id(mean, documents),
            num_tokens,
            documents.num_unknown,
            perplexity(log_mean_exp(by_chain)),
            tuple(map(perplexity, by_chain.T)),
        )

    def run(self, model: Model, chains: Sequence[Learned], tokens: Tokens) -> np.ndarray:
        options = self.seed, self.estimator, self.effort, self.workers, self.progress
        return log_likelihoods(model, chains, tokens, *options)


def heldout(
    fit: Fit,
    test: Corpus | Iterable[str | None],
    *,
    seed: int = 0,
    estimator: str = "auto",
    effort: float = 1.0,
    completion: bool = False,
    find_copies: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> HeldOut:
    """Score new documents, each with its own mixture and transitions integrated out.

    Args:
        fit: The result of `tz.fit`.
        test: The held-out documents: a `Corpus`, or a list of texts.
        seed: Fixes every random choice.
        estimator: "auto" is a particle filter for SBTM and HTMM, annealed importance sampling for
            the models of words, and "generic" for a variant. "generic" needs only the declaration.
            "prior" draws topics blindly, as the SBTM study did, and is badly biased. The models
            of phrases, syntax, segments, time and labels take only "auto".
        effort: Multiplies the estimator's work. If more effort lowers the perplexity by several
            times `mcse`, the smaller effort was too little.
        completion: Score only the second half of each document's tokens, given the first.
        find_copies: Leave out the documents that training has seen, wholly or nearly, whatever
            their ids. If that is all of them, they are scored with a warning.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        A `HeldOut`, with the perplexity and each document's log-likelihood.

    Notes:
        The target is `p(document | topics, priors)`, with the document's own `theta` and `pi`
        integrated out. The topics and priors are the fit's pooled posterior means, which predict a
        little better than any one chain's. If a model leads only because it pooled more chains,
        `compare` says so. Where chains cannot be pooled, a document's score is the mean of its
        log-likelihood over chains.

        Every model takes a document's shape as given: its length, where its sentences end and which
        words are adjacent. Given that, its probabilities of the words sum to 1, so perplexities on
        the same tokens compare. A phrase model's tables are posterior means too. But a model may
        learn from the shape: LDACollocation learns which words tend to come straight after another.
        So part of its lead over LDA is not from phrases.

        - `"auto"`. Models: SBTM, HTMM. Each of the four runs, at `effort=1`: A fully adapted
          particle filter over the document's urn, with 200 particles, or more past K=20.
        - `"auto"`. Models: LDA. Each of the four runs, at `effort=1`: Annealed importance sampling,
          in 100 stages of one Gibbs sweep, or more past K=20.
        - `"auto"`. Models: The word-order models. Each of the four runs, at `effort=1`: The same,
          in 200 stages (HMTM 400), or more past K=20.
        - `"auto"`. Models: The structure models. Each of the four runs, at `effort=1`: The same, in
          600 stages (GDLDA 200), or more past K=20.
        - `"auto"`. Models: The models of time and labels. Each of the four runs, at `effort=1`:
          LDA's or TNG's, of the words alone.
        - `"auto"`. Models: HDP and its kin. Each of the four runs, at `effort=1`: LDA's or a phrase
          model's, given the global weights.
        - `"auto"`. Models: LabeledLDA. Each of the four runs, at `effort=1`: LDA's, summed over the
          likeliest sets of labels, and over one drawn to stand for the rest.
        - `"generic"`. Models: The core three, HMTM, PAM, GDLDA, CTM and variants. It is the
          `"auto"` of CTM, and of a variant with more than urns in a document. Each of the four
          runs, at `effort=1`: Annealing from the declaration alone.
        - `"prior"`. Models: The core three and HMTM. Each of the four runs, at `effort=1`: 250
          topic paths drawn from the prior. The SBTM study used this. It is badly biased, and is
          here to reproduce that study.

        The bias grows with K, so past K=20 the particles and stages are multiplied by `(K / 20) **
        0.375`: 1.8 at K=100, and 4.3 at K=1,000. No topic is ever left out, but a particle or a
        sweep does not visit them all:

        - The filter works out the prior's part of a prediction once for all the particles that draw
          from the same row. A particle keeps only the counts that it has drawn.
        - In LDA's sweeps, a token chooses among its word's likely topics and one candidate drawn
          from the rest. The candidate's weight is divided by the chance of drawing it, so the step
          is exact.

        LDA's annealing moves the prior, not the likelihood. It passes through `Dirichlet(alpha +
        strength * guess)`, where `guess` is a pilot estimate of the document's mixture, from
        infinite strength, where the likelihood has a closed form, down to zero. A stage's weight
        depends only on the K topic counts, so length costs little accuracy. Its hardest case, and
        that of `transform`, is a long document under nearly identical topics with a small `alpha`,
        where Gibbs sweeps mix slowly.

        The word-order models take the same path. A stage draws the mixture, and then all the links
        or classes and topics by forward filtering. HMTM has a guess for each row of its
        transitions, and makes a Gibbs sweep. The structure models have a guess for each of their
        urns.

        Each estimator is unbiased for the likelihood and linear in a document's length. Its log is
        biased low, so perplexities err high, and `mcse` does not include that bias. To check it,
        raise `effort`, which multiplies the particles, stages or paths.

        `completion=True` scores the second half of each document's tokens given the first, as
        `p(whole) / p(first half)`. The cut may fall inside a sentence, and `num_tokens` counts the
        second halves. `compare` and `select` take the option too. It gives lower perplexities, so
        never set one kind beside the other. Papers that fit a point estimate to the first half, or
        split words at random, measure something slightly different. As a ratio of estimates, its
        small error has no known direction.

        A fit in a file of format 5 or older knows only exact copies of its documents.

    Example:
        >>> tz.heldout(fit, test).perplexity
    """
    check_fit(fit)
    documents = fit._aligned(test)
    scorer = Scorer(seed, estimator, effort, completion, workers, progress, find_copies)
    score = scorer.score(fit, documents)
    plain = scorer.unigram(fit, documents.without(score.log_likelihood.isna().to_numpy()))
    if message := failure(type(fit.model).__name__, fit, score.perplexity, plain.perplexity):
        warn(AccuracyWarning(message))
    return score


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
        corpus: The documents to score.
        seed: Fixes every random choice.
        estimator: How the likelihood is estimated, as in `heldout`.
        effort: Multiplies the estimator's work, as in `heldout`.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        A Series by id.

    Notes:
        It takes the core three, HMTM, LDSeg, PAM, GDLDA and variants. The model's priors must be
        fixed, except `beta`, which plays no part. A DataFrame's columns are matched to the corpus
        by word, and an array's follow `corpus.vocabulary`. Rows must sum to 1. The result's `attrs`
        has `num_tokens` and `num_unknown`. If the topics name words that the corpus lacks, its
        texts are read again, so that its own `min_df` hides none of them. A word that no topic can
        emit gives minus infinity.

    Example:
        >>> tz.log_likelihood(tz.LDA(20, alpha=0.1), other.topic_word, test)
    """
    check_model(model)
    check_corpus(corpus)
    if not family_of(model).is_topics_alone:
        raise InputError(
            f"Topics alone do not make {model}, so log_likelihood cannot score "
            "it. Fit it, and use tz.heldout."
        )
    if model._formula is not None:
        raise InputError(
            "Topics alone give no effects of covariates. Leave out ", Option("prevalence"), "."
        )
    if unfixed := [name for name in model.learned_priors if name != "beta"]:
        raise InputError(
            f"log_likelihood needs fixed priors, but {listing(unfixed)} is left to be learned. "
            f"Give a value, as in {type(model).__name__}({model.num_topics}, {unfixed[0]}=0.1)."
        )
    vocabulary, probabilities = checked_topics(topic_word, model.num_topics, corpus.vocabulary)
    # The corpus's own min_df may have hidden words that the topics know.
    reading = None if set(vocabulary) <= set(corpus.vocabulary) else corpus.preprocess
    documents = align(corpus, vocabulary, reading, order_needed_by(model))
    scorer = Scorer(seed, estimator, effort, False, workers, progress)
    ((_, tokens),) = scorer.terms(documents.tokens)
    runs = scorer.run(model, [Learned(probabilities, starting_priors(model))], tokens)
    scores = _by_id(log_mean_exp(runs)[:, 0], documents)
    scores.attrs = {"num_tokens": len(documents.tokens.words), "num_unknown": documents.num_unknown}
    return scores


def log_mean_exp(values: np.ndarray) -> np.ndarray:
    # Shifted by the largest, so that equal values, such as an empty document's zeros, stay exact.
    top = np.nan_to_num(values.max(-1), neginf=0.0)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(values - top[..., None]).mean(-1))


def _jackknife_variance(runs: np.ndarray) -> np.ndarray:
    without_one = [log_mean_exp(np.delete(runs, run, axis=-1)) for run in range(RUNS)]
    return (RUNS - 1) * np.var(without_one, axis=0)


def _by_id(values: np.ndarray, documents: Aligned) -> pd.Series:
    return pd.Series(values, id_index(documents.ids), name="log_likelihood")
