"""Everything that a comparison found, in the form that the terminal and the report both show."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import pandas as pd

from ..corpus.corpus import Corpus, check_corpus
from ..evaluation.comparison import BASELINE, compare
from ..evaluation.diagnostics import Diagnosis, diagnose
from ..inference.result import Fit

_TOP_WORDS = 10
_LIBRARIES = ("topiczoo", "numba", "numpy", "numpyro", "arviz", "nltk")
_DECIMALS = {
    "rank": 0,
    "perplexity": 1,
    "elpd": 0,
    "elpd_diff": 1,
    "dse": 1,
    "ensemble_perplexity": 1,
    "num_tokens": 0,
    "ess_bulk": 0,
    "ess_tail": 0,
    "mean": 3,
    "share": 3,
}


@dataclass(frozen=True, eq=False)
class Findings:
    fits: Mapping[str, Fit]  # best first
    seed: int
    comparison: pd.DataFrame
    diagnoses: dict[str, Diagnosis]

    @classmethod
    def of(
        cls, fits: Mapping[str, Fit], test: Corpus, seed: int, workers: int | None, progress: bool
    ) -> "Findings":
        check_corpus(test)
        comparison = compare(fits, test, seed=seed, workers=workers, progress=progress)
        ranked = {name: fits[name] for name in comparison.index.drop(BASELINE)}
        return cls(ranked, seed, comparison, {name: diagnose(ranked[name]) for name in ranked})

    @property
    def verdict(self) -> str:
        """Which model predicts best, and whether its lead is more than noise."""
        table = self.comparison
        (leader, best), (follower, second) = list(table.iterrows())[:2]
        if leader == BASELINE:
            return "No model predicts the held-out text better than plain word frequencies do."
        gain = 1 - best["perplexity"] / table.loc[BASELINE, "perplexity"]
        lead = (
            f"{leader} has the lowest held-out perplexity: {best['perplexity']:,.1f}, "
            f"{gain:.0%} below that of plain word frequencies."
        )
        margin = 1 - best["perplexity"] / second["perplexity"]
        return f"{lead} Its lead of {margin:.1%} over {follower} {self._judge_lead()}."

    def _judge_lead(self) -> str:
        """Welch's test. The documents held out and the chains that were run both add noise."""
        from scipy.stats import t

        pair = self.comparison.iloc[:2]
        second = pair.iloc[1]
        if (documents := second["num_documents"]) < 2:
            return "cannot be judged from one test document"
        # ArviZ's dse divides by n, not n - 1.
        variances, freedoms = [second["dse"] ** 2 * documents / (documents - 1)], [documents - 1]
        for name, row in pair.drop(BASELINE, errors="ignore").iterrows():
            if (chains := len(self.fits[name].chains)) < 2:
                return "cannot be judged from one chain: run several"
            variances.append((row["chain_se"] / row["perplexity"] * row["num_tokens"]) ** 2)
            freedoms.append(chains - 1)
        variance, limit = sum(variances), 0.0
        if variance > 0:
            freedom = variance**2 / sum(v**2 / f for v, f in zip(variances, freedoms, strict=True))
            limit = t.ppf(0.975, freedom) * math.sqrt(variance)
        if -second["elpd_diff"] > limit:
            return "is more than chance would explain"
        return "is within the noise of chains and test documents: call it a tie"

    def topics(self, name: str) -> pd.DataFrame:
        """One fit's topics, largest first."""
        fit = self.fits[name]
        words = fit.top_words(_TOP_WORDS).apply(list, axis=1).rename("top_words")
        table = pd.concat([fit.topic_shares, self.diagnoses[name].stability, words], axis=1)
        return table.sort_values("share", ascending=False, kind="stable")

    def settings(self, name: str) -> dict[str, Any]:
        """What it takes to repeat one fit."""
        fit = self.fits[name]
        preprocess = None if fit.preprocess is None else asdict(fit.preprocess)
        if preprocess and isinstance(preprocess["stop_words"], frozenset):
            preprocess["stop_words"] = sorted(preprocess["stop_words"])
        return {
            "model": repr(fit.model),
            "method": repr(fit.method),
            "seed": int(fit.seed),
            "training_documents": len(fit.ids),
            "training_tokens": int(fit.word_counts.sum()),
            "vocabulary": len(fit.vocabulary),
            "preprocess": preprocess,
        }

    @property
    def versions(self) -> dict[str, str]:
        return {library: version(library) for library in _LIBRARIES}


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """The table's cells as text, with a dash for what cannot be computed."""

    def cell(value: Any, column: str) -> str:
        if isinstance(value, list):
            return " ".join(value)
        return "-" if pd.isna(value) else f"{value:z,.{_DECIMALS.get(column, 2)}f}"

    return table.apply(lambda column: column.map(lambda value: cell(value, column.name)))
