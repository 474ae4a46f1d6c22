"""Whether each step from raw text to a report takes ten times as long on ten times the text."""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import topiczoo as tz

from common import corpora_folder, finish

MOST_GROWTH = 12


def seconds_by_step(posts: pd.DataFrame, page: Path) -> dict[str, float]:
    found = {}

    def timed(name: str, step: Callable[[], Any]) -> Any:
        began = time.process_time()
        result = step()
        found[name] = time.process_time() - began
        return result

    posts = posts.assign(group=posts["label"].str.startswith("comp"))[["text", "group"]]
    train, test = timed("reading and cleaning", lambda: tz.read_corpus(posts)).split()
    model = tz.SBTM(20, background=True, repeats=True)
    fit = timed(
        "fitting", lambda: tz.fit(model, train, chains=2, warmup=20, draws=10, progress=False)
    )
    timed("pooling and diagnosis", lambda: tz.diagnose(fit))
    timed("effects", lambda: tz.effects(fit, train, "group").table())
    timed("the report", lambda: tz.report({"fit": fit}, test, page, train=train))
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore", tz.TopiczooWarning)
    posts = pd.read_json(corpora_folder(__doc__) / "20ng.jsonl.gz", lines=True)
    with tempfile.TemporaryDirectory() as scratch:
        # The first compiles.
        _, small, large = (
            seconds_by_step(posts[::step], Path(scratch) / "report.html") for step in (10, 10, 1)
        )
    growth = {name: large[name] / small[name] for name in small}
    finish(
        [
            {
                "step": name,
                "a tenth": round(small[name], 2),
                "all": round(large[name], 2),
                "growth": round(each, 1),
                "met": each <= MOST_GROWTH,
            }
            for name, each in growth.items()
        ]
    )
