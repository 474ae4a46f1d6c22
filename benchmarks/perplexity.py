"""Held-out perplexity of one chain with learned priors, beside a plain sampler with fixed ones.

The plain sampler ran 200 sweeps. Both use the reference preprocessing, and hold out every tenth
document.
"""

import topiczoo as tz

from common import MODELS, corpora_folder, finish, hold_out_every_tenth, load

METHOD = tz.Gibbs(chains=1, warmup=100, draws=50, thin=2)
PLAIN_SAMPLER = {
    ("ap", 5): {"SBTM": 2880, "HTMM": 2827, "LDA": 2797},
    ("ap", 20): {"SBTM": 2560, "HTMM": 2446, "LDA": 2311},
    ("ap", 50): {"SBTM": 2486, "HTMM": 2395, "LDA": 2116},
    ("reuters", 10): {"SBTM": 913, "HTMM": 873, "LDA": 876},
    ("reuters", 20): {"SBTM": 805, "HTMM": 763, "LDA": 770},
    ("brown", 10): {"SBTM": 4246, "HTMM": 4191, "LDA": 4025},
}

if __name__ == "__main__":
    folder, rows = corpora_folder(__doc__), []
    for (name, num_topics), targets in PLAIN_SAMPLER.items():
        train, test = hold_out_every_tenth(load(folder, name))
        for family in MODELS:
            model, target = family(num_topics), targets[family.__name__]
            short, default = (
                tz.heldout(tz.fit(model, train, method, progress=False), test).perplexity
                for method in (METHOD, tz.Gibbs(chains=1))
            )
            rows.append(
                {
                    "corpus": name,
                    "K": num_topics,
                    "model": family.__name__,
                    "plain": target,
                    "200 sweeps": round(short),
                    "default": round(default),
                    "met": max(short, default) <= target,
                }
            )
    finish(rows)
