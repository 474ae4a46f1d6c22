"""The decade of a State of the Union passage, and the years of two of NTOT's topics.

With --tuning, a fifth of the training addresses stand in for the test ones.
"""

import argparse

import numpy as np
import topiczoo as tz
from labelled_data import passages
from sklearn.metrics import accuracy_score, mean_absolute_error
from sklearn.naive_bayes import MultinomialNB
from topiczoo.inference.families.supervised.prediction import distributions

from common import finish

NUM_TOPICS = 50
PUBLISHED = {"TOT": (1.95, 1.99, 0.20), "NTOT": (1.60, 1.65, 0.25)}
EVENTS = {
    "mexican government": (1846, 1848),
    "panama canal": (1904, 1914),
}  # the war, and the digging


def scored(
    name: str, truth: np.ndarray, found: np.ndarray, chances: np.ndarray, support: np.ndarray
) -> dict:
    """All but `chances` are decades."""
    error, accuracy = mean_absolute_error(truth, found), accuracy_score(truth, found)
    expected = (chances * abs(support - truth[:, None])).sum(1).mean()
    most, most_expected, least = PUBLISHED.get(name, (np.inf, np.inf, 0))
    figures = {"mean error": error, "expected error": expected, "accuracy": accuracy}
    is_met = error < most and expected < most_expected and accuracy > least
    return {"model": name} | {key: round(x, 3) for key, x in figures.items()} | {"met": is_met}


def finds_events(fit: tz.Fit) -> bool:
    """The topic that ranks an event's phrase highest must have its median within the event."""
    times, phrases, found = fit.topic_times(), fit.top_phrases(1000), []
    for phrase, (first, last) in EVENTS.items():
        rank, topic = np.argwhere(phrase == phrases.to_numpy().T)[0]
        median, lower, upper = times.loc[topic]
        print(f"{phrase}, rank {rank + 1}: {median} ({lower} to {upper}):", end=" ")
        print(", ".join(phrases.loc[topic, :6]), flush=True)
        found.append(first <= median <= last)
    return all(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    train, test = passages(parser.parse_args().tuning)
    print(train, test)
    years, rows = test.metadata["year"].to_numpy(), []
    for family, weight in ((tz.TOT, None), (tz.NTOT, None), (tz.TOT, 1), (tz.NTOT, 1)):
        fit = tz.fit(family(NUM_TOPICS, time="year", weight=weight), train, progress=False)
        table, tokens = fit.predict(test), fit._aligned(test).tokens
        support, chances = distributions(fit, tokens, 0, None, False)
        name = family.__name__ + f", weight {weight}" * (weight is not None)
        row = scored(name, years // 10, table["prediction"] // 10, chances, support // 10)
        row["in the 90% interval"] = round(
            np.mean((table["lower"] <= years) & (years <= table["upper"])), 3
        )
        row |= {
            "alpha": round(fit.priors["alpha"].sum(), 2),
            "perplexity": round(tz.heldout(fit, test, effort=0.25).perplexity),
        }
        has_events = family is tz.NTOT and weight == 1  # a subject outlasts its event
        rows.append(row | {"met": row["met"] and (not has_events or finds_events(fit))})
        print(fit.model, *rows[-1].values(), sep="\t", flush=True)
    plain = tz.fit(tz.LDA(NUM_TOPICS), train, progress=False)
    rows.append(
        {"model": "LDA", "perplexity": round(tz.heldout(plain, test, effort=0.25).perplexity)}
    )
    counts = test.counts()
    for alpha in (1, 0.1):
        bayes = MultinomialNB(alpha=alpha).fit(train.counts(), train.metadata["year"] // 10)
        found = bayes.predict(counts), bayes.predict_proba(counts), bayes.classes_
        rows.append(scored(f"naive Bayes, prior {alpha}", years // 10, *found))
    finish(rows)
