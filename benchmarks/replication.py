"""Whether topics come back in a replicate, and whether the verdict knows which will.

A replicate is a default fit with another seed, to another random nine tenths of the training
documents, in another order. Fits are kept in the output folder, so a run can be stopped and
resumed. It needs `mallet` on PATH.
"""

import json
import time
import warnings
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import quality_peers as peers
import topiczoo as tz
from quality import OURS, measured, parts
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits

from common import command_line, finish

CORPORA, BAGS, TOPICS = ("ap", "ohsumed", "20ng", "poliblog"), ("poliblog",), 20
MODELS = ("lda", "sbtm", "sbtm+")
PEERS = {
    "MALLET": peers.mallet_lda,
    "tomotopy": peers.tomotopy_lda,
    "EnsembleLda": peers.ensemble_lda,
}
AGAIN = 100  # the seed of a second fit to the first replicate's very documents
TARGETS = {"correlation": 0.85, "yes come back": 0.9, "best are yes": 0.7, "inside interval": 0.85}


class Replicate(NamedTuple):
    shares: pd.DataFrame  # by position among the training documents
    figures: dict
    fit: tz.Fit | None


def positions(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed % AGAIN).permutation(count)[: count * 9 // 10]


def run(name: str, train: tz.Corpus, test: tz.Corpus, seed: int, path: Path) -> None:
    sample, began = train.take(positions(len(train), seed)), time.perf_counter()
    if name in PEERS:
        found = PEERS[name](sample, TOPICS, seed)
        seconds = time.perf_counter() - began
    else:
        fit = tz.fit(OURS[name](TOPICS), sample, seed=seed, workers=1, progress=False)
        seconds, score = time.perf_counter() - began, tz.heldout(fit, test, workers=1)
        found = peers.Found(
            fit.topic_word.to_numpy(), fit.document_topic.to_numpy(), score.perplexity
        )
        fit.save(path.with_suffix(".nc"))
    np.save(path.with_suffix(".npy"), found.shares)
    path.write_text(json.dumps(measured(found, sample) | {"seconds": seconds}))


def opened(path: Path, count: int) -> Replicate:
    weights, saved = np.load(path.with_suffix(".npy")), path.with_suffix(".nc")
    order = positions(count, int(path.stem.rpartition("-")[2]))
    shares = pd.DataFrame(weights / weights.sum(1, keepdims=True), order)
    return Replicate(
        shares, json.loads(path.read_text()), tz.load(saved) if saved.exists() else None
    )


def matches(one: Replicate, other: Replicate) -> pd.DataFrame:
    """Each topic's `match` in the other, and their shares' `correlation` in shared documents."""
    left, right = one.shares.align(other.shares, "inner", axis=0)
    table = np.nan_to_num(np.corrcoef(left.T, right.T))[: left.shape[1], left.shape[1] :]
    rows, columns = linear_sum_assignment(table, maximize=True)
    found = pd.DataFrame({"match": columns, "correlation": table[rows, columns]}, rows)
    return found.reindex(left.columns).fillna({"correlation": 0})


def inside_interval(one: Replicate, other: Replicate) -> float:
    """The share of the top words whose probability in the other fit is within the 90% interval."""
    bounds, match = one.fit.word_intervals(10), matches(one, other)["match"]
    table = other.fit.topic_word
    values = np.array([table.at[match[topic], word] for topic, word in bounds.index])
    return np.mean((bounds["lower"] <= values) & (values <= bounds["upper"]))


def summary(replicates: list[Replicate], again: Replicate | None) -> dict:
    pairs = list(permutations(replicates, 2))
    back = pd.concat([matches(*pair)["correlation"] for pair in pairs]).to_numpy()
    figures = pd.DataFrame([each.figures for each in replicates])
    row = {
        "replicates": len(replicates),
        "topics": len(back) / len(pairs),
        "correlation": back.mean(),
    }
    row |= figures.reindex(columns=["perplexity", "npmi", "seconds"]).astype(float).mean().to_dict()
    if replicates[0].fit is None:
        return row
    marks = {id(each): tz.diagnose(each.fit).topics["recurs"] == "yes" for each in replicates}
    yes = np.concatenate([marks[id(one)] for one, _ in pairs])
    row |= {"yes": yes.mean(), "yes come back": np.mean(back[yes] >= 0.8)}
    row |= {"others come back": np.mean(back[~yes] >= 0.8), "best are yes": yes[back >= 0.9].mean()}
    row["inside, other data"] = np.mean([inside_interval(*pair) for pair in pairs])
    if again is not None:
        seeds = permutations([replicates[0], again])
        row["inside interval"] = np.mean([inside_interval(*pair) for pair in seeds])
    return row


if __name__ == "__main__":
    parser, rows = command_line(__doc__), []
    parser.add_argument("--out", type=Path, default=Path("replication"), help="a folder for fits")
    parser.add_argument(
        "--contenders", nargs="+", default=[*MODELS, *PEERS], choices=[*OURS, *PEERS]
    )
    parser.add_argument("--only", nargs="+", default=CORPORA, help="names of corpora")
    parser.add_argument("--replicates", type=int, default=3, help="at least 2")
    parser.add_argument("--no-again", action="store_true", help="fit no sample under two seeds")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    options.out.mkdir(exist_ok=True)
    for corpus, name in product(options.only, options.contenders):
        if corpus in BAGS and name in OURS and OURS[name](TOPICS).needs_order:
            continue
        (train, test), seeds = parts(options.corpora, corpus), list(range(options.replicates))
        paths = {seed: options.out / f"{corpus}-{name}-{seed}.json" for seed in [*seeds, AGAIN]}
        for seed in seeds + [AGAIN] * (name in OURS and not options.no_again):
            if not paths[seed].exists():
                run(name, train, test, seed, paths[seed])
        found = {seed: opened(path, len(train)) for seed, path in paths.items() if path.exists()}
        row = summary([found[seed] for seed in seeds], found.get(AGAIN))
        met = name in PEERS or all(row.get(key, 1) >= least for key, least in TARGETS.items())
        rows.append({"corpus": corpus, "name": name, **pd.Series(row).round(3), "met": met})
        print(rows[-1], flush=True)
    finish(rows)
