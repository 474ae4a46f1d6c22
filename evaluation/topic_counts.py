"""The posterior number of topics, for the models that learn it."""

import numpy as np
import pandas as pd

from ..inference.results.fit import Fit
from ..models.nonparametric import SIZEABLE

COUNTS = ("num_topics", "sizeable_topics")
_TAILS = 0.05, 0.95


def count_table(fit: Fit) -> pd.DataFrame:
    """Each count's median and 90% interval over all draws, and then its mean in each chain."""
    rows = {}
    for name in COUNTS:
        draws = fit.idata["posterior"][name].to_numpy()
        quantiles = np.quantile(draws, [0.5, *_TAILS], method="inverted_cdf").astype(int)
        rows[name] = dict(zip(("median", "lower", "upper"), quantiles, strict=True))
        rows[name] |= {f"chain {number}": mean for number, mean in enumerate(draws.mean(1))}
    return pd.DataFrame.from_dict(rows, "index").rename_axis("count")


def on_counts(table: pd.DataFrame, is_settled: pd.Series) -> str:
    def written(name: str) -> str:
        median, lower, upper = table.loc[name, ["median", "lower", "upper"]]
        return f"{median:,.0f}" + f" ({lower:,.0f} to {upper:,.0f})" * bool(lower < upper)

    found = (
        f"The number of topics in use is {written('num_topics')}, and that of topics with at least "
        f"{SIZEABLE:.0%} of the tokens is {written('sizeable_topics')}: medians over the draws, "
        "with 90% intervals where they vary."
    )
    if is_settled.all():
        return found
    which = "Neither"
    if is_settled.any():
        which = "Only the first" if is_settled["num_topics"] else "Only the second"
    return (
        f"{found} {which} is shown to have settled. An unsettled count describes this run, not "
        "the posterior: run longer, or fix beta at a larger value for fewer, broader topics."
    )
