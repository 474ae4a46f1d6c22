"""The SBTM study again: cross-validated perplexity against K, by its estimator and by ours.

Finished fits are kept in the output folder, so a run can be stopped and resumed.
"""

from argparse import Namespace
from pathlib import Path

import pandas as pd
import topiczoo as tz
from topiczoo.evaluation.cross_validation import Candidate, cross_validate
from topiczoo.evaluation.heldout import Scorer
from topiczoo.evaluation.selection import Selection
from topiczoo.reporting.plots.canvas import panels
from topiczoo.reporting.plots.scores import draw_selection

from common import command_line, load

CORPORA = {"ap": "AP", "reuters": "Reuters", "brown": "Brown", "ohsumed": "OHSUMED"}
TOPICS = (2, 4, 7, 10, 13, 16, 20)
FOLDS = 10
ESTIMATORS = {"auto": "accurate estimator", "prior": "prior sampling"}
GIBBS = tz.Gibbs(chains=1, warmup=50, draws=10, thin=5)
BOTH = {"background": True, "repeats": True}
ARMS = {
    "SBTM": lambda size: Candidate(tz.SBTM(size), GIBBS),
    "HTMM": lambda size: Candidate(tz.HTMM(size), GIBBS),
    "HTMM by EM": lambda size: Candidate(tz.HTMM(size), tz.EM(steps=50)),
    "LDA": lambda size: Candidate(tz.LDA(size), GIBBS),
    "SBTM+": lambda size: Candidate(tz.SBTM(size, **BOTH), GIBBS),
    "LDA+": lambda size: Candidate(tz.LDA(size, **BOTH), GIBBS),
    "no chain": lambda size: Candidate(tz.HTMM(size, epsilon=1), GIBBS),
}


def run(corpus: tz.Corpus, checkpoint: Path, plan: Namespace) -> dict[str, Selection]:
    names = [name for name in plan.arms for _ in plan.topics]
    candidates = [ARMS[name](size) for name in plan.arms for size in plan.topics]
    scorers = [Scorer(0, estimator, 1.0, False, None, False) for estimator in ESTIMATORS]
    folds = corpus.folds(FOLDS)[: plan.folds]
    found = cross_validate(candidates, corpus, folds, scorers, 0, checkpoint, None, True)
    models = [candidate.model for candidate in candidates]
    return {name: Selection._of(names, models, found, n) for n, name in enumerate(ESTIMATORS)}


def draw(results: dict[tuple[str, str], Selection], path: Path) -> None:
    figure, grid = panels(len(results), 4.6, 3.1, columns=len(ESTIMATORS))
    for axes, ((corpus, estimator), found) in zip(grid, results.items(), strict=True):
        # Each fold is shifted to the mean of all, so that the bars compare models, not folds.
        folds = found.by_fold
        draw_selection(axes, Selection(folds - folds.mean() + folds.mean().mean(), found.models))
        axes.set(title=f"{CORPORA[corpus]}, {ESTIMATORS[estimator]}", xticks=TOPICS)
        axes.set(xlabel="topics", ylabel="perplexity")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(ARMS))
    figure.savefig(path, dpi=100)


def summary(found: Selection, base: str) -> pd.DataFrame:
    """Each arm's perplexity, starred where its gap from the base's is over two paired errors."""
    gaps = found.by_fold.sub(found.by_fold.loc[base], level="num_topics")
    stars = (gaps.mean(axis=1).abs() > 2 * gaps.sem(axis=1)).map({True: "*", False: " "})
    cells = found.table["perplexity"].map("{:.0f}".format) + stars
    return cells.unstack().join(found.by_model)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--out", type=Path, default=Path("study"), help="a folder for the results")
    parser.add_argument("--arms", nargs="+", default=[*ARMS], choices=ARMS, help="the base first")
    parser.add_argument("--topics", nargs="+", type=int, default=TOPICS)
    parser.add_argument("--folds", type=int, default=FOLDS, help=f"how many of the {FOLDS} to run")
    options, results = parser.parse_args(), {}
    options.out.mkdir(exist_ok=True)
    for name in CORPORA:
        for estimator, found in run(
            load(options.corpora, name), options.out / f"{name}.json", options
        ).items():
            results[name, estimator] = found
            print(
                f"{CORPORA[name]}, "
                f"{ESTIMATORS[estimator]}\n{summary(found, options.arms[0]).to_string()}\n"
            )
    draw(results, options.out / "study.png")
