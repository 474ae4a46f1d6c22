"""What the benchmarks share: the reference preprocessing, and the command line."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import topiczoo as tz
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from topiczoo.corpus.preprocess import NO_CLEANING

# The tokens that a peer would get from CountVectorizer, so nothing is cleaned.
REFERENCE = tz.Preprocess(
    token_pattern="[a-z]{2,}", stop_words=ENGLISH_STOP_WORDS, min_df=5, **NO_CLEANING
)
MODELS = (tz.SBTM, tz.HTMM, tz.LDA)
ORDER_MODELS = (tz.BigramLDA, tz.LDACollocation, tz.TNG, tz.PDLDA, tz.HMMLDA, tz.HMTM)
STRUCTURE_MODELS = (tz.LDSeg, tz.NTSeg, tz.PAM, tz.GDLDA)
NONPARAMETRIC = (tz.HDP(), tz.NgramHDP(), tz.NNTM(), tz.NNTM(variant=2))


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the folder of ap.jsonl.gz and the others")
    return parser


def corpora_folder(description: str | None) -> Path:
    return command_line(description).parse_args().corpora


def load(folder: Path, name: str) -> tz.Corpus:
    """A corpus under the reference preprocessing, without its empty documents."""
    if name == "sotu":
        return tz.datasets.state_of_the_union(REFERENCE)
    if name == "poliblog":  # bags of stems, which were cleaned by those who prepared them
        posts = pd.read_json(folder / "poliblog.jsonl.gz", lines=True, convert_dates=False)
        words = DictVectorizer(dtype=np.int64)
        counts = words.fit_transform(map(dict, posts.pop("counts")))
        return tz.Corpus.from_counts(counts, words.feature_names_, posts.pop("id"), posts)
    corpus = tz.read_corpus(folder / f"{name}.jsonl.gz", preprocess=REFERENCE)
    return corpus.take(np.flatnonzero(~corpus.is_empty))


def hold_out_every_tenth(corpus: tz.Corpus) -> tuple[tz.Corpus, tz.Corpus]:
    held_out = np.arange(len(corpus)) % 10 == 0
    return corpus.take(np.flatnonzero(~held_out)), corpus.take(np.flatnonzero(held_out))


def show(rows: list[dict[str, object]]) -> None:
    print(pd.DataFrame(rows).to_string(index=False), end="\n\n", flush=True)


def finish(rows: list[dict[str, object]]) -> None:
    """Print the table, and exit with 1 if a row's target was not met."""
    show(rows)
    sys.exit(int(not all(row.get("met", True) for row in rows)))
