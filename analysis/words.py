"""What a fit says about words."""

from difflib import get_close_matches
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..common.checks import check_integer, listing
from ..common.errors import InputError, InputWarning, Option, warn
from ..corpus.words import as_word
from ..inference.means.estimate import ChainEstimate
from ..inference.means.matching import in_order
from ..models.seeds import Seeds
from .intervals import beta_interval, check_sampled
from .tables import highest

if TYPE_CHECKING:
    from ..inference.results.fit import Fit

_COMPANY = 6  # words shown beside each sense
_SEEDS_AT_HOME = 0.4
LABEL_WEIGHT = 0.5  # of frequency, wherever a topic is named or listed
LEAST_USES = 0.25  # expected tokens


def distinctive_words(fit: "Fit", n: int = 10, *, frequency_weight: float = 0.4) -> pd.DataFrame:
    """Like `top_words`, but favouring words that other topics seldom use.

    Args:
        n: How many to give for each topic.
        frequency_weight: The lambda of Sievert and Shirley's relevance. At 1 the order is that of
            `top_words`. At 0 it is by lift over the corpus alone, which favours rare words.

    Returns:
        A table of topics by rank.

    Example:
        >>> fit.distinctive_words(10)
    """
    if not isinstance(frequency_weight, Real) or not 0 <= frequency_weight <= 1:
        raise InputError(
            Option("frequency_weight"), f" must be from 0 to 1, not {frequency_weight!r}."
        )
    return fit._highest_words(relevance(fit, frequency_weight), n)


def word_intervals(fit: "Fit", n: int = 10, *, probability: float = 0.9) -> pd.DataFrame:
    """For each topic's `n` likeliest words, the posterior mean and a central credible interval.

    The intervals cover the spread between chains, as well as that within each.

    Args:
        n: How many to give for each topic.
        probability: The probability that an interval holds the true value.

    Returns:
        By topic and word: the `probability`, and its `lower` and `upper` bound.

    Example:
        >>> fit.word_intervals(5)
    """
    check_integer("n", n)
    check_sampled(fit, "intervals")
    order = highest(fit.estimate.topic_word, n)
    mean = np.take_along_axis(fit.estimate.topic_word, order, 1).ravel()
    lower, upper = beta_interval(mean, _word_variances(fit, order).ravel(), probability)
    index = pd.MultiIndex.from_arrays(
        [np.indices(order.shape)[0].ravel(), np.array(fit.vocabulary, object)[order.ravel()]],
        names=["topic", "word"],
    )
    return pd.DataFrame({"probability": mean, "lower": lower, "upper": upper}, index)


def _word_variances(fit: "Fit", words: np.ndarray) -> np.ndarray:
    """For some words of each topic, the mean squared distance of a draw from `topic_word`."""
    rows = np.arange(fit.num_topics)[:, None]
    if fit.consensus is not None:
        return fit.estimate.topic_word_variance[rows, words]
    total = np.zeros(words.shape)
    for chain, numbers in zip(fit.chains, fit._chain_numbers, strict=True):
        own, variance = (
            in_order(each, numbers)[rows, words]
            for each in (chain.topic_word, chain.topic_word_variance)
        )
        total += variance + (own - fit.estimate.topic_word[rows, words]) ** 2
    return total / len(fit.chains)


def senses(fit: "Fit", word: str, *, least_share: float = 0.05) -> pd.DataFrame:
    """The topics that use a word: each one's share of its uses, and the company that it keeps.

    Args:
        word: Any word of the vocabulary.
        least_share: Topics with a smaller share of the word's uses are left out.

    Returns:
        By topic: its `share` of the word's uses, the word's `probability` in it, and its `company`.

    Example:
        >>> fit.senses("power")
    """
    if not isinstance(word, str):
        raise InputError(f"word must be a string, not {word!r:.40}.")
    word = as_word(word, fit.preprocess, fit.vocabulary)
    if word not in fit.vocabulary:
        alike = get_close_matches(word, fit.vocabulary)
        hint = f"The nearest are {listing(alike)}." if alike else "It may be rare, or a stop word."
        raise InputError(f"{word!r} is not in the vocabulary. {hint}")
    position = fit.vocabulary.index(word)
    if not fit.word_counts[position]:
        raise InputError(f"{word!r} is in the vocabulary, but no training document uses it.")
    probability = fit.estimate.topic_word[:, position]
    uses = pd.Series(expected_uses(fit, fit.estimate)[:, position], fit.topic_shares.index)
    count, others = fit._family.fresh_uses(fit, position, uses.sum()), fit._family.other_sources
    if others and uses.sum() < count / 2:
        warn(
            InputWarning(
                f"These shares are of only {uses.sum():,.0f} of the {count:,.0f} uses of {word!r}. "
                f"{type(fit.model).__name__} gives the rest {others}."
            )
        )
    company = [
        ", ".join([other for other in row if other != word][:_COMPANY])
        for row in distinctive_words(fit, _COMPANY + 1, frequency_weight=0.6).to_numpy()
    ]
    table = pd.DataFrame(
        {"share": uses / uses.sum(), "probability": probability, "company": company}
    )
    table = table.sort_values("share", ascending=False, kind="stable")
    return table[table["share"] >= min(least_share, table["share"].max())]


def expected_uses(fit: "Fit", estimate: ChainEstimate) -> np.ndarray:
    """How many of each word's tokens each topic holds: the topics' means, less their prior."""
    seeds = Seeds.of(fit.model, fit)
    beta = estimate.parameters["beta"] if "beta" in fit.model.prior_names else 0.0
    prior = np.full(estimate.topic_word.shape, beta)
    prior[seeds.topics, seeds.words] += seeds.counts
    totals = fit._family.topic_draws(fit, estimate) + prior.sum(1)
    return np.maximum(estimate.topic_word * totals[:, None] - prior, np.finfo(float).tiny)


def used_words(fit: "Fit", n: int, frequency_weight: float = LABEL_WEIGHT) -> pd.Series:
    """A list for each topic: its distinctive words, less those that only the prior puts there."""
    order = highest(relevance(fit, frequency_weight), n)
    is_used = np.take_along_axis(expected_uses(fit, fit.estimate), order, 1) >= LEAST_USES
    is_used[:, 0] = True
    words = np.array(fit.vocabulary, object)[order]
    lists = [row[used].tolist() for row, used in zip(words, is_used, strict=True)]
    return pd.Series(lists, fit.topic_shares.index)


def lost_seeds(fit: "Fit") -> str:
    """In words, the named topics that hold few of their seed words' uses, or else "".

    Their prior still puts the seeds among their top words, which would hide this.
    """
    if fit.model.seed_words is None:
        return ""
    seeds, uses = Seeds.of(fit.model, fit), expected_uses(fit, fit.estimate)
    # A word that seeds several topics is at home in any of them.
    at_home = np.bincount(seeds.words, uses[seeds.topics, seeds.words])[seeds.words]
    everywhere = uses[:, seeds.words].sum(0)
    shares = np.bincount(seeds.topics, at_home) / np.bincount(seeds.topics, everywhere)
    return " ".join(
        f"Topic {topic} holds only {share:.0%} of its seed words' uses, so it may not be about "
        f"{name!r}: try more topics, or seeds that belong to nothing else."
        for topic, ((name, _), share) in enumerate(zip(fit.model.seed_words, shares, strict=True))
        if share < _SEEDS_AT_HOME
    )


def relevance(fit: "Fit", frequency_weight: float) -> np.ndarray:
    """log p(word | topic), less a part of the word's log probability over all the topics."""
    topic_word = np.maximum(fit.estimate.topic_word, np.finfo(float).tiny)
    overall = fit.topic_shares.to_numpy() @ topic_word
    return np.log(topic_word) - (1 - frequency_weight) * np.log(overall)
