"""The dated and labelled corpora, and the parts of their training data that may be tuned on."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import topiczoo as tz
from topiczoo.corpus.alignment import align

from common import REFERENCE

# Chosen on a fifth of OHSUMED's training documents, whose rare words say much of the class.
STEMS = replace(REFERENCE, min_df=2, stem=True)
GROUPS = ("comp", "sci", "talk.politics", "rec.sport")


def table(folder: Path, name: str) -> pd.DataFrame:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return pd.DataFrame(map(json.loads, lines))


def split(
    rows: pd.DataFrame, is_test: np.ndarray, preprocess: tz.Preprocess = STEMS
) -> tuple[tz.Corpus, tz.Corpus]:
    """The vocabulary is the training part's. The test part keeps its empty documents."""
    train, test = (
        tz.Corpus.from_texts(part["text"], part.index, part.drop(columns="text"), preprocess)
        for part in (rows[~is_test], rows[is_test])
    )
    tokens = align(test, train.vocabulary, train.preprocess).tokens
    return train, replace(
        test, tokens=tokens, vocabulary=train.vocabulary, preprocess=train.preprocess
    )


def given_split(folder: Path, name: str, tuning: bool = False) -> tuple[tz.Corpus, tz.Corpus]:
    """For tuning, every fifth training document stands in for the test documents."""
    rows = table(folder, name)
    if not tuning:
        return split(rows, rows["split"] == "test")
    rows = rows[rows["split"] != "test"]
    return split(rows, np.arange(len(rows)) % 5 == 0)


def group(folder: Path, name: str) -> tuple[tz.Corpus, tz.Corpus]:
    """Newsgroups with one prefix. A quarter of the posts, at random, are held out."""
    rows = table(folder, "20ng")
    rows = rows[rows["label"].str.startswith(f"{name}.")]
    return split(rows, np.random.default_rng(0).permutation(len(rows)) % 4 == 0)


def passages(tuning: bool = False) -> tuple[tz.Corpus, tz.Corpus]:
    """Of three paragraphs, from the addresses up to 2002. Every fifth address is held out."""
    addresses, rows = tz.datasets.state_of_the_union(), []
    years = addresses.metadata["year"].to_numpy()
    for number, at in enumerate(at for at in np.argsort(years, kind="stable") if years[at] <= 2002):
        lines = list(filter(str.strip, addresses.texts[at].splitlines()))
        rows += [
            {"text": "\n\n".join(lines[first : first + 3]), "year": years[at], "address": number}
            for first in range(0, len(lines), 3)
        ]
    rows = pd.DataFrame(rows)
    if tuning:
        rows = rows[rows["address"] % 5 > 0]
    return split(rows, rows["address"] % 5 == 2 * tuning, REFERENCE)


def unequal(folder: Path, name: str, tuning: bool = False) -> tuple[tz.Corpus, tz.Corpus]:
    """Classes of very unequal size, in the same proportions in both parts.

    Reuters has its articles with one label, in classes of 20 or more. The others have up to eight
    classes, each cut to half of the one before but to no less than 30. Tuning has the odd rows.
    """
    rows = table(folder, name)[int(tuning) :: 2]
    if name == "reuters":
        rows = rows[rows["labels"].map(len) == 1]
        rows = rows.assign(label=rows.pop("labels").str[0])
        rows = rows[rows.groupby("label")["label"].transform("size") >= 20]
    else:
        rows, sizes = rows.sample(frac=1, random_state=0), rows["label"].value_counts()[:8]
        wanted = pd.Series(np.maximum(sizes.iloc[0] >> np.arange(len(sizes)), 30), sizes.index)
        rows = rows[rows.groupby("label").cumcount() < rows["label"].map(wanted)]
    return split(rows, rows.groupby("label").cumcount() % 2 == 1)
