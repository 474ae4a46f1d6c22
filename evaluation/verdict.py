"""A comparison in words: which model predicts best, and whether its lead is more than noise."""

import math
from collections.abc import Mapping
from statistics import geometric_mean
from typing import Any

import pandas as pd

BASELINE = "unigram"
_FEW_DOCUMENTS = 10


def judge(table: pd.DataFrame, chains: Mapping[str, int]) -> str:
    (leader, best), (follower, second) = list(table.iterrows())[:2]
    if leader == BASELINE:
        return "No model predicts the held-out text better than plain word frequencies do."
    gain = 1 - best["perplexity"] / table.loc[BASELINE, "perplexity"]
    lead = (
        f"{leader} has the lowest held-out perplexity: {best['perplexity']:,.1f}, "
        f"{gain:.0%} below that of plain word frequencies."
    )
    margin = 1 - best["perplexity"] / second["perplexity"]
    return f"{lead} Its lead of {margin:.1%} over {follower} {_judge_lead(table[:2], chains)}."


def on_pooling(table: pd.DataFrame, pooled: Mapping[str, int], scores: Mapping[str, Any]) -> str:
    """Pooled topics predict better than a chain's own, which must not pass for a better model."""
    leader = table.index[0]
    singly = pd.Series({n: geometric_mean(each.chain_perplexities) for n, each in scores.items()})
    if leader == BASELINE or pooled[leader] <= pooled[rival := singly.idxmin()]:
        return ""
    return (
        f"{leader} owes its lead to pooling {pooled[leader]} chains: chain for chain, it has "
        f"{singly[leader]:,.1f}, and {rival} has {singly[rival]:,.1f}."
    )


def on_covariates(names: list[str]) -> str:
    return (
        f"{' and '.join(map(str, names))} {'were' if names[1:] else 'was'} given each test "
        "document's covariates, and scored only on its words."
    ) * bool(names)


def on_methods(methods: Mapping[str, str]) -> str:
    """SVI predicts some percent worse than Gibbs, which is more than most ideas gain."""
    if len(kinds := dict.fromkeys(methods.values())) < 2:
        return ""
    named = (f"{' and '.join(str(n) for n in methods if methods[n] == k)} by {k}" for k in kinds)
    return (
        f"The fits used different methods: {', '.join(named)}. That alone can move a perplexity by "
        "several percent, so to judge the models, fit them all by one."
    )


def on_unranked(baselines: list[str], stopped: list[str]) -> str:
    reasons = {
        "since LSA and PLSA give no probability to a new document": baselines,
        "since a fit that was stopped early scores worse. Finish it with tz.resume": stopped,
    }
    return " ".join(
        f"{' and '.join(map(str, names))} {'are' if names[1:] else 'is'} left unranked, {reason}."
        for reason, names in reasons.items()
        if names
    )


def _judge_lead(pair: pd.DataFrame, chains: Mapping[str, int]) -> str:
    """Welch's test. The documents held out and the chains that were run both add noise."""
    from scipy.stats import t

    second = pair.iloc[1]
    if (documents := second["num_documents"]) < 2:
        return "cannot be judged from one test document"
    # ArviZ's dse divides by n, not n - 1.
    variances, freedoms = [second["dse"] ** 2 * documents / (documents - 1)], [documents - 1]
    for name, row in pair.drop(BASELINE, errors="ignore").iterrows():
        if chains[name] < 2:
            return "cannot be judged from one chain: run several"
        variances.append((row["chain_se"] / row["perplexity"] * row["num_tokens"]) ** 2)
        freedoms.append(chains[name] - 1)
    variance, limit = sum(variances), 0.0
    if variance > 0:
        freedom = variance**2 / sum(v**2 / f for v, f in zip(variances, freedoms, strict=True))
        limit = t.ppf(0.975, freedom) * math.sqrt(variance)
    if -second["elpd_diff"] > limit:
        caveat = f", though {documents:.0f} test documents are few to judge by"
        return f"is more than chance would explain{caveat * bool(documents < _FEW_DOCUMENTS)}"
    return "is within the noise of chains and test documents: call it a tie"
