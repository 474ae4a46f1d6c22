"""Whether to believe a fit: which topics would come back, and have the chains settled?"""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis.words import lost_seeds
from ..common.checks import check_seed
from ..common.display import card
from ..common.imports import load_arviz
from ..corpus.corpus import Corpus, check_corpus
from ..inference.drift import DRIFT_LIMIT, FEWEST_DRAWS, drift, is_long_enough
from ..inference.methods import NUTS, Gibbs
from ..inference.results.fit import Fit, check_fit
from . import advice
from .advice import R_HAT_LIMIT, SLOW_DRIFT
from .coherence import diversity, usual_coherence
from .predictive import predictive_checks
from .stability import match_table, recurrence
from .topic_counts import COUNTS, count_table, on_counts


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What the chains say about a fit.

    Attributes:
        stationary: Whether every chain's log joint has stopped drifting, in a run that is long
            enough to tell. None for an optimiser.
        chains_agree: Whether the chains found the same topics, and pass R-hat on every trace.
            None for a single chain, a warm start, or too few draws.
        traces: For each label-free trace, its mean and ArviZ's `r_hat`, `ess_bulk` and `ess_tail`
            over all chains, and `drift`: the worst chain's R-hat between its own quarters.
        topics: Each topic's `label`, `share`, `stability`, `word_overlap`, whether it `recurs`,
            its `fate` if not and, with a corpus, its `npmi`. Stability is the correlation of its
            shares of the documents between two chains. The overlap is that of its words, from 0 for
            unrelated topics to 1. A topic that recurs should come back in a replication.
        matches: The number in each chain of each of the model's topics,
            which is missing if it has no match there.
        diversity: The share of the topics' top 25 words that are distinct.
        checks: With a corpus, the posterior predictive checks.
        verdict: The same in words, beginning with the topics that can be used.
        topic_counts: If the model learns the number of topics, that of those in use and of those
            with 1% of the tokens: the `median`, a 90% interval, and each chain's mean.

    Example:
        >>> print(tz.diagnose(fit).verdict)
    """

    stationary: bool | None
    chains_agree: bool | None
    traces: pd.DataFrame
    topics: pd.DataFrame
    matches: pd.DataFrame
    diversity: float
    checks: pd.DataFrame | None
    verdict: str
    topic_counts: pd.DataFrame | None = None

    @property
    def stability(self) -> pd.Series:
        """By topic, the mean correlation of its shares of the documents between two chains."""
        return self.topics["stability"]

    def __repr__(self) -> str:
        paragraphs = [textwrap.fill(each, 100) for each in self.verdict.splitlines()]
        return "\n\n".join([*paragraphs, str(self.traces.round(3))])

    def _repr_html_(self) -> str:
        title = f"Topics that recur: {recurring_count(self)}"
        tables = [self.topics, self.topic_counts, self.traces, self.checks]
        tables = [table for table in tables if table is not None]
        return card(title, *self.verdict.splitlines(), *tables, f"Diversity: {self.diversity:.2f}")


def diagnose(fit: Fit, corpus: Corpus | None = None, *, seed: int = 0) -> Diagnosis:
    """Say which topics would come back in a replication, and check the chains with ArviZ.

    Args:
        fit: The result of `tz.fit`.
        corpus: Training or held-out text. It adds coherence and the posterior predictive checks.
        seed: Fixes every random choice.

    Returns:
        A `Diagnosis`, with a verdict in words and a table of the topics.

    Notes:
        `stationary` asks that in every chain, the log joint's R-hat between that chain's own
        quarters is at most 1.1, and that the draws span 100 sweeps. `chains_agree` asks that every
        used topic recurs, and that every trace's R-hat is at most 1.05.

        `stability` is the correlation between two chains of a topic's shares of the documents,
        averaged over pairs of chains. No chain is compared with the pool, which it is part of.
        `word_overlap` is the probability mass that the topic's words share with its match. It is
        scaled so that unrelated topics get 0, however many common words they have, and equal ones
        1.

        - `"yes"`. When: The stability is at least 0.8 with eight pooled chains, rising to 0.9 with
          one. The overlap is at least 0.5. What to do: Use its words and its shares.
        - `"in part"`. When: The stability is at least 0.6. What to do: Quote the theme, but not the
          share.
        - `"no"`. When: It is lower. What to do: Do not build on it.
        - `"blurred"`. When: Its words are about as like another topic's, or the whole corpus's, as
          they are like its match's. What to do: Try fewer topics.
        - `"unused"`. When: It has under 1% of an average share. What to do: Ignore its words.
        - `"minor"`. When: It is one of HDP's small topics.
        - `"unknown"`. When: There is one chain, or a warm start. What to do: Fit several chains
          afresh.

        Seeded topics recur partly because they were told to. For a topic marked "in part" or "no",
        `fate` says what other chains do with its documents:

        - `"splits"`: Two topics together cover it.
        - `"merges with 7"`: One topic covers both it and topic 7.
        - `"shifts"`: Its core stays, and its borders move.
        - `"dissolves"`: Its documents go to many topics.

        The predictive checks work as follows.

        The fit writes 40 copies of the corpus, with the same sentence lengths. Each document draws
        a new mixture and new transitions, under the posterior-mean topics and priors. A large
        corpus is sampled down to 100,000 tokens.

        - `run_length`: The mean number of sentences in a row that have one best topic. Each
          sentence is judged by its words alone, in real and simulated text alike, so this serves
          LDA too.
        - `burstiness`: The share of tokens that repeat an earlier word of their document.

        The columns are the `observed` value, and the `simulated` mean with its `lowest` and
        `highest`. `reproduced` is false when the gap is over both 3.5 standard deviations of the
        copies and 3% of the observed value. Real text is burstier than any of these models.

    Example:
        >>> tz.diagnose(fit, train).topics
    """
    check_fit(fit)
    check_seed(seed)
    is_sampled, draws = isinstance(fit.method, Gibbs | NUTS), fit.idata["posterior"].sizes["draw"]
    traces, recurring = _trace_table(fit, is_sampled), recurrence(fit)
    stationary = chains_agree = checks = None
    is_long = is_long_enough(draws, getattr(fit.method, "thin", 1))
    if is_sampled:
        stationary = bool(is_long and traces.loc["log_joint", "drift"] <= DRIFT_LIMIT)
    if recurring["stability"].notna().any() and not (is_sampled and draws < FEWEST_DRAWS):
        all_recur = recurring["recurs"].isin(["yes", *advice.SLIGHT]).all()
        has_mixed = not is_sampled or (is_long and not (traces["r_hat"] > R_HAT_LIMIT).any())
        chains_agree = bool(all_recur and has_mixed)
    columns = [fit.topic_labels, fit._sizes, recurring]
    if corpus is not None:
        check_corpus(corpus)
        columns.append(usual_coherence(fit, corpus))
        checks = predictive_checks(fit, corpus, seed)
    topics = pd.concat(columns, axis=1)
    drifting = advice.on_drift(fit, stationary, draws, traces)
    if divergences := sum(int(np.sum(chain.traces.get("diverging", 0))) for chain in fit.chains):
        drifting += f" {divergences:,} NUTS draws diverged: raise target_accept."
    paragraphs = [*advice.on_recurrence(fit, topics), *advice.on_false_topics(topics)]
    paragraphs += [fit._curation_note, lost_seeds(fit), drifting]
    counts = count_table(fit) if set(COUNTS) <= set(traces.index) else None
    if counts is not None:
        paragraphs.append(on_counts(counts, _has_settled(fit, traces.loc[list(COUNTS)], is_long)))
    if (shards := getattr(fit.method, "shards", 1)) > 1:
        paragraphs.append(f"Each chain ran in {shards} shards, so the sampler was approximate.")
    if checks is not None:
        paragraphs.append(advice.on_checks(checks))
    verdict = "\n".join(filter(None, paragraphs))
    tables = traces, topics, match_table(fit), diversity(fit), checks
    return Diagnosis(stationary, chains_agree, *tables, verdict, counts)


def recurring_count(diagnosis: Diagnosis) -> str:
    """Such as "12 of 20"."""
    marks = diagnosis.topics["recurs"]
    count = "unknown" if diagnosis.stability.isna().all() else (marks == "yes").sum()
    return f"{count} of {(marks != 'minor').sum()}"


def scalar_traces(fit: Fit) -> dict[str, np.ndarray]:
    """Each label-free trace, of shape (chains, draws). The sorted sizes give their two ends."""
    traces = {name: variable.to_numpy() for name, variable in fit.idata["posterior"].items()}
    sizes, traces = traces["topic_sizes"], {n: each for n, each in traces.items() if each.ndim == 2}
    traces["largest_topic"] = sizes[..., 0]
    return traces if COUNTS[0] in traces else traces | {"smallest_topic": sizes[..., -1]}


def _has_settled(fit: Fit, traces: pd.DataFrame, is_long: bool) -> pd.Series:
    """Chains that stand still on one value have no R-hat, and agree."""
    can_tell = is_long and len(fit.chains) > 1 and not fit.warm_started
    return ~(traces["r_hat"] > R_HAT_LIMIT) & (traces["drift"] <= SLOW_DRIFT) & can_tell


def _trace_table(fit: Fit, is_sampled: bool) -> pd.DataFrame:
    rows = {
        name: {"mean": draws.mean()} | (_mixing(draws) if is_sampled else {})
        for name, draws in scalar_traces(fit).items()
    }
    columns = ["mean", "r_hat", "ess_bulk", "ess_tail", "drift"]
    return pd.DataFrame.from_dict(rows, "index").reindex(columns=columns).rename_axis("trace")


def _mixing(draws: np.ndarray) -> dict[str, float]:
    az = load_arviz()
    found = {"drift": max(map(drift, draws))}
    if draws.shape[1] < FEWEST_DRAWS or np.ptp(draws) == 0:
        return found
    with np.errstate(divide="ignore", invalid="ignore"):  # a chain may stand still
        return found | {
            "r_hat": float(az.rhat(draws)) if len(draws) > 1 else np.nan,
            "ess_bulk": float(az.ess(draws, method="bulk")),
            "ess_tail": float(az.ess(draws, method="tail", prob=(0.05, 0.95))),
        }
