"""The held-out leaderboards, the phrases found, and the controls for phrases and function words.

Each fit is two chains of the default length. "more effort" is the change at four times the effort.
"""

import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import topiczoo as tz
from topiczoo.corpus.tokens import owners

from common import (
    MODELS,
    NONPARAMETRIC,
    ORDER_MODELS,
    REFERENCE,
    STRUCTURE_MODELS,
    command_line,
    finish,
    hold_out_every_tenth,
    load,
)

NUM_TOPICS, METHOD = 20, tz.Gibbs(chains=2)
MOST_OF_LDA = {tz.BigramLDA: 1.0, tz.LDACollocation: 0.85, tz.TNG: 0.85, tz.PDLDA: 0.85}  # on AP
PARTS = ("ap", "reuters", "sotu", "controls")


def shuffled(corpus: tz.Corpus) -> tz.Corpus:
    """A control with no pairs. A word keeps its document, and whether it directly follows one."""
    tokens = corpus.tokens
    groups = 2 * owners(tokens.document_token_offsets) + tokens.follows()
    order = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
    words = np.empty_like(tokens.words)
    words[np.argsort(groups, kind="stable")] = tokens.words[order]
    return replace(corpus, tokens=replace(tokens, words=words))


def topic_count(fit: tz.Fit) -> str:
    """If it is learned, the mean numbers in use and with 1% of the tokens."""
    if fit.model.num_topics:
        return str(fit.model.num_topics)
    means = fit.idata["posterior"].mean()
    return f"{means['num_topics'].item():.0f} / {means['sizeable_topics'].item():.0f}"


def measure(name: str, corpus: tz.Corpus, model: tz.Model, more_effort: bool) -> dict:
    (train, test), began = hold_out_every_tenth(corpus), time.process_time()
    fit = tz.fit(model, train, METHOD, progress=False)
    fitted, score = time.process_time(), tz.heldout(fit, test)
    row = {
        "corpus": name,
        "model": repr(model),
        "topics": topic_count(fit),
        "perplexity": round(score.perplexity),
        "between chains": round(np.ptp(score.chain_perplexities)),
        "stop words in top 10": np.isin(fit.top_words(10), [*REFERENCE.stop_words]).mean(),
        "seconds to fit": round(fitted - began),
        "to score": round(time.process_time() - fitted),
    }
    if more_effort:
        closer = tz.heldout(fit, test, effort=4)
        row["more effort"] = f"{closer.perplexity / score.perplexity - 1:.2%}"
    if name == "sotu" and type(model) in (tz.TNG, tz.PDLDA):
        print(model, *fit.top_phrases(6).agg(", ".join, axis=1), sep="\n")
    print(*row.values(), sep="\t", flush=True)
    return row


def models_for(name: str) -> list[tz.Model]:
    """Only the addresses have a time, and one label each."""
    models = [family(NUM_TOPICS) for family in (*MODELS, *ORDER_MODELS, *STRUCTURE_MODELS)]
    if name == "sotu":
        models += [family(NUM_TOPICS, time="year") for family in (tz.TOT, tz.NTOT)]
        labelled = tz.SLDA, tz.MedLDA, tz.DiscLDA, tz.NgramMedLDA
        models += [family(NUM_TOPICS, label="party") for family in labelled]
    return [*models, *NONPARAMETRIC]


def leaderboard(name: str, corpus: tz.Corpus, models: list[tz.Model], more: bool) -> list[dict]:
    rows = {model: measure(name, corpus, model, more) for model in models}
    lda = rows.get(tz.LDA(NUM_TOPICS)) if name == "ap" else None
    for model, row in rows.items():
        most = MOST_OF_LDA.get(type(model), np.inf)
        row["met"] = lda is None or row["perplexity"] < most * lda["perplexity"]
    return sorted(rows.values(), key=lambda row: row["perplexity"])


def controls(folder: Path) -> list[dict]:
    mixed = shuffled(load(folder, "ap"))
    rows = [measure("ap, shuffled", mixed, f(NUM_TOPICS), False) for f in (tz.LDA, *MOST_OF_LDA)]
    whole = tz.datasets.state_of_the_union(replace(REFERENCE, stop_words=None))
    plain, with_syntax = (
        measure("sotu, with stop words", whole, family(NUM_TOPICS), False)
        for family in (tz.LDA, tz.HMMLDA)
    )
    is_cleaner = with_syntax["stop words in top 10"] < plain["stop words in top 10"] / 5
    return [*(row | {"met": True} for row in [*rows, plain]), with_syntax | {"met": is_cleaner}]


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="by default, all")
    parser.add_argument("--models", nargs="+", help="names of classes: by default, all that apply")
    parser.add_argument("--more-effort", action="store_true")
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore", tz.InputWarning)
    for name in options.parts or PARTS:
        if name == "controls":
            rows += controls(options.corpora)
            continue
        wanted = options.models
        models = [each for each in models_for(name) if not wanted or type(each).__name__ in wanted]
        rows += leaderboard(name, load(options.corpora, name), models, options.more_effort)
    finish(rows)
