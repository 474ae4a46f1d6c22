"""Matching topics across chains, whose numbers for them are arbitrary."""

import numpy as np
import pandas as pd

from ..inference.estimate import ChainEstimate
from ..inference.reading.words import expected_uses
from ..inference.result import Fit

STABLE_OVERLAP, PARTIAL_OVERLAP = 0.7, 0.5
_ALIKE, _MARGIN = 0.85, 0.05
_UNUSED = 0.01  # of an average topic's share


def match_topics(fit: Fit) -> tuple[pd.DataFrame, pd.Series]:
    """By topic, its number in each chain, and its mean overlap with those in the other chains."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    topics, matches, overlaps = fit.topic_shares.index, {}, []
    reference = _without_prior(fit, fit.estimate)
    for number, chain in enumerate(fit.chains):
        matches[number] = np.arange(len(topics))
        if number != fit.representative_chain:
            distances = cdist(reference, _without_prior(fit, chain), "cityblock")
            rows, matches[number] = linear_sum_assignment(distances)
            overlaps.append(1 - distances[rows, matches[number]] / 2)
    mean = np.mean(overlaps, axis=0) if overlaps else np.nan
    return (
        pd.DataFrame(matches, topics).rename_axis(columns="chain"),
        pd.Series(mean, topics, name="stability").mask(_is_unused(fit)),
    )


def recurrence(fit: Fit, stability: pd.Series) -> pd.Series:
    """In a word, whether the other chains found each topic too."""
    levels = {
        "unused": _is_unused(fit),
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

    topics = _without_prior(fit, fit.estimate)
    siblings = squareform(1 - pdist(topics, "cityblock") / 2)[:, ~_is_unused(fit)].max(1)
    corpus = np.minimum(topics, fit.word_counts / fit.num_tokens).sum(1) * (len(topics) > 1)
    limit = (stability.fillna(1) - _MARGIN).clip(lower=STABLE_OVERLAP)
    return (limit <= np.maximum(siblings, corpus)) | (siblings >= _ALIKE)


def _is_unused(fit: Fit) -> pd.Series:
    return fit.topic_shares < _UNUSED / fit.model.num_topics


def _without_prior(fit: Fit, chain: ChainEstimate) -> np.ndarray:
    """All chains share the prior, so it would make small or seeded topics look alike."""
    uses = expected_uses(fit, chain)
    return uses / uses.sum(1, keepdims=True)
