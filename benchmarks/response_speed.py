"""The sweeps of the models of time and labels beside LDA's, and SLDA's beside tomotopy's SLDAModel.

The contenders take turns, and each keeps its best round. sweeps.py has the method.
"""

import tomotopy
import topiczoo as tz
from labelled_data import passages
from sweeps import ROUNDS, sweep_seconds, tomotopy_seconds

from common import corpora_folder, finish, load, show

TARGET = 1.5


def best_of(one_round) -> dict[str, float]:  # noqa: ANN001
    rounds = [one_round() for _ in range(ROUNDS)]
    return {name: min(each[name] for each in rounds) for name in rounds[0]}


def multiples(size: int, best: dict[str, float]) -> dict:
    row = {"K": size, "LDA's ms": round(1000 * best["LDA"], 1)}
    return row | {name: round(best[name] / best["LDA"], 2) for name in list(best)[1:]}


def by_year(corpus: tz.Corpus, size: int) -> dict:
    def one_round() -> dict[str, float]:
        models = [tz.LDA(size), *(tz.TOT(size, time="year", weight=w) for w in (1, 0.1))]
        models += [
            tz.SLDA(size, label="year"),
            *[tz.NTOT(size, time="year", weight=1)] * (size <= 100),
        ]
        names = "LDA", "TOT", "TOT, weight 0.1", "SLDA", "NTOT"
        seconds = {name: sweep_seconds(m, corpus) for name, m in zip(names, models, strict=False)}
        if size <= 100:
            peer, years = tomotopy.SLDAModel(k=size, vars="l", seed=0), corpus.metadata["year"]
            for words, year in zip(
                corpus.word_lists(), (years - years.mean()) / years.std(), strict=True
            ):
                if words:
                    peer.add_doc(words, [year])
            seconds["SLDAModel"] = tomotopy_seconds(peer, corpus)
        return seconds

    row = multiples(size, best_of(one_round))
    lead = row.get("SLDAModel", float("inf")) / row["SLDA"]
    is_met = lead >= TARGET >= max(row["TOT"], row["TOT, weight 0.1"])
    return row | {"SLDA's lead": round(lead, 1), "met": is_met}


def by_class(corpus: tz.Corpus, size: int) -> dict:
    families = tz.LDA, tz.SLDA, tz.MedLDA, tz.DiscLDA, tz.NgramMedLDA
    return multiples(
        size, best_of(lambda: {f.__name__: sweep_seconds(f(size), corpus) for f in families})
    )


if __name__ == "__main__":
    show([by_class(load(corpora_folder(__doc__), "ohsumed"), 100)])
    dated, _ = passages()
    finish([by_year(dated, size) for size in (20, 100, 500)])
