"""Every model's held-out perplexity at 20 topics, the phrases found, and HMM-LDA's function words.

Each fit is two chains of the default length. "more effort" is the change at four times the effort.
"""

import warnings
from dataclasses import replace

import numpy as np
import topiczoo as tz
from common import (
    MODELS,
    ORDER_MODELS,
    REFERENCE,
    STRUCTURE_MODELS,
    corpora_folder,
    finish,
    hold_out_every_tenth,
    load,
)
from topiczoo.corpus.tokens import owners

NUM_TOPICS, METHOD = 20, tz.Gibbs(chains=2)
MOST_OF_LDA = {"BigramLDA": 1.0, "LDACollocation": 0.85, "TNG": 0.85, "PDLDA": 0.85}  # on AP


def shuffled(corpus: tz.Corpus) -> tz.Corpus:
    """A control with no pairs. A word keeps its document, and whether it directly follows one."""
    tokens = corpus.tokens
    groups = 2 * owners(tokens.document_token_offsets) + tokens.follows()
    order = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
    words = np.empty_like(tokens.words)
    words[np.argsort(groups, kind="stable")] = tokens.words[order]
    return replace(corpus, tokens=replace(tokens, words=words))


def measure(name: str, corpus: tz.Corpus, families: tuple[type[tz.Model], ...]) -> list[dict]:
    (train, test), rows = hold_out_every_tenth(corpus), {}
    for family in families:
        fit = tz.fit(family(NUM_TOPICS), train, METHOD, progress=False)
        score, closer = tz.heldout(fit, test), tz.heldout(fit, test, effort=4)
        rows[family.__name__] = {
            "corpus": name,
            "model": family.__name__,
            "perplexity": round(score.perplexity),
            "between chains": round(np.ptp(score.chain_perplexities)),
            "more effort": f"{closer.perplexity / score.perplexity - 1:.2%}",
            "stop words in top 10": np.isin(fit.top_words(10), [*REFERENCE.stop_words]).mean(),
        }
        if name == "sotu" and family in (tz.TNG, tz.PDLDA):
            print(family.__name__, *fit.top_phrases(6).agg(", ".join, axis=1), sep="\n", flush=True)
    for model, row in rows.items():
        most = MOST_OF_LDA.get(model, np.inf) if name == "ap" else np.inf
        row["met"] = row["perplexity"] < most * rows["LDA"]["perplexity"]
    return list(rows.values())


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "HMMLDA learns syntax")
    folder, rows = corpora_folder(__doc__), []
    for name in ("ap", "sotu"):
        rows += measure(name, load(folder, name), (*MODELS, *ORDER_MODELS, *STRUCTURE_MODELS))
    rows += measure("ap, shuffled", shuffled(load(folder, "ap")), (tz.LDA, *ORDER_MODELS[:4]))
    whole = tz.datasets.state_of_the_union(replace(REFERENCE, stop_words=None))
    rows += measure("sotu, with stop words", whole, (tz.LDA, tz.HMMLDA))
    rows[-1]["met"] = rows[-1]["stop words in top 10"] < rows[-2]["stop words in top 10"] / 5
    finish(rows)
