"""Macro-F1 of the supervised models, of topics as features, and of classifying by likelihood.

The settings were chosen by `--tuning`, which tests on a fifth of the training documents.
"""

import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import topiczoo as tz
from labelled_data import GROUPS, given_split, group, unequal
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from common import MODELS, NONPARAMETRIC, ORDER_MODELS, STRUCTURE_MODELS, command_line, finish

TARGETS = {"20ng": 0.81, "ohsumed": 0.57}
NUM_TOPICS, SUPERVISED, ONE_CHAIN = 100, tz.Gibbs(4, 100, 25), tz.Gibbs(1, 100, 25)
TOPICS_A_CLASS, UNEQUAL = 10, ("reuters", "20ng", "ohsumed")
LABEL_MODELS = tz.MedLDA, tz.NgramMedLDA, tz.SLDA, tz.DiscLDA
HINGES = [(1, 16), (4, 1), (4, 4), (4, 16), (8, 8), (16, 4), (64, 1)]  # margins and costs

Found = Iterator[tuple[str, np.ndarray, dict]]  # a name, its predictions, and other columns


def naive_bayes(train: tz.Corpus, test: tz.Corpus) -> Found:
    """With its prior chosen by cross-validation on the training documents."""
    search = GridSearchCV(MultinomialNB(), {"alpha": [0.01, 0.03, 0.1, 0.3, 1]}, scoring="f1_macro")
    yield (
        "naive Bayes",
        search.fit(train.counts(), train.metadata["label"]).predict(test.counts()),
        {},
    )


def supervised(train: tz.Corpus, test: tz.Corpus, tuning: bool) -> Found:
    svm = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC())
    yield (
        "TF-IDF and an SVM",
        svm.fit(train.counts(), train.metadata["label"]).predict(test.counts()),
        {},
    )
    yield from naive_bayes(train, test)
    runs = [(each(NUM_TOPICS, blend_words=False), SUPERVISED) for each in LABEL_MODELS]
    runs += [(plain := runs[0][0], ONE_CHAIN), (plain, tz.SVI(steps=500))]
    runs += [(replace(plain, margin=m, cost=c), ONE_CHAIN) for m, c in HINGES * tuning]
    yield from predicted(runs, train, test)


def predicted(runs: list[tuple], train: tz.Corpus, test: tz.Corpus) -> Found:
    for model, method in runs:
        table = tz.fit(model, train, method, progress=False).predict(test)
        more = {"expected accuracy": round(table["probability"].mean(), 3), "is own": True}
        yield f"{model}, {type(method).__name__} x{method.chains}", table["prediction"], more


def features(train: tz.Corpus, test: tz.Corpus) -> Found:
    """A linear SVM on the square roots of the shares, with its cost chosen by cross-validation."""
    for family in (tz.LDA, tz.BigramLDA, tz.LDACollocation, tz.TNG, tz.NTSeg):
        fit = tz.fit(family(NUM_TOPICS), train, ONE_CHAIN, progress=False)
        search = GridSearchCV(LinearSVC(), {"C": [0.3, 3]}, scoring="f1_macro", cv=3)
        search.fit(fit.document_topic**0.5, train.metadata["label"])
        yield f"{family.__name__} and an SVM", search.predict(fit.transform(test) ** 0.5), {}


def by_likelihood(train: tz.Corpus, test: tz.Corpus, wanted: list[str] | None) -> Found:
    yield from naive_bayes(train, test)
    fixed = [family(TOPICS_A_CLASS) for family in (*MODELS, *ORDER_MODELS, *STRUCTURE_MODELS)]
    for model in [*fixed, *NONPARAMETRIC]:
        if wanted and type(model).__name__ not in wanted:
            continue
        classifier = tz.LikelihoodClassifier(model, ONE_CHAIN, effort=0.1)
        classifier.fit(train, train.metadata["label"])
        sizes = [fit.num_topics for fit in classifier.fits_]
        chances = classifier.predict_proba(test)
        more = {"topics": sizes, "expected accuracy": round(chances.max(1).mean(), 3)}
        yield repr(model), classifier.classes_[chances.argmax(1)], more | {"is own": True}


def measure(name: str, test: tz.Corpus, found: Found) -> list[dict]:
    rows, truth, began = [], test.metadata["label"], time.process_time()
    for label, predictions, more in found:
        row = {
            "corpus": name,
            "model": label,
            "macro-F1": round(f1_score(truth, predictions, average="macro"), 4),
        }
        row |= {"accuracy": round(accuracy_score(truth, predictions), 3)}
        rows.append(row | more | {"seconds": round(time.process_time() - began)})
        print(*rows[-1].values(), sep="\t", flush=True)
        began = time.process_time()
    return rows


def best(rows: list[dict], target: float) -> dict:
    row = max((each for each in rows if each.get("is own")), key=lambda each: each["macro-F1"])
    return {key: row[key] for key in list(row)[:3]} | {
        "target": target,
        "met": row["macro-F1"] >= target,
    }


def part(
    folder: Path, name: str, corpus: str, tuning: bool, wanted: list[str] | None
) -> list[dict]:
    if name == "likelihood":
        is_group = corpus in GROUPS
        train, test = group(folder, corpus) if is_group else given_split(folder, corpus, tuning)
        rows = measure(corpus, test, by_likelihood(train, test, wanted))
        return [best(rows, rows[0]["macro-F1"])]
    if name == "unequal":
        train, test = unequal(folder, corpus, tuning)
        runs = [(each(30), tz.Gibbs(2, 100, 25)) for each in LABEL_MODELS]
        (peer,), rows = (
            measure(corpus, test, each)
            for each in (naive_bayes(train, test), predicted(runs, train, test))
        )
        return [best([row], peer["macro-F1"]) for row in rows]
    train, test = given_split(folder, corpus, tuning)
    if name == "features":
        measure(corpus, test, features(train, test))
        return []
    return [best(measure(corpus, test, supervised(train, test, tuning)), TARGETS[corpus])]


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("part", choices=["supervised", "features", "likelihood", "unequal"])
    parser.add_argument("names", nargs="*", choices=[*UNEQUAL, *GROUPS], help="by default, all")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--models", nargs="+", help="for likelihood: by default, all")
    options = parser.parse_args()
    warnings.simplefilter("ignore", tz.InputWarning)
    names = options.names or {"likelihood": GROUPS, "unequal": UNEQUAL}.get(options.part, TARGETS)
    parts = [
        part(options.corpora, options.part, name, options.tuning, options.models) for name in names
    ]
    if judged := [row for rows in parts for row in rows]:
        finish(judged)
