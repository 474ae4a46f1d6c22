"""Tokens a second on one thread, as a ratio to tomotopy's LDA on the same tokens in the same run.

Both libraries learn their priors while timed, at their default rates. The samplers take turns, so
that a change in the machine's load falls on all of them.
"""

import time
from collections.abc import Callable
from functools import partial
from itertools import count, pairwise

import numpy as np
import tomotopy
import topiczoo as tz
from common import MODELS, corpora_folder, finish, load
from topiczoo.inference.gibbs.samplers import sampler_for, step
from topiczoo.inference.gibbs.start import starting_state
from topiczoo.models.base import Model

BURN_IN, SWEEPS, REPEATS = 100, 20, 7
TARGETS = {"LDA": 1.0, "SBTM": 2.0, "HTMM": 2.0}

Advance = Callable[[int], None]


def topiczoo_chain(model: Model, corpus: tz.Corpus) -> Advance:
    sampler, sweeps = sampler_for(model, corpus.tokens, len(corpus.vocabulary)), count()
    state = starting_state(model, corpus, sampler, np.random.default_rng(0), lambda: None)

    def advance(number: int) -> None:
        for _ in range(number):
            step(model, sampler, state, 0, 0, next(sweeps))

    return advance


def tomotopy_chain(num_topics: int, corpus: tz.Corpus) -> Advance:
    peer = tomotopy.LDAModel(k=num_topics, seed=0)
    words = np.array(corpus.vocabulary)[corpus.tokens.words]
    for start, end in pairwise(corpus.tokens.document_token_offsets):
        peer.add_doc(words[start:end].tolist())
    peer.train(0, workers=1)
    if peer.num_words != corpus.num_tokens:
        raise RuntimeError("tomotopy holds other tokens than topiczoo.")
    return partial(peer.train, workers=1)


def measure(name: str, corpus: tz.Corpus, num_topics: int) -> list[dict[str, object]]:
    chains = {model.__name__: topiczoo_chain(model(num_topics), corpus) for model in MODELS}
    chains["tomotopy"] = tomotopy_chain(num_topics, corpus)
    rates = {label: np.zeros(REPEATS) for label in chains}
    for advance in chains.values():
        advance(BURN_IN)
    for repeat in range(REPEATS):
        for label, advance in chains.items():
            began = time.perf_counter()
            advance(SWEEPS)
            rates[label][repeat] = SWEEPS * corpus.num_tokens / (time.perf_counter() - began) / 1e6
    return [
        {
            "corpus": name,
            "K": num_topics,
            "model": label,
            "M tokens/s": round(np.median(rates[label]), 1),
            "tomotopy": round(np.median(rates["tomotopy"]), 1),
            "ratio": round(np.median(ratios), 2),
            "range": f"{ratios.min():.2f}-{ratios.max():.2f}",
            "met": np.median(ratios) >= target,
        }
        for label, target in TARGETS.items()
        for ratios in [rates[label] / rates["tomotopy"]]
    ]


if __name__ == "__main__":
    folder = corpora_folder(__doc__)
    corpora = {name: load(folder, name) for name in ("sotu", "ap")}
    finish([row for item in corpora.items() for k in (20, 100) for row in measure(*item, k)])
