"""The segmented corpora, and which of their documents may be tuned on."""

import gzip
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import topiczoo as tz

NUM_TOPICS, METHOD = 100, tz.Gibbs(chains=2)
MODELS = {"SBTM+": tz.SBTM(NUM_TOPICS, background=True, repeats=True)} | {
    kind.__name__: kind(NUM_TOPICS) for kind in (tz.SBTM, tz.HTMM, tz.LDSeg, tz.NTSeg, tz.LDA)
}


class Segmented(NamedTuple):
    sentences: list[str]
    lengths: list[int]
    part: str  # "dev", "test", or "" for a document that is only fitted


def read(folder: Path, name: str) -> list[Segmented]:
    if name == "spliced":
        return _spliced([each for each in read(folder, "clinical") if each.part == "dev"])
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    parts = {
        "choi": ["test" * (row["group"] == "3-11") for row in rows],
        "clinical": ["test" if number % 10 else "dev" for number in range(len(rows))],
        "lectures": [row["group"] for row in rows],
    }
    return [
        Segmented(row["sentences"], row["segments"], part)
        for row, part in zip(rows, parts[name], strict=True)
    ]


def corpus_of(documents: list[Segmented]) -> tz.Corpus:
    """Under the default preprocessing, with the corpus's own sentences and no boundaries."""
    texts = ["\n".join(each.sentences) for each in documents]
    corpus = tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(unit="line"))
    counts = np.diff(corpus.tokens.document_sentence_offsets)
    if counts.tolist() != [sum(each.lengths) for each in documents]:
        raise RuntimeError("A sentence is blank, or holds a line break.")
    return corpus


def _spliced(chapters: list[Segmented]) -> list[Segmented]:
    """Short segments to tune on, made as Choi made his: from the starts of a few passages."""
    rng, pool = np.random.default_rng(0), []
    for sentences, lengths, _ in chapters:
        starts = np.cumsum([0, *lengths[:-1]])[np.array(lengths) >= 11]
        pool += [sentences[start : start + 11] for start in starts]
    documents = []
    for number in range(400):
        parts = [pool[at][: rng.integers(3, 12)] for at in rng.choice(len(pool), 10, replace=False)]
        sentences = [sentence for part in parts for sentence in part]
        documents.append(Segmented(sentences, list(map(len, parts)), "dev" * (number < 30)))
    return documents
