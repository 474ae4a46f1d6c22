"""The structure models' sweeps beside LDA's, and PAM's beside tomotopy's PAModel.

The contenders take turns on AP, and each keeps its best round. sweeps.py has the method.
"""

import tomotopy
import topiczoo as tz
from sweeps import ROUNDS, sweep_seconds, tomotopy_seconds

from common import corpora_folder, finish, load

SIZES, TARGET = ((20, 2), (20, 10), (100, 10)), 2  # topics and upper topics


def one_round(corpus: tz.Corpus, size: int, upper: int) -> dict[str, float]:
    models = [tz.LDA(size), tz.GDLDA(size), *(f(size, upper) for f in (tz.LDSeg, tz.NTSeg, tz.PAM))]
    seconds = {type(model).__name__: sweep_seconds(model, corpus) for model in models}
    peer = tomotopy.PAModel(k1=upper, k2=size, seed=0)
    for words in corpus.word_lists():
        peer.add_doc(words)
    return seconds | {"PAModel": tomotopy_seconds(peer, corpus)}


if __name__ == "__main__":
    corpus, rows = load(corpora_folder(__doc__), "ap"), []
    for size, upper in SIZES:
        rounds = [one_round(corpus, size, upper) for _ in range(ROUNDS)]
        best = {name: min(each[name] for each in rounds) for name in rounds[0]}
        row = {"K": size, "upper": upper, "LDA's ms": round(1000 * best["LDA"], 1)}
        row |= {name: round(best[name] / best["LDA"], 1) for name in list(best)[1:]}
        ratio = best["PAModel"] / best["PAM"]
        rows.append(row | {"PAM's lead": round(ratio, 1), "met": ratio >= TARGET})
    finish(rows)
