"""The time to score the held-out tenth, as a share of the time to fit one chain, on one thread.

Both are CPU seconds at the defaults, after a small fit and score have compiled the kernels.
With --effort, the default perplexity is also set beside that at a higher effort.
"""

import time
from collections.abc import Callable

import numpy as np
import topiczoo as tz
from topiczoo.models.base import Model

from common import MODELS, command_line, finish, hold_out_every_tenth, load

REPEATS, TARGET, MOST_GAP = 3, 0.25, 0.005


def timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    began = time.process_time()
    return work(), time.process_time() - began


def measure(
    model: Model, train: tz.Corpus, test: tz.Corpus, effort: float | None
) -> dict[str, object]:
    options = {"chains": 1, "workers": 1, "progress": False}
    tz.heldout(tz.fit(model, train, warmup=20, draws=2, **options), test[:2], workers=1)
    fit, fitting = timed(lambda: tz.fit(model, train, **options))
    scores, seconds = zip(
        *(timed(lambda: tz.heldout(fit, test, workers=1)) for _ in range(REPEATS)), strict=True
    )
    shares = np.array(seconds) / fitting
    row = {
        "fit s": round(fitting, 1),
        "score s": round(np.median(seconds), 2),
        "share": round(np.median(shares), 3),
        "range": f"{shares.min():.3f}-{shares.max():.3f}",
        "perplexity": round(scores[0].perplexity, 1),
    }
    is_met = np.median(shares) < TARGET
    if effort:
        gap = scores[0].perplexity / tz.heldout(fit, test, effort=effort).perplexity - 1
        row["gap"], is_met = f"{gap:.3%}", is_met and abs(gap) < MOST_GAP
    return row | {"target": TARGET, "met": is_met}


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--names", nargs="+", default=["ap", "20ng"], help="the corpora")
    parser.add_argument("--topics", nargs="+", type=int, default=[20, 100, 1000])
    parser.add_argument("--effort", type=float, help="a higher effort to check against")
    given = parser.parse_args()
    finish(
        [
            {"corpus": name, "K": size, "model": model.__name__}
            | measure(model(size), *parts, given.effort)
            for name in given.names
            for parts in [hold_out_every_tenth(load(given.corpora, name))]
            for size in given.topics
            for model in MODELS
        ]
    )
