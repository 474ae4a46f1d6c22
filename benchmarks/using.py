"""The size of a saved fit, and how long it takes to answer a small question."""

import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import topiczoo as tz

from common import corpora_folder, finish, load

TEXT = "NASA delayed the shuttle's launch. My car needs a new engine. Jesus said that God is love."
MOST_MB = 40


def rows(model: tz.Model, corpus: tz.Corpus, path: Path) -> Iterator[dict[str, object]]:
    # A file stops growing once the chains have settled and have all their snapshots.
    fit = tz.load(tz.fit(model, corpus, chains=4, warmup=100, draws=50).save(path))
    found = {"file, MB": (path.stat().st_size / 1e6, MOST_MB)}
    for name, ask, most in (
        ("transform", lambda: fit.transform([TEXT]), 3),
        ("annotate", lambda: tz.annotate(fit, TEXT), 20),
        ("segment", lambda: tz.segment(fit, TEXT), 20),
        ("topic_labels", lambda: fit.topic_labels, 20),
    ):
        found[f"{name}, ms"] = 1000 * np.median(timeit.repeat(ask, number=1, repeat=21)), most
    for name, (value, most) in found.items():
        yield {
            "model": type(model).__name__,
            "what": name,
            "value": round(value, 1),
            "met": value <= most,
        }


if __name__ == "__main__":
    posts = load(corpora_folder(__doc__), "20ng")
    with tempfile.TemporaryDirectory() as scratch:
        finish(
            [
                row
                for kind in (tz.SBTM, tz.LDA)
                for row in rows(kind(100), posts, Path(scratch) / "fit.nc")
            ]
        )
