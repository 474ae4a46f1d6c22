"""From raw text to a Corpus, beside scikit-learn's CountVectorizer, and at ten times the size."""

import re
import time
import tracemalloc
from collections.abc import Callable
from statistics import median
from typing import Any

import pandas as pd
import topiczoo as tz
from sklearn.feature_extraction.text import CountVectorizer

from common import corpora_folder, finish

REPEATS, COPIES = 5, 10
MOST_TIME, MOST_GROWTH = 3, 12


def count_vectorize(texts: list[str]) -> Any:
    return CountVectorizer(stop_words="english", min_df=5).fit_transform(texts)


def enlarged(texts: list[str]) -> list[str]:
    """Each copy spells its long words in its own way, so that the vocabulary grows too."""
    endings = ["", *"bcdfghjkl"][:COPIES]
    return [re.sub(r"[a-z]{8,}", rf"\g<0>{ending}", text) for ending in endings for text in texts]


def seconds(read: Callable[[list[str]], Any], texts: list[str]) -> float:
    start = time.perf_counter()
    read(texts)
    return time.perf_counter() - start


def peak_megabytes(texts: list[str]) -> float:
    """All that Python and NumPy allocate, beyond the texts themselves."""
    tracemalloc.start()
    tz.Corpus.from_texts(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def row(what: str, pairs: list[tuple[float, float]], target: float) -> dict[str, object]:
    ratios = [own / base for own, base in pairs]
    return {
        "what": what,
        "own": round(median(own for own, _ in pairs), 2),
        "base": round(median(base for _, base in pairs), 2),
        "ratio": round(median(ratios), 2),
        "range": f"{min(ratios):.2f}-{max(ratios):.2f}",
        "met": median(ratios) <= target,
    }


def main() -> None:
    path = corpora_folder(__doc__) / "20ng.jsonl.gz"
    texts = pd.read_json(path, lines=True)["text"].tolist()
    large, read = enlarged(texts), tz.Corpus.from_texts
    corpus = read(texts)  # this also loads the libraries
    print(corpus, f"from {corpus.summary()['tokens'].sum():,} tokens")
    beside = [(seconds(read, texts), seconds(count_vectorize, texts)) for _ in range(REPEATS)]
    grown = [(seconds(read, large), seconds(read, texts)) for _ in range(3)]
    memory = [(peak_megabytes(large), peak_megabytes(texts))]
    finish(
        [
            row("seconds, to CountVectorizer's", beside, MOST_TIME),
            row("seconds, at ten times the size", grown, MOST_GROWTH),
            row("peak MB, at ten times the size", memory, MOST_GROWTH),
        ]
    )


if __name__ == "__main__":
    main()
