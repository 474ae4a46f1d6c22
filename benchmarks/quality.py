"""The quality of topics: perplexity, coherence, agreement with labels, and words that lead many.

One chain of 500 sweeps for each contender, on nine tenths of each corpus. Results are kept
in the output folder, so a run can be stopped and resumed. It needs `mallet` on PATH.
"""

import json
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import quality_peers as peers
import topiczoo as tz
from sklearn.metrics import normalized_mutual_info_score
from sweeps import ROUNDS, sweep_seconds
from threadpoolctl import threadpool_limits
from topiczoo.evaluation.coherence import coherences

from common import command_line, finish, hold_out_every_tenth, load

CORPORA, TOPICS = ("ap", "sotu", "reuters", "ohsumed", "nips"), (20, 10, 50)
OURS = {
    f"{kind.__name__.lower()}{'+' * both}": partial(kind, **options)
    for kind in (tz.SBTM, tz.HTMM, tz.LDA)
    for both, options in enumerate(({}, {"background": True, "repeats": True}))
}
PEERS: dict[str, Callable[..., peers.Found]] = {
    "MALLET": peers.mallet_lda,
    "tomotopy": peers.tomotopy_lda,
    "NMF": peers.nmf,
    "MiniLM": peers.minilm_clusters,
}
MEASURES = ["perplexity", "npmi", "nmi", "most led", "seconds"]


@cache
def parts(folder: Path, name: str) -> tuple[tz.Corpus, tz.Corpus]:
    return hold_out_every_tenth(load(folder, name))


def labels_of(corpus: tz.Corpus) -> np.ndarray | None:
    """None for a document that has several labels, or none."""
    if "labels" in corpus.metadata:
        return np.array([each[0] if len(each) == 1 else None for each in corpus.metadata["labels"]])
    return corpus.metadata["label"].to_numpy(object) if "label" in corpus.metadata else None


def measured(found: peers.Found, train: tz.Corpus) -> dict:
    row: dict = {"perplexity": found.perplexity}
    if (labels := labels_of(train)) is not None:
        known = ~pd.isna(labels)
        row["nmi"] = normalized_mutual_info_score(labels[known], found.shares[known].argmax(1))
    if found.topic_word is not None:
        top = np.argsort(-found.topic_word, axis=1, kind="stable")[:, :10]
        row["npmi"] = coherences(train.tokens, top, 10 if train.has_order else None)[0].mean()
        row["most led"] = np.bincount(top[:, :3].ravel()).max() / len(top)
        row["words"] = [" ".join(train.vocabulary[word] for word in each) for each in top]
    return row


def run(name: str, train: tz.Corpus, test: tz.Corpus, size: int, seed: int, out: Path) -> dict:
    began = time.perf_counter()
    if name in OURS:
        method = tz.Gibbs(chains=1)
        fit = tz.fit(OURS[name](size), train, method, seed=seed, workers=1, progress=False)
        seconds, score = time.perf_counter() - began, tz.heldout(fit, test, workers=1)
        found = peers.Found(
            fit.topic_word.to_numpy(), fit.document_topic.to_numpy(), score.perplexity
        )
    else:
        found = PEERS[name](train, size, seed, **{"cache": out} if name == "MiniLM" else {})
        seconds = time.perf_counter() - began
    return measured(found, train) | {"seconds": seconds}


def verdicts(means: pd.DataFrame) -> list[dict]:
    """For each corpus and K, how sbtm+ stands to the others."""
    rows = []
    for (corpus, size), cell in means.groupby(level=["corpus", "K"]):
        cell = cell.droplevel(["corpus", "K"]).reindex([*OURS, *PEERS])
        own, plain, peer = (
            cell.loc["sbtm+"],
            cell.loc["sbtm"],
            cell.loc[["MALLET", "tomotopy"]].max(),
        )
        ratios = {
            "perplexity / lda": (own["perplexity"] / cell["perplexity"]["lda"], 0, 0.85),
            "/ lda+": (own["perplexity"] / cell["perplexity"]["lda+"], 0, 1.01),
            "npmi / sbtm": (own["npmi"] / plain["npmi"], 1.1, np.inf),
            "/ peers": (own["npmi"] / peer["npmi"], 1, np.inf),
            "nmi - sbtm": (own["nmi"] - plain["nmi"], -0.02, 1),
            "- peers": (own["nmi"] - peer["nmi"], 0, 1),
            "most led": (own["most led"], 0, 0.25),
        }
        missed = {n: value < least or value > most for n, (value, least, most) in ratios.items()}
        shown = {n: f"{ratios[n][0]:.3f}{'!' if missed[n] else ' '}" for n in ratios}
        needed = cell["npmi"][["sbtm+", "sbtm", "lda+", "lda", "MALLET", "tomotopy"]]
        met = needed.notna().all() and not any(missed.values())
        rows.append({"corpus": corpus, "K": size, **shown, "met": met})
    return rows


def sweep_row(name: str, train: tz.Corpus, size: int) -> dict:
    """The two take turns, and each keeps its best round."""
    rounds = [
        [sweep_seconds(OURS[n](size), train) for n in ("sbtm+", "sbtm")] for _ in range(ROUNDS)
    ]
    own, plain = np.min(rounds, axis=0)
    row = {"corpus": name, "K": size, "M tokens/s": round(train.num_tokens / own / 1e6, 1)}
    return row | {"times sbtm's sweep": round(own / plain, 2), "met": own <= 2.5 * plain}


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--out", type=Path, default=Path("quality"), help="a folder for results")
    parser.add_argument("--contenders", nargs="*", default=[*OURS, *PEERS], choices=[*OURS, *PEERS])
    parser.add_argument("--only", nargs="+", default=CORPORA, help="names of corpora")
    parser.add_argument("--topics", nargs="+", type=int, default=TOPICS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sweeps", action="store_true", help="time the sweeps instead")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    if options.sweeps:
        cases = product(options.only, options.topics)
        finish([sweep_row(name, parts(options.corpora, name)[0], size) for name, size in cases])
    options.out.mkdir(exist_ok=True)
    for seed, size, corpus, name in product(
        range(options.seeds), options.topics, options.only, options.contenders
    ):
        if not (path := options.out / f"{corpus}-{size}-{name}-{seed}.json").exists():
            train, test = parts(options.corpora, corpus)
            if name != "MiniLM" or labels_of(train) is not None:
                row = run(name, train, test, size, seed, options.out)
                path.write_text(json.dumps({"corpus": corpus, "K": size, "name": name} | row))
    table = pd.DataFrame(json.loads(each.read_text()) for each in options.out.glob("*.json"))
    cells = table.reindex(columns=["corpus", "K", "name", *MEASURES]).groupby(
        ["corpus", "K", "name"]
    )
    print(cells.mean().assign(seeds=cells.size()).round(3).to_string(), end="\n\n")
    finish(verdicts(cells.mean()))
