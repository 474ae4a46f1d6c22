"""One chain in shards: the gain from a second worker, and the cost in held-out perplexity."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import topiczoo as tz

from common import MODELS, corpora_folder, finish, hold_out_every_tenth, load, show

TARGET, REPEATS = 1.7, 5
# In the default's proportions.
SHORT = {"chains": 1, "warmup": 30, "draws": 10, "progress": False}


def seconds_of(ways: dict[str, Callable[..., tz.Fit]], corpus: tz.Corpus) -> dict[str, np.ndarray]:
    """Of the whole call, in interleaved turns."""
    seconds = {label: np.zeros(REPEATS) for label in ways}
    for way in ways.values():
        way(corpus[:20], warmup=2, draws=1)  # compiles
    for repeat in range(REPEATS):
        for label, way in ways.items():
            began = time.perf_counter()
            way(corpus)
            seconds[label][repeat] = time.perf_counter() - began
    return seconds


def speed(model: tz.Model, corpus: tz.Corpus) -> dict[str, object]:
    fit = partial(tz.fit, model, **SHORT)
    threads = {
        "unsplit": partial(fit, workers=1),
        "1 worker": partial(fit, shards=2, workers=1),
        "2 workers": partial(fit, shards=2, workers=2),
    }
    seconds = seconds_of(threads, corpus)
    gains = seconds["1 worker"] / seconds["2 workers"]
    return {
        "model": type(model).__name__,
        **{label: round(np.median(each), 1) for label, each in seconds.items()},
        "gain": f"{np.median(gains):.2f} ({gains.min():.2f}-{gains.max():.2f})",
        "over unsplit": round(np.median(seconds["unsplit"] / seconds["2 workers"]), 2),
        "met": np.median(gains) >= TARGET,
    }


def cost(model: tz.Model, train: tz.Corpus, test: tz.Corpus) -> dict[str, object]:
    row: dict[str, object] = {"model": type(model).__name__}
    for shards in (1, 8, 64):
        fit = tz.fit(model, train, shards=shards, progress=False)
        scores = tz.heldout(fit, test).chain_perplexities
        row[f"{shards} shards"] = (
            f"{np.mean(scores):.0f} ± {np.std(scores, ddof=1) / len(scores) ** 0.5:.0f}"
        )
    return row


if __name__ == "__main__":
    folder = corpora_folder(__doc__)
    show([cost(family(20), *hold_out_every_tenth(load(folder, "ap"))) for family in MODELS])
    corpus = hold_out_every_tenth(load(folder, "20ng"))[0]
    finish([speed(family(100), corpus) for family in (tz.LDA, tz.SBTM)])
