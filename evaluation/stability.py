"""Whether each topic would come back in a fit with another seed, to somewhat other documents."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.words import expected_uses
from ..inference.means.estimate import ChainEstimate
from ..inference.means.matching import NO_MATCH, in_order, unit_rows
from ..inference.results.consensus import signer_of
from ..inference.results.fit import Fit
from ..inference.sparse import rows_of
from .fates import fates

# The stability from which a topic recurs. Set on AP and OHSUMED, as docs/replication.md describes.
_POOLED_LIMIT, _SINGLE_LIMIT, ENOUGH_CHAINS = 0.8, 0.9, 8
PARTIAL_LIMIT, _LEAST_OVERLAP = 0.6, 0.5
_LEAST_SPREAD = 0.1  # of a topic's mean share
_LIKE, _ALIKE, _MARGIN = 0.7, 0.85, 0.05  # in shared probability mass
_UNUSED = 0.01  # of an average topic's share


def recurrence(fit: Fit) -> pd.DataFrame:
    """By topic: `stability`, `word_overlap`, whether it `recurs`, and if not, its `fate`."""
    pairs, is_slight = _pairs(fit), _is_slight(fit)
    stability, overlap, chance = np.full((3, fit.num_topics), np.nan)
    if pairs:
        stability, (overlap, chance) = _stability(fit, pairs), _overlaps(fit, pairs)
    beyond_chance = (overlap - chance) / np.maximum(1 - chance, 1e-9)
    levels = {
        "minor": is_minor(fit),
        "unused": is_slight,
        "blurred": _is_blurred(fit, overlap),
        "yes": (stability >= recurrence_limit(fit)) & (beyond_chance >= _LEAST_OVERLAP),
        "in part": stability >= PARTIAL_LIMIT,
        "no": ~np.isnan(stability),
    }
    figures = {"stability": stability, "word_overlap": beyond_chance}
    table = pd.DataFrame(figures, fit._topics()).clip(0, 1)
    table[is_slight] = np.nan
    table["recurs"], table["fate"] = np.select(list(levels.values()), list(levels), "unknown"), ""
    if len(topics := np.flatnonzero(table["recurs"].isin(["in part", "no"]))):
        versions = (
            (_in_fit_order(fit, one), _shares(fit, other)) for one, other in _both_ways(fit, pairs)
        )
        keeps_core = stability[topics] >= PARTIAL_LIMIT
        table.loc[table.index[topics], "fate"] = fates(
            versions, topics, keeps_core, table.index.tolist()
        )
    return table


def recurrence_limit(fit: Fit) -> float:
    """The fewer chains are pooled, the more of their disagreement stays in the result."""
    return float(
        np.interp(len(fit.pooled_chains), [1, ENOUGH_CHAINS], [_SINGLE_LIMIT, _POOLED_LIMIT])
    )


def match_table(fit: Fit) -> pd.DataFrame:
    """By topic, its number in each chain. Where a chain has too few, some have none."""
    table = pd.DataFrame(fit._chain_numbers.T).rename_axis(index="topic", columns="chain")
    return table.astype("Int64").mask(table == NO_MATCH) if fit._family.learns_topics else table


def is_minor(fit: Any) -> np.ndarray:
    """Only a model that learns the number of topics has minor ones."""
    if not fit._family.is_generative:
        return np.zeros(fit.num_topics, bool)
    shares = fit._sizes.to_numpy()
    return shares < fit._family.minor_share(fit._model_shares)


def _pairs(fit: Fit) -> list[tuple[int, int]]:
    """The chains to compare. None is set beside the pool, which it is a part of."""
    pooled, best = fit.pooled_chains, fit.representative_chain
    if fit.warm_started:  # chains that start together would agree whatever the truth
        return []
    if 2 * len(pooled) > len(fit.chains) > 1:
        return list(pairwise([*pooled, pooled[0]]))
    return [(best, other) for other in range(len(fit.chains)) if other != best]


def _both_ways(fit: Fit, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return pairs + [(other, one) for one, other in pairs if other in fit.pooled_chains]


def _stability(fit: Fit, pairs: list[tuple[int, int]]) -> np.ndarray:
    """The mean correlation of a topic's shares of the documents, between two chains."""
    chains = sorted({chain for pair in pairs for chain in pair})
    if {one for one, _ in pairs} == set(chains):  # then over all their pairs, in one pass
        total, squares = 0.0, 0.0
        for own in (_profiles(fit, chain) for chain in chains):
            total, squares = total + own, squares + (own**2).sum(1)
        return (np.square(total).sum(1) - squares) / (len(chains) * (len(chains) - 1))
    return np.mean([(_profiles(fit, a) * _profiles(fit, b)).sum(1) for a, b in pairs], axis=0)


def _profiles(fit: Fit, chain: int) -> np.ndarray:
    """Shares that hardly vary between documents have no correlation, and yet they agree."""
    shares = _in_fit_order(fit, chain)
    means = shares.mean(1, keepdims=True)
    return unit_rows(np.hstack([shares - means, _LEAST_SPREAD * means * shares.shape[1] ** 0.5]))


def _in_fit_order(fit: Fit, chain: int) -> np.ndarray:
    return fit._grouping.shown(in_order(_shares(fit, chain), fit._chain_numbers[chain]), 0)


def _shares(fit: Fit, chain: int) -> np.ndarray:
    """(topics, documents) for some documents, under the chain's own numbers."""
    tokens = rows_of(fit.chains[chain].stored("document_tokens"), signer_of(fit).documents)
    return (tokens / np.maximum(tokens.sum(1, keepdims=True), 1e-12)).T


def _overlaps(fit: Fit, pairs: list[tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
    """The probability mass that a topic shares with its match, and with an unrelated topic."""
    own, unrelated, size = [], [], fit.num_topics
    judged = np.flatnonzero(~_is_slight(fit))
    # A few others for each, at even distances down the list.
    shifts = np.unique(np.linspace(1, len(judged) - 1, 5 * (len(judged) > 1)).astype(int))
    for pair in pairs:
        one, other = (
            _without_prior(fit, fit.chains[each], fit._chain_numbers[each]) for each in pair
        )
        own.append(np.minimum(one, other).sum(1))
        for shift in shifts:
            shared = np.minimum(one[judged], other[np.roll(judged, shift)]).sum(1)
            unrelated.append(np.bincount(judged, shared, size))
    return np.mean(own, axis=0), np.median(unrelated or [np.zeros(size)], axis=0)


def _is_blurred(fit: Fit, overlap: np.ndarray) -> np.ndarray:
    """Whether a topic is about as like a sibling, or the whole corpus, as it is like its match.

    Topics that swap numbers during a run, as on text with no structure, all average to one blur.
    That blur is the same in every chain, and must not pass for agreement.
    """
    from scipy.spatial.distance import pdist, squareform

    judged, (siblings, corpus) = ~is_minor(fit), np.zeros((2, fit.num_topics))
    topics, is_used = (
        _without_prior(fit, fit.estimate, np.arange(fit._model_topics))[judged],
        ~_is_slight(fit)[judged],
    )
    siblings[judged] = squareform(1 - pdist(topics, "cityblock") / 2)[:, is_used].max(1, initial=0)
    if len(topics) > 1:
        corpus[judged] = np.minimum(topics, fit.word_counts / fit.word_counts.sum()).sum(1)
    limit = np.maximum(np.nan_to_num(overlap, nan=1) - _MARGIN, _LIKE)
    return (limit <= np.maximum(siblings, corpus)) | (siblings >= _ALIKE)


def _is_slight(fit: Fit) -> np.ndarray:
    shares = fit._sizes.to_numpy()
    return shares < (fit._family.minor_share(fit._model_shares) or _UNUSED / fit._model_topics)


def _without_prior(fit: Fit, chain: ChainEstimate, numbers: np.ndarray) -> np.ndarray:
    """All chains share the prior, so it would make small or seeded topics look alike."""
    uses = fit._grouping.shown(in_order(expected_uses(fit, chain), numbers), 0)
    return uses / uses.sum(1, keepdims=True).clip(np.finfo(float).tiny)
