"""SVI and EM beside one Gibbs chain, at their defaults, on AP with 20 topics."""

import time

import topiczoo as tz

from common import MODELS, corpora_folder, finish, hold_out_every_tenth, load

if __name__ == "__main__":
    train, test = hold_out_every_tenth(load(corpora_folder(__doc__), "ap"))
    rows = []
    for family in MODELS:
        for method in ("gibbs", "svi", "em") if family is tz.HTMM else ("gibbs", "svi"):
            began = time.perf_counter()
            fit = tz.fit(family(20), train, method, chains=1, progress=False)
            seconds, traces = time.perf_counter() - began, fit.idata["posterior"]
            priors = [name for name in traces if name.startswith(family.prior_names)]
            rows.append(
                {
                    "model": family.__name__,
                    "method": method,
                    "seconds": round(seconds),
                    "perplexity": round(tz.heldout(fit, test).perplexity),
                    "priors": ", ".join(f"{name} {traces[name].mean():.2f}" for name in priors),
                }
            )
    finish(rows)
