"""ArviZ's leave-one-out estimate against real held-out scores, and when `to_arviz` refuses.

Some documents are scored twice: held out of one fit, and by `az.loo` from a fit that has them. The
refusal is turned off, to show what it guards against.
"""

import warnings
from itertools import product

import arviz as az
import numpy as np
import topiczoo as tz
from topiczoo.evaluation.leave_one_out import MOST_CORRECTION
from topiczoo.inference.family import Running
from topiczoo.inference.left_out import left_out_draws

from common import command_line, finish, load

TOPICS, HELD, METHOD = 10, 60, tz.Gibbs(chains=4, warmup=200)
MODELS = {"lda": tz.LDA(TOPICS), "sbtm": tz.SBTM(TOPICS)}
SIZES = {"ap": (300, 2000), "ohsumed": (300, 3000)}


def measured(model: tz.Model, corpus: tz.Corpus) -> dict:
    rows = np.flatnonzero(~corpus.is_empty.to_numpy())
    rows = rows[np.linspace(0, len(rows) - 1, HELD).astype(int)]
    rest, held = corpus.take(np.setdiff1d(range(len(corpus)), rows)), corpus.take(rows)
    whole, without = (tz.fit(model, each, METHOD, progress=False) for each in (corpus, rest))
    score = tz.heldout(without, held, find_copies=False)
    scores, _ = left_out_draws(whole, corpus, rows, 50, 0.25, Running(0))
    groups = {"posterior": {"any": scores[..., 0]}, "log_likelihood": {"words": scores}}
    found = az.loo(az.from_dict(groups), pointwise=True)
    correction = scores.var((0, 1), ddof=1).sum() / 2 / held.num_tokens
    gap = np.exp(-found.elpd / held.num_tokens) / score.perplexity - 1
    return {
        "tokens each": held.num_tokens // HELD,
        "correction": round(correction, 4),
        "high k": round(float((found.pareto_k > found.good_k).mean()), 2),
        "loo over held out": round(float(gap), 4),
        "refused": correction > MOST_CORRECTION,
    }


if __name__ == "__main__":
    options, rows = command_line(__doc__).parse_args(), []
    warnings.simplefilter("ignore")
    corpora = {"simulated": tz.simulate(tz.LDA(TOPICS, 0.2, 0.05), 600, 300, 5, 8)[0]}
    for name, sizes in SIZES.items():
        whole = load(options.corpora, name)
        corpora |= {f"{name} {size}": whole[:size] for size in sizes}
    for (name, corpus), (label, model) in product(corpora.items(), MODELS.items()):
        row = {"corpus": name, "model": label} | measured(model, corpus)
        rows.append(row | {"met": row["refused"] or abs(row["loo over held out"]) < 0.02})
        print(rows[-1], flush=True)
    finish(rows)
