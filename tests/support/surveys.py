"""Short answers whose topics depend on a group and on time."""

from functools import cache

import numpy as np
import pandas as pd
import topiczoo as tz
from scipy.special import softmax

THEMES = [[f"{theme}{letter}" for letter in "abcdefgh"] for theme in ("tax", "war", "art")]
EFFECT = np.array([1.2, -0.8, 0.0])  # of the group "left", on the log odds


def mean_shares(is_left, day):
    return softmax(np.outer(is_left, EFFECT) + np.outer(day / 100 - 0.5, [0, 0, 2]), 1)


@cache
def survey(count=240, seed=0):
    rng = np.random.default_rng(seed)
    is_left, day = rng.random(count) < 0.5, rng.integers(100, size=count)
    texts = []
    for mean in mean_shares(is_left, day):
        topics = rng.choice(3, 4, p=rng.dirichlet(3 * mean))
        texts.append(
            " ".join(" ".join(rng.choice(THEMES[k], 4)).capitalize() + "." for k in topics)
        )
    table = {"side": np.where(is_left, "left", "right"), "day": day, "town": np.arange(count) % 12}
    table["date"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")).strftime("%Y-%m-%d")
    return tz.Corpus.from_texts(texts, [f"r{n}" for n in range(count)], table)


def planted_order(fit):
    return fit.topic_word[[each[0] for each in THEMES]].idxmax().tolist()
