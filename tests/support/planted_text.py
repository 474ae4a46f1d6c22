"""Texts with planted phrases, times and labels."""

from functools import cache

import numpy as np
import topiczoo as tz
from scipy.optimize import linear_sum_assignment

KEEP = tz.Preprocess(stop_words=None)
CANAL = [
    "The {} Panama Canal opened.",
    "Ships {} crossed the Panama Canal.",
    "Social Security {} pays pensions.",
    "Workers {} trust Social Security.",
]
FILLERS = ["slowly", "surely", "proudly", "rarely", "gladly", "mostly", "truly"]


def responses(count):
    return {"time": range(count), "label": np.arange(count) % 2}


@cache
def canal_corpus():
    rng = np.random.default_rng(0)
    texts = [
        " ".join(CANAL[n % 2 * 2 + rng.integers(2)].format(rng.choice(FILLERS)) for _ in range(6))
        for n in range(40)
    ]
    return tz.Corpus.from_texts(texts, None, responses(40), KEEP)


def overlaps(found, planted):
    """The probability mass that each planted row shares with its match."""
    shared = np.minimum(found[:, None], planted).sum(2)
    return shared[linear_sum_assignment(shared, maximize=True)]
