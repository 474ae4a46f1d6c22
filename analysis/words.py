"""What a fit says about words."""

from difflib import get_close_matches
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..common.checks import check_integer, listing
from ..common.errors import InputError, InputWarning, Option, warn
from ..common.names import shows_names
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


@shows_names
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
    _check_weight("frequency_weight", frequency_weight)
    return fit._highest_words(relevance(fit, frequency_weight), n)


@shows_names
def frex_words(fit: "Fit", n: int = 10, *, exclusivity_weight: float = 0.5) -> pd.DataFrame:
    """Each topic's words by FREX, which favours those that are both frequent and exclusive.

    It is the weighted harmonic mean of two ranks within the topic, each from 0 to 1: that of the
    word's probability, and that of its probability over its sum in all the model's topics (Bischof
    and Airoldi 2012). This is stm's `calcfrex` with no shrinkage.

    Args:
        n: How many to give for each topic.
        exclusivity_weight: From 0, which gives `top_words`, to 1.

    Returns:
        A table of topics by rank.

    Example:
        >>> fit.frex_words(10)
    """
    from scipy.stats import rankdata

    _check_weight("exclusivity_weight", exclusivity_weight)
    topic_word = fit._topic_word
    exclusive, frequent = (rankdata(each, axis=1) for each in (exclusivities(fit), topic_word))
    harmonic = 1 / (exclusivity_weight / exclusive + (1 - exclusivity_weight) / frequent)
    return fit._highest_words(harmonic, n)


@shows_names
def lift_words(fit: "Fit", n: int = 10) -> pd.DataFrame:
    """Each topic's words by lift: their probability in it, over their share of the training text.

    It favours rare words. A word that the topic has used less than once comes last, since its
    probability is the prior's.

    Args:
        n: How many to give for each topic.

    Returns:
        A table of topics by rank.

    Example:
        >>> fit.lift_words(10)
    """
    lifts = fit._topic_word / np.maximum(fit.word_counts, 1)
    return fit._highest_words(np.where(shown_uses(fit) >= 1, lifts, -1 / lifts.clip(1e-300)), n)


def exclusivities(fit: "Fit") -> np.ndarray:
    """A word's probability in each topic, over its sum in all, with any that are set aside."""
    aside = fit.estimate.topic_word[list(fit._curation.dropped)].sum(0)
    return fit._topic_word / np.maximum(fit._topic_word.sum(0) + aside, np.finfo(float).tiny)


def _check_weight(name: str, weight: float) -> None:
    if not isinstance(weight, Real) or not 0 <= weight <= 1:
        raise InputError(Option(name), f" must be from 0 to 1, not {weight!r}.")


@shows_names
def word_intervals(fit: "Fit", n: int = 10, *, probability: float = 0.9) -> pd.DataFrame:
    """For each topic's `n` likeliest words, the posterior mean and a central credible interval.

    The intervals cover the spread between chains, as well as that within each.

    Args:
        n: How many to give for each topic.
        probability: The probability that an interval holds the true value.

    Returns:
        By topic and word: the `probability`, and its `lower` and `upper` bound.

    Notes:
        The interval is that of the Beta distribution with the posterior's mean and variance. It
        needs Gibbs or NUTS.

    Example:
        >>> fit.word_intervals(5)
    """
    check_integer("n", n)
    check_sampled(fit, "intervals")
    order = highest(fit._topic_word, n)
    mean = np.take_along_axis(fit._topic_word, order, 1).ravel()
    lower, upper = beta_interval(mean, word_variances(fit, order).ravel(), probability)
    index = pd.MultiIndex.from_arrays(
        [fit._topics().repeat(order.shape[1]), np.array(fit.vocabulary, object)[order.ravel()]],
        names=["topic", "word"],
    )
    return pd.DataFrame({"probability": mean, "lower": lower, "upper": upper}, index)


def word_variances(fit: "Fit", words: np.ndarray) -> np.ndarray:
    """For some words of each topic, the mean squared distance of a draw from `topic_word`."""
    found = _sampled_variances(fit, words)
    if fit.history is None:
        return found
    # The chains took the earlier documents' counts as known.
    doubts = fit._grouping.shown(fit.history.table(fit.history.doubts), 0)
    sizes = fit._grouping.shown(masses(fit, fit.estimate))
    return found + np.take_along_axis(doubts, words, 1) / sizes[:, None] ** 2


def _sampled_variances(fit: "Fit", words: np.ndarray) -> np.ndarray:
    rows, grouping = np.arange(fit.num_topics)[:, None], fit._grouping
    if fit.consensus is not None and not grouping.has_merges:
        return grouping.shown(fit.estimate.topic_word_variance, 0)[rows, words]
    total, chains = np.zeros(words.shape), fit._covered_chains
    for chain, numbers in ((fit.chains[each], fit._chain_numbers[each]) for each in chains):
        # Merged topics trade tokens, so taking them as independent errs on the wide side.
        weights = grouping.weights(in_order(masses(fit, chain)[:, None], numbers)[:, 0])[:, None]
        own = grouping.shown(weights * in_order(chain.topic_word, numbers), 0)[rows, words]
        variance = grouping.shown(weights**2 * in_order(chain.topic_word_variance, numbers), 0)
        total += variance[rows, words] + (own - fit._topic_word[rows, words]) ** 2
    return total / len(chains)


@shows_names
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
    probability, by_topic = (
        fit._topic_word[:, position],
        expected_uses(fit, fit.estimate)[:, position],
    )
    uses, total = pd.Series(fit._grouping.shown(by_topic), fit._topics()), by_topic.sum()
    count, others = fit._family.fresh_uses(fit, position, total), fit._family.other_sources
    if others and total < count / 2:
        warn(
            InputWarning(
                f"These shares are of only {total:,.0f} of the {count:,.0f} uses of {word!r}. "
                f"{type(fit.model).__name__} gives the rest {others}."
            )
        )
    company = [
        ", ".join([other for other in row if other != word][:_COMPANY])
        for row in distinctive_words(fit, _COMPANY + 1, frequency_weight=0.6).to_numpy()
    ]
    table = pd.DataFrame({"share": uses / total, "probability": probability, "company": company})
    table = table.sort_values("share", ascending=False, kind="stable")
    return table[table["share"] >= min(least_share, table["share"].max())]


def masses(fit: "Fit", estimate: ChainEstimate) -> np.ndarray:
    """For each of the model's topics, all the counts behind its words, with the prior's."""
    seeds, sizes = Seeds.of(fit.model, fit), fit._family.topic_draws(fit, estimate)
    sizes = sizes + (fit.history.sizes() if fit.history else 0)
    prior = len(fit.vocabulary) * _beta(fit, estimate)
    return sizes + prior + np.bincount(seeds.topics, seeds.counts, len(sizes))


def expected_uses(fit: "Fit", estimate: ChainEstimate) -> np.ndarray:
    """How many of each word's tokens each of the model's topics holds: its mean, less its prior."""
    seeds = Seeds.of(fit.model, fit)
    uses = estimate.topic_word * masses(fit, estimate)[:, None] - _beta(fit, estimate)
    uses[seeds.topics, seeds.words] -= seeds.counts
    return np.maximum(uses, np.finfo(float).tiny, out=uses)


def shown_uses(fit: "Fit") -> np.ndarray:
    return fit._grouping.shown(expected_uses(fit, fit.estimate), 0)


def _beta(fit: "Fit", estimate: ChainEstimate) -> float:
    return float(estimate.parameters["beta"]) if "beta" in fit.model.prior_names else 0.0


def used_words(fit: "Fit", n: int, frequency_weight: float = LABEL_WEIGHT) -> pd.Series:
    """A list for each topic: its distinctive words, less those that only the prior puts there."""
    order = highest(relevance(fit, frequency_weight), n)
    is_used = np.take_along_axis(shown_uses(fit), order, 1) >= LEAST_USES
    is_used[:, 0] = True
    words = np.array(fit.vocabulary, object)[order]
    lists = [row[used].tolist() for row, used in zip(words, is_used, strict=True)]
    return pd.Series(lists, fit._topics())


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
    overall, tiny = fit._model_shares @ fit.estimate.topic_word, np.finfo(float).tiny
    return np.log(fit._topic_word.clip(tiny)) - (1 - frequency_weight) * np.log(overall.clip(tiny))
