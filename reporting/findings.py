"""Everything that a comparison found, in the form that the terminal and the report both show."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from ..analysis.tables import listed
from ..analysis.words import used_words
from ..common.errors import InputError
from ..common.release import versions
from ..corpus.corpus import Corpus, check_corpus
from ..corpus.preprocess import function_name
from ..evaluation.coherence import usual_coherence
from ..evaluation.comparison import Comparison, compare
from ..evaluation.diagnostics import Diagnosis, diagnose
from ..evaluation.predictions import prediction_verdict
from ..evaluation.verdict import BASELINE
from ..inference.results.baseline import BaselineFit
from ..inference.results.fit import Fit

_TOP_WORDS, _TOP_PHRASES = 10, 6
RECURRENCE = {
    "yes": "recurs",
    "in part": "recurs in part",
    "no": "does not recur",
    "blurred": "blurred",
    "unused": "unused",
}
_DECIMALS = {
    "rank": 0,
    "median": 0,
    "lower": 0,
    "upper": 0,
    "perplexity": 1,
    "elpd": 0,
    "elpd_diff": 1,
    "dse": 1,
    "ensemble_perplexity": 1,
    "num_tokens": 0,
    "ess_bulk": 0,
    "ess_tail": 0,
    "mean": 3,
    "recurring": 1,
    "diff": 1,
    "se": 1,
    "sd": 1,
}


@dataclass(frozen=True, eq=False)
class Findings:
    fits: Mapping[str, Fit]  # best first
    test: Corpus
    reference: Corpus  # for typical sentences, coherence and predictive checks
    seed: int
    comparison: Comparison
    diagnoses: dict[str, Diagnosis]
    predictions: dict[str, str]  # a verdict for each model of time or labels
    baselines: Mapping[str, BaselineFit]

    @classmethod
    def of(
        cls,
        fits: Mapping[str, Any],
        test: Corpus,
        train: Corpus | None,
        seed: int,
        workers: int | None,
        progress: bool,
        find_copies: bool = True,
    ) -> "Findings":
        reference = test if train is None else train
        check_corpus(test)
        check_corpus(reference)
        comparison = compare(
            fits, test, seed=seed, find_copies=find_copies, workers=workers, progress=progress
        )
        baselines = {name: fit for name, fit in fits.items() if isinstance(fit, BaselineFit)}
        if BASELINE not in comparison.index:
            raise InputError(
                f"{comparison.verdict} A report needs a model too, such as LDA, fitted to the end."
            )
        ranked = {name: fits[name] for name in comparison.index.drop([BASELINE, *baselines])}
        diagnoses = {name: diagnose(fit, reference, seed=seed) for name, fit in ranked.items()}
        verdicts = {name: prediction_verdict(f, test, seed, workers) for name, f in ranked.items()}
        predictions = {name: verdict for name, verdict in verdicts.items() if verdict}
        return cls(ranked, test, reference, seed, comparison, diagnoses, predictions, baselines)

    def topics(self, name: str) -> pd.DataFrame:
        return topic_table(self.fits[name], self.diagnoses[name])

    def baseline_topics(self, name: str) -> pd.DataFrame:
        return baseline_table(self.baselines[name], self.reference)

    def settings(self, name: str) -> dict[str, Any]:
        return fit_settings(self.fits[name])

    @property
    def versions(self) -> dict[str, str]:
        return dict(versions())


def topic_table(fit: Fit, diagnosis: Diagnosis) -> pd.DataFrame:
    """One fit's topics, largest first, without the minor ones of a model that learns how many."""
    table = diagnosis.topics.drop(columns="label").assign(
        name=[fit._names.get(topic, "") for topic in fit._topics()],
        distinctive_words=used_words(fit, _TOP_WORDS),
        top_words=used_words(fit, _TOP_WORDS, frequency_weight=1),
    )
    if (phrases := fit._topic_phrases(_TOP_PHRASES)) is not None:
        table["top_phrases"] = listed(phrases)
    if (notes := fit._topic_notes()) is not None:
        table["response"] = notes
    return table[table["recurs"] != "minor"].sort_values("share", ascending=False, kind="stable")


def topic_sentences(fit: Fit, corpus: Corpus) -> pd.Series:
    """The most typical one, for each topic that has any."""
    if not corpus.has_order:
        return pd.Series()
    return fit.typical_sentences(corpus, 1)["sentence"].droplevel("rank")


def baseline_table(fit: BaselineFit, corpus: Corpus) -> pd.DataFrame:
    npmi = usual_coherence(fit, corpus)
    return npmi.to_frame().assign(top_words=listed(fit.top_words(_TOP_WORDS)))


def class_table(fit: Fit) -> pd.DataFrame | None:
    """HMM-LDA's syntax classes, largest first, with their shares of all the tokens."""
    if not hasattr(fit, "syntax_classes"):
        return None
    table = listed(fit.syntax_classes(_TOP_WORDS)).to_frame("top_words")
    table.insert(0, "share", fit.parameters["class_shares"][1:])
    return table.sort_values("share", ascending=False, kind="stable")


def fit_settings(fit: Fit) -> dict[str, Any]:
    """What it takes to repeat one fit."""

    def plain(value: Any) -> Any:
        if isinstance(value, frozenset):
            return sorted(value)
        return function_name(value) if callable(value) else value

    preprocess = fit.preprocess and {
        each.name: plain(getattr(fit.preprocess, each.name)) for each in fields(fit.preprocess)
    }
    return {
        "model": repr(fit.model),
        "method": repr(fit.method),
        "seed": fit.seed,
        "warm_started": fit.warm_started,
        **({"curation": fit.edits} if any(fit._curation) else {}),
        "training_documents": len(fit.ids),
        "training_tokens": fit.num_tokens,
        "vocabulary": len(fit.vocabulary),
        "fingerprint": fit.fingerprint,
        "preprocess": preprocess,
    }


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """The table's cells as text, with a dash for what cannot be computed."""

    def cell(value: Any, column: str) -> str:
        return "-" if pd.isna(value) else f"{value:z,.{_DECIMALS.get(column, 2)}f}"

    return table.apply(lambda column: column.map(lambda value: cell(value, column.name)))
