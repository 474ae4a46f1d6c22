"""Each held-out perplexity at the default effort, beside the same fit at 100 times that effort."""

import time

import topiczoo as tz

from common import MODELS, corpora_folder, finish, hold_out_every_tenth, load

LARGEST_GAP = 0.005

if __name__ == "__main__":
    folder, rows = corpora_folder(__doc__), []
    for name, num_topics in (("ap", 50), ("sotu", 20)):
        train, test = hold_out_every_tenth(load(folder, name))
        for family in MODELS:
            fit = tz.fit(family(num_topics), train, chains=1, progress=False)
            prior = tz.heldout(fit, test, estimator="prior")
            thorough = tz.heldout(fit, test, effort=100, seed=1)
            generic = tz.heldout(fit, test, estimator="generic")
            began = time.perf_counter()
            default = tz.heldout(fit, test, workers=1)
            gap = default.perplexity / thorough.perplexity - 1
            rows.append(
                {
                    "corpus": name,
                    "K": num_topics,
                    "model": family.__name__,
                    "default": round(default.perplexity, 1),
                    "mcse": round(default.mcse, 2),
                    "seconds": round(time.perf_counter() - began, 1),
                    "100x": round(thorough.perplexity, 1),
                    "gap": f"{gap:+.3%}",
                    "generic gap": f"{generic.perplexity / thorough.perplexity - 1:+.2%}",
                    "prior": round(prior.perplexity),
                    "met": abs(gap) <= LARGEST_GAP,
                }
            )
    finish(rows)
