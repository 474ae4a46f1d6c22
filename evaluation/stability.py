"""Matching topics across chains, whose numbers for them are arbitrary."""

from typing import Any

import numpy as np
import pandas as pd

from ..analysis.words import expected_uses
from ..inference.means.estimate import ChainEstimate
from ..inference.results.fit import Fit

STABLE_OVERLAP, PARTIAL_OVERLAP = 0.7, 0.5
_ALIKE, _MARGIN = 0.85, 0.05
_UNUSED = 0.01  # of an average topic's share
_NEARLY = 0.25  # a match may be this much smaller than the least topic that is judged


def match_topics(fit: Fit) -> tuple[pd.DataFrame, pd.Series]:
    """By topic, its number in each chain, and its mean overlap with those in the other chains.

    Where a chain has fewer topics, those that are left over have no match and no overlap there.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    topics, judged = fit.topic_shares.index, _judged(fit, fit.estimate)
    reference, matches, overlaps = _without_prior(fit, fit.estimate)[judged], {}, []
    for number, chain in enumerate(fit.chains):
        matches[number] = topics.to_series()
        if number != fit.representative_chain:
            others = _judged(fit, chain, _NEARLY)
            distances = cdist(reference, _without_prior(fit, chain)[others], "cityblock")
            rows, columns = linear_sum_assignment(distances)
            matches[number] = pd.Series(others[columns], judged[rows])
            overlaps.append(
                np.bincount(judged[rows], 1 - distances[rows, columns] / 2, len(topics))
            )
    mean = np.mean(overlaps, axis=0) if overlaps else np.nan
    table = pd.DataFrame(matches, topics).rename_axis(columns="chain")
    return (
        table.astype("Int64") if fit._family.learns_topics else table,
        pd.Series(mean, topics, name="stability").mask(_is_slight(fit)),
    )


def recurrence(fit: Fit, stability: pd.Series) -> pd.Series:
    """In a word, whether the other chains found each topic too."""
    levels = {
        "minor": is_minor(fit),
        "unused": _is_slight(fit),
        "blurred": _is_blurred(fit, stability),
        "yes": stability >= STABLE_OVERLAP,
        "in part": stability >= PARTIAL_OVERLAP,
        "no": stability.notna(),
    }
    words = np.select(list(levels.values()), list(levels), "unknown")
    return pd.Series(words, stability.index, name="recurs")


def _is_blurred(fit: Fit, stability: pd.Series) -> pd.Series:
    """Whether a topic is about as like a sibling, or the whole corpus, as it is like its match.

    Topics that swap numbers during a run, as on text with no structure, all average to one blur.
    That blur is the same in every chain, and must not pass for agreement.
    """
    from scipy.spatial.distance import pdist, squareform

    judged, (siblings, corpus) = _judged(fit, fit.estimate), np.zeros((2, fit.num_topics))
    topics, is_used = _without_prior(fit, fit.estimate)[judged], ~_is_slight(fit)[judged]
    siblings[judged] = squareform(1 - pdist(topics, "cityblock") / 2)[:, is_used].max(1)
    if len(topics) > 1:
        corpus[judged] = np.minimum(topics, fit.word_counts / fit.num_tokens).sum(1)
    limit = (stability.fillna(1) - _MARGIN).clip(lower=STABLE_OVERLAP)
    return (limit <= np.maximum(siblings, corpus)) | (siblings >= _ALIKE)


def is_minor(fit: Any) -> np.ndarray:
    """Only a model that learns the number of topics has minor ones."""
    if not fit._family.is_generative:
        return np.zeros(fit.num_topics, bool)
    shares = fit.topic_shares.to_numpy()
    return shares < fit._family.minor_share(shares)


def _is_slight(fit: Fit) -> pd.Series:
    shares = fit.topic_shares
    return shares < (fit._family.minor_share(shares.to_numpy()) or _UNUSED / len(shares))


def _judged(fit: Fit, chain: ChainEstimate, leeway: float = 1.0) -> np.ndarray:
    """All the topics, less the long tail of a model that learns their number."""
    shares = chain.document_tokens.sum(0) / fit.num_tokens
    return np.flatnonzero(shares >= leeway * fit._family.minor_share(shares))


def _without_prior(fit: Fit, chain: ChainEstimate) -> np.ndarray:
    """All chains share the prior, so it would make small or seeded topics look alike."""
    uses = expected_uses(fit, chain)
    return uses / uses.sum(1, keepdims=True)
