"""LDA with 100 topics on up to 100 million simulated tokens, from a corpus on disk.

Each size is fitted in a fresh process, in two shards. Its peak memory is all of the process's,
with the imports and the mapped corpus. The chain starts from the planted topics, of which one is
so large that its commonest word passes 2^24 tokens. It needs Linux, and 2 GB of disk.
"""

import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import topiczoo as tz
from topiczoo.corpus.tokens import Tokens
from topiczoo.inference.gibbs.counts import Counts

from common import finish

TOPICS, WORDS, SENTENCES, LENGTH = 100, 50_000, 20, 10
SIZES, PART = (10**7, 3 * 10**7, 10**8), 5 * 10**6
# Ten draws fill a chain's snapshots, after which its memory stops growing.
METHOD = tz.Gibbs(chains=1, warmup=10, draws=10, thin=1, shards=2)
MOST_GB, MOST_SLOWDOWN = 4.0, 1.2


def planted_topics() -> np.ndarray:
    """Zipf's law, with each topic's own swings around it."""
    rng = np.random.default_rng(0)
    topics = rng.gamma(0.05, size=(TOPICS, WORDS)) / (np.arange(WORDS) + 50)
    topics[0, 0] = 3 * topics[0].sum()
    return topics / topics.sum(1, keepdims=True)


def simulated_parts(size: int) -> Iterator[tz.Corpus]:
    rng, cumulative = np.random.default_rng(1), planted_topics().cumsum(1)
    alpha, documents = np.append(1.0, np.full(TOPICS - 1, 0.03)), PART // (SENTENCES * LENGTH)
    vocabulary, ids = tuple(f"w{word}" for word in range(WORDS)), range(documents)
    for _ in range(size // PART):
        counts = rng.multinomial(SENTENCES * LENGTH, rng.dirichlet(alpha, documents))
        topics = np.repeat(np.tile(np.arange(TOPICS, dtype=np.uint8), documents), counts.ravel())
        words = np.empty(PART, np.uint32)
        for topic, row in enumerate(cumulative):
            words[topics == topic] = row[:-1].searchsorted(rng.random(counts[:, topic].sum()))
        words = rng.permuted(words.reshape(documents, -1), axis=1).ravel()
        shape = np.full(documents * SENTENCES, LENGTH), np.full(documents, SENTENCES)
        tokens = Tokens.without_text(words, *shape)
        yield tz.Corpus(tokens, vocabulary, tuple(ids), pd.DataFrame(index=ids))


def measure(folder: Path) -> dict[str, Any]:
    model, topics, corpus = tz.LDA(TOPICS), planted_topics(), tz.read_corpus(folder)
    tz.fit(model, corpus[:20], METHOD, init=topics, progress=False)  # compiles
    began = time.perf_counter()
    fit = tz.fit(model, corpus, METHOD, init=topics, workers=2, progress=False)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    found = {"tokens": corpus.num_tokens, "seconds": round(seconds, 1)}
    return found | {"peak GB": round(peak * 1024 / 1e9, 2)} | one_more_sweep(fit, corpus)


def one_more_sweep(fit: tz.Fit, corpus: tz.Corpus) -> dict[str, Any]:
    """Its traffic, the cost of adding that up, and whether the counts then equal a recount."""
    apply, applied = Counts.apply, []

    def watched(counts: Counts, changes: Any) -> None:
        began = time.perf_counter()
        apply(counts, changes)
        applied.append((counts, sum(each.nbytes for each in changes), time.perf_counter() - began))

    with patch.object(Counts, "apply", watched):
        position = tz.resume(fit, corpus, 1, warmup=0, progress=False).estimate.position
    counts, size, seconds = applied[-1]
    recount = np.zeros(TOPICS * WORDS, np.int64)
    for part in (slice(start, start + PART) for start in range(0, corpus.num_tokens, PART)):
        cells = position.topics[part].astype(np.int64) * WORDS + corpus.tokens.words[part]
        recount += np.bincount(cells, minlength=len(recount))
    return {
        "a shard's changes, MB": round(size / 1e6, 1),
        "adding them, ms": round(1000 * seconds, 1),
        "largest count": recount.max(),
        "exact": np.array_equal(np.transpose(counts.sparse()).ravel(), recount),
    }


def in_a_fresh_process(*call: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(*call).result()


def write(size: int, folder: Path) -> None:
    tz.save_corpus(simulated_parts(size), folder)


if __name__ == "__main__":
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            in_a_fresh_process(write, size, Path(scratch) / "corpus")
            rows.append(in_a_fresh_process(measure, Path(scratch) / "corpus"))
    for row in rows:
        slowdown = row["seconds"] / row["tokens"] / (rows[0]["seconds"] / rows[0]["tokens"])
        row["time a token"] = round(slowdown, 2)
        row["met"] = row["exact"] and row["peak GB"] < MOST_GB and slowdown < MOST_SLOWDOWN
    rows[-1]["met"] &= rows[-1]["largest count"] > 2**24
    finish(rows)
