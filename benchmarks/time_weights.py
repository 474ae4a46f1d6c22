"""TOT's topics and dating at its default weight and others, on long and short documents.

Every fifth document is held out. With --tuning, a fifth of the rest stand in for those.
"""

import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import topiczoo as tz
from labelled_data import passages, split, table
from scipy.special import entr
from sklearn.naive_bayes import MultinomialNB

from common import REFERENCE, command_line, finish

NUM_TOPICS, METHOD = 30, tz.Gibbs(chains=1)
# The stretches of time that naive Bayes takes as classes.
WIDTHS = {
    "addresses": (5, 10),
    "passages": (5, 10),
    "sentences": (5, 10),
    "nips": (1, 3),
    "poliblog": (7, 30),
}


def dated(folder: Path, name: str, tuning: bool) -> tuple[tz.Corpus, tz.Corpus]:
    """The column `year` holds poliblog's days."""
    if name == "passages":
        return passages(tuning)
    if name == "poliblog":
        posts = table(folder, name)
        texts = [
            " ".join(f"{word} " * n for word, n in dict(bag).items()) for bag in posts["counts"]
        ]
        rows = pd.DataFrame({"text": texts, "year": posts["day"]})
    elif name == "nips":
        rows = table(folder, name)[["text", "year"]]
    else:
        corpus = tz.datasets.state_of_the_union()
        rows = pd.DataFrame({"text": corpus.texts, "year": corpus.metadata["year"].to_numpy()})
        rows = rows.sort_values("year", kind="stable", ignore_index=True)
    rows = rows.assign(fifth=rows.index % 5)
    if name == "sentences":
        rows = rows.assign(text=rows["text"].str.split(r"(?<=[a-z]\.)\s+")).explode("text")
        rows = rows[::3].reset_index(drop=True)
    if tuning:
        rows = rows[rows["fifth"] > 0]
    return split(rows, rows["fifth"] == 2 * tuning, REFERENCE)


def naive_bayes_error(train: tz.Corpus, test: tz.Corpus, width: int, prior: float) -> float:
    times = train.metadata["year"]
    bayes = MultinomialNB(alpha=prior).fit(train.counts(), times // width)
    found = times.groupby(times // width).median()[bayes.predict(test.counts())].to_numpy()
    return np.mean(abs(found - test.metadata["year"].to_numpy()))


def best_settings(folder: Path, name: str) -> tuple[int, float]:
    """Naive Bayes's width and prior, from the tuning part, as were TOT's constants."""
    train, test = dated(folder, name, True)
    choices = product(WIDTHS[name], (0.01, 0.1, 1))
    return min(choices, key=lambda each: naive_bayes_error(train, test, *each))


def measured(fit: tz.Fit, test: tz.Corpus) -> dict:
    """A document of an era has one topic, and that topic holds almost none of the times' spread."""
    counts, times = fit.estimate.document_tokens, fit.response.values
    lengths, means = counts.sum(1), times @ counts / counts.sum(0).clip(1e-9)
    within = (counts * np.subtract.outer(times, means) ** 2).sum()
    entropy = np.average(entr(fit.document_topic).sum(axis=1), weights=lengths)
    found, truth = fit.predict(test), test.metadata["year"].to_numpy()
    return {
        "weight": fit.model.weight,
        "topics a document": round(np.exp(entropy), 1),
        "variance within topics": round(
            within / (lengths @ (times - np.average(times, weights=lengths)) ** 2), 2
        ),
        "mean error": round(np.mean(abs(found["prediction"] - truth)), 2),
        "in the 90% interval": round(
            np.mean((found["lower"] <= truth) & (truth <= found["upper"])), 2
        ),
    }


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("names", nargs="*", choices=WIDTHS, help="by default, all")
    parser.add_argument("--weights", nargs="*", type=float, default=[1.0], help="to set beside it")
    parser.add_argument("--tuning", action="store_true")
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for name in options.names or WIDTHS:
        train, test = dated(options.corpora, name, options.tuning)
        bayes = naive_bayes_error(train, test, *best_settings(options.corpora, name))
        for weight in (None, *options.weights):
            model = tz.TOT(NUM_TOPICS, time="year", weight=weight)
            fit = tz.fit(model, train, METHOD, progress=False)
            row = {"corpus": name} | measured(fit, test) | {"naive Bayes": round(bayes, 2)}
            rows.append(row | {"met": weight is not None or row["mean error"] < bayes})
            print(*rows[-1].values(), sep="\t")
            words = fit.top_words(7).agg(" ".join, axis=1)
            print(fit.topic_times().assign(words=words)[::3].to_string(), flush=True)
    finish(rows)
