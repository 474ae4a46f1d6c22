"""Two Dask worker processes against one, on ten times 20 Newsgroups."""

import time

import numpy as np
import pandas as pd
import topiczoo as tz
from distributed import Client, LocalCluster
from topiczoo.corpus.tokens import Tokens

from common import corpora_folder, finish, load

TARGET, COPIES = 1.7, 10
OPTIONS = {"chains": 4, "warmup": 30, "draws": 15, "progress": False}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


def repeated(corpus: tz.Corpus) -> tz.Corpus:
    tokens, ids = corpus.tokens, range(COPIES * len(corpus))
    arrays = (
        tokens.words,
        np.diff(tokens.sentence_offsets),
        np.diff(tokens.document_sentence_offsets),
    )
    tokens = Tokens.without_text(*(np.tile(each, COPIES) for each in arrays))
    return tz.Corpus(tokens, corpus.vocabulary, tuple(ids), pd.DataFrame(index=ids))


def timed(corpus: tz.Corpus, **where: object) -> tuple[float, tz.Fit]:
    tz.fit(tz.LDA(100), corpus[:2000], **OPTIONS | {"warmup": 2, "draws": 2}, **where)  # compiles
    began = time.perf_counter()
    fit = tz.fit(tz.LDA(100), corpus, **OPTIONS, **where)
    return time.perf_counter() - began, fit


if __name__ == "__main__":
    corpus = repeated(load(corpora_folder(__doc__), "20ng"))
    found = {"2 threads": timed(corpus, workers=2)}
    for count in (1, 2):
        with LocalCluster(n_workers=count, **LOOPBACK) as cluster, Client(cluster) as client:
            found[f"Dask, {count}"] = timed(corpus, client=client)
    gain, local = found["Dask, 1"][0] / found["Dask, 2"][0], found["2 threads"][1].topic_word
    same = all(fit.topic_word.equals(local) for _, fit in found.values())
    row = {name: round(seconds, 1) for name, (seconds, _) in found.items()}
    finish([row | {"gain": round(gain, 2), "same": same, "met": same and gain >= TARGET}])
