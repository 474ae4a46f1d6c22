"""How often the diagnosis and `select` give the right answer, where the answer is known."""

import topiczoo as tz

from common import corpora_folder, finish, load

SEEDS, SIZE = range(10), 5
PLANTED = (
    tz.SBTM(SIZE, alpha=1.0, beta=0.05, gamma=0.3),
    tz.HTMM(SIZE, alpha=1.0, beta=0.05, epsilon=0.4),
    tz.LDA(SIZE, alpha=0.3, beta=0.05),
)
SHORT, LONG = tz.Gibbs(warmup=0, draws=10, thin=1), tz.Gibbs(warmup=500, draws=300, thin=6)


def outcomes(planted: tz.Model, real: tz.Corpus, seed: int) -> dict[str, bool]:
    family, options = type(planted), {"seed": seed, "progress": False}
    corpus, _ = tz.simulate(planted, 150, 200, sentences=12, sentence_length=6, seed=seed)
    short = tz.diagnose(tz.fit(family(20), real, SHORT, **options))
    long = tz.diagnose(tz.fit(family(SIZE), corpus, LONG, **options), corpus, seed=seed)
    models = [family(size) for size in range(2, 2 * SIZE)]
    chosen = tz.select(models, corpus, 5, warmup=150, draws=20, **options).chosen
    return {
        "10 sweeps on AP drift": not short.stationary,
        "stationary": bool(long.stationary),
        "chains agree": bool(long.chains_agree),
        "checks pass": bool(long.checks["reproduced"].all()),
        "K within one": abs(chosen.num_topics - SIZE) <= 1,
    }


if __name__ == "__main__":
    ap, rows = load(corpora_folder(__doc__), "ap"), []
    for planted in PLANTED:
        runs = [outcomes(planted, ap, seed) for seed in SEEDS]
        counts = {name: sum(run[name] for run in runs) for name in runs[0]}
        rows.append({"model": type(planted).__name__, **counts, "of": len(runs)})
    finish(rows)
