"""Ten batches of AP by `tz.update`, against one fit to all of it."""

import time
import warnings

import numpy as np
import topiczoo as tz

from common import corpora_folder, finish, hold_out_every_tenth, load

BATCHES, MOST_GAP = 10, 0.03


def row(model: tz.Model, train: tz.Corpus, test: tz.Corpus) -> dict[str, object]:
    batches = [train.take(each) for each in np.array_split(np.arange(len(train)), BATCHES)]
    fit, seconds = tz.fit(model, batches[0], progress=False), []
    first = tz.heldout(fit, test).perplexity
    for batch in batches[1:]:
        began = time.process_time()
        fit = tz.update(fit, batch, progress=False)
        seconds.append(time.process_time() - began)
    began = time.process_time()
    whole = tz.fit(model, train, progress=False)
    at_once = time.process_time() - began
    scores = tz.compare({"updated": fit, "whole": whole}, test)["perplexity"]
    gap = scores["updated"] / scores["whole"] - 1
    return {
        "model": repr(model),
        "first batch": round(first),
        **scores[["updated", "whole"]].round().to_dict(),
        "gap": f"{gap:.1%}",
        "seconds: third batch, last, whole": np.round([seconds[1], seconds[-1], at_once], 1),
        "met": gap <= MOST_GAP,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", tz.OverlapWarning)  # AP has a few reprints
    parts = hold_out_every_tenth(load(corpora_folder(__doc__), "ap"))
    models = tz.LDA(20), tz.SBTM(20)
    finish([row(model, *parts) for model in models])
