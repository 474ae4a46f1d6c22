"""The SBTM study again: cross-validated perplexity against K, by its estimator and by ours.

It takes some hours on two cores. Finished fits are kept in the output folder, so it can be resumed.
"""

from pathlib import Path

import topiczoo as tz
from topiczoo.evaluation.cross_validation import Candidate, cross_validate
from topiczoo.evaluation.heldout import Scorer
from topiczoo.evaluation.selection import Selection

CORPORA = {"ap": "AP", "reuters": "Reuters", "brown": "Brown", "ohsumed": "OHSUMED"}
TOPICS = (2, 4, 7, 10, 13, 16, 20)
FOLDS = 10
ESTIMATORS = {"auto": "accurate estimator", "prior": "prior sampling"}
GIBBS = tz.Gibbs(chains=1, warmup=50, draws=10, thin=5)
ARMS = {
    "SBTM": lambda size: Candidate(tz.SBTM(size), GIBBS),
    "HTMM": lambda size: Candidate(tz.HTMM(size), GIBBS),
    "HTMM by EM": lambda size: Candidate(tz.HTMM(size), tz.EM(steps=50)),
    "LDA": lambda size: Candidate(tz.LDA(size), GIBBS),
    "no chain": lambda size: Candidate(tz.HTMM(size, epsilon=1), GIBBS),
}


def run(corpus: tz.Corpus, checkpoint: Path, workers: int | None) -> dict[str, Selection]:
    names = [name for name in ARMS for _ in TOPICS]
    candidates = [arm(size) for arm in ARMS.values() for size in TOPICS]
    scorers = [Scorer(0, estimator, 1.0, False, workers, False) for estimator in ESTIMATORS]
    folds = corpus.folds(FOLDS)
    found = cross_validate(candidates, corpus, folds, scorers, 0, checkpoint, workers, True)
    models = [candidate.model for candidate in candidates]
    return {name: Selection.of(names, models, found[..., n]) for n, name in enumerate(ESTIMATORS)}
