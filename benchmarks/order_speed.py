"""The word-order models' sweeps beside LDA's and MALLET's TopicalNGrams, and their peak memory.

Times are CPU seconds of one thread, over 40 sweeps after 60, with the priors being learned. The
contenders take turns, and each keeps its best round. Memory is that of a fit with the default
four chains and 100 draws. It does not grow during the warm-up, which is cut short.
"""

import multiprocessing
import resource
import subprocess
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import topiczoo as tz
from contenders.process import compile_mallet, find_mallet
from sweeps import ROUNDS, SKIPPED, TIMED, sweep_seconds

from common import ORDER_MODELS, command_line, finish, load, show

MOST_MEGABYTES = 2000


def mallet_seconds(num_topics: int, corpus: tz.Corpus, scratch: Path) -> float:
    """On the same tokens, of which the same pairs may form phrases."""
    follows = corpus.tokens.follows()
    words = np.where(follows, "+", "") + np.array(corpus.vocabulary)[corpus.tokens.words]
    lines = map(" ".join, np.split(words, corpus.tokens.document_token_offsets[1:-1]))
    (scratch / "documents").write_text("\n".join(filter(None, lines)))
    java, classes = find_mallet("java")
    command = [java, "-XX:+UseSerialGC", "-cp", f"{classes}:{scratch}", "MalletNGrams"]
    command += map(str, (scratch / "documents", num_topics, SKIPPED, TIMED))
    tokens, pairs, seconds = map(float, subprocess.check_output(command).split())
    if (tokens, pairs) != (corpus.num_tokens, follows.sum()):
        raise RuntimeError(f"MALLET holds {tokens:,.0f} tokens and {pairs:,.0f} pairs.")
    return seconds


def speed_rows(name: str, num_topics: int, corpus: tz.Corpus, scratch: Path) -> list[dict]:
    def one_round() -> dict[str, float]:
        own = {f.__name__: sweep_seconds(f(num_topics), corpus) for f in (tz.LDA, *ORDER_MODELS)}
        return own | {"MALLET": mallet_seconds(num_topics, corpus, scratch)}

    rounds = [one_round() for _ in range(ROUNDS)]
    best = {model: min(each[model] for each in rounds) for model in rounds[0]}
    limits = dict.fromkeys(best, 5) | {"PDLDA": 15}
    return [
        {
            "corpus": name,
            "K": num_topics,
            "model": model,
            "M tokens/s": round(corpus.num_tokens / seconds / 1e6, 2),
            "times LDA's": round(seconds / best["LDA"], 1),
            "times TNG's": round(seconds / best["TNG"], 1),
            "met": seconds >= 3 * best["TNG"]
            if model == "MALLET"
            else seconds <= limits[model] * best["LDA"],
        }
        for model, seconds in best.items()
    ]


def memory_row(family: type[tz.Model], folder: Path) -> dict:
    """It counts all of the process: Python, the texts and four chains."""
    warnings.simplefilter("ignore")
    corpus, began = load(folder, "20ng"), time.perf_counter()
    tz.fit(family(100), corpus, warmup=20, thin=1, progress=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    minutes = round((time.perf_counter() - began) / 60, 1)
    row = {"model": family.__name__, "peak MB": round(peak), "minutes": minutes}
    return row | {"met": peak < MOST_MEGABYTES}


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("part", choices=("speed", "memory"))
    parser.add_argument("--topics", type=int, nargs="+", default=[20, 100], help="for speed")
    options, rows = parser.parse_args(), []
    if options.part == "memory":
        fresh = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
            for family in ORDER_MODELS:
                rows.append(pool.submit(memory_row, family, options.corpora).result())
                show(rows[-1:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compile_mallet(Path(scratch))
            for name, num_topics in product(("ap", "20ng"), options.topics):
                rows += speed_rows(name, num_topics, load(options.corpora, name), Path(scratch))
                show(rows[-2 - len(ORDER_MODELS) :])
    finish(rows)
