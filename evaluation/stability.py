"""Matching topics across chains, whose numbers for them are arbitrary."""

import numpy as np
import pandas as pd

from ..inference.result import Fit

STABLE_OVERLAP, PARTIAL_OVERLAP = 0.7, 0.5


def match_topics(fit: Fit) -> tuple[pd.DataFrame, pd.Series]:
    """By topic, its number in each chain, and its mean overlap with those in the other chains."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    topics, matches, overlaps = fit.topic_shares.index, {}, []
    for number, chain in enumerate(fit.chains):
        matches[number] = np.arange(len(topics))
        if number != fit.representative_chain:
            distances = cdist(fit.estimate.topic_word, chain.topic_word, "cityblock")
            rows, matches[number] = linear_sum_assignment(distances)
            overlaps.append(1 - distances[rows, matches[number]] / 2)
    mean = np.mean(overlaps, axis=0) if overlaps else np.nan
    return (
        pd.DataFrame(matches, topics).rename_axis(columns="chain"),
        pd.Series(mean, topics, name="stability"),
    )


def recurrence(stability: pd.Series) -> pd.Series:
    """In a word, whether the other chains found each topic too."""
    levels = [stability >= STABLE_OVERLAP, stability >= PARTIAL_OVERLAP, stability.notna()]
    words = np.select(levels, ["yes", "in part", "no"], "unknown")
    return pd.Series(words, stability.index, name="recurs")
