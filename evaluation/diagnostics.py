"""Whether to believe a fit: has each chain stopped drifting, and did the chains agree?"""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis.words import lost_seeds
from ..common.checks import check_seed, listing
from ..common.display import card, counted
from ..common.imports import load_arviz
from ..corpus.corpus import Corpus, check_corpus
from ..inference.drift import DRIFT_LIMIT, FEWEST_DRAWS, drift
from ..inference.methods import NUTS, Gibbs
from ..inference.results.fit import Fit, check_fit
from .coherence import diversity, usual_coherence
from .predictive import predictive_checks
from .stability import match_topics, recurrence
from .topic_counts import COUNTS, count_table, on_counts

R_HAT_LIMIT = 1.05
_ENOUGH_DRAWS = 100  # with fewer, even independent draws often seem to drift
_NAMED_TOPICS = 20
_SLIGHT = ("unused", "minor")
_SLOW_DRIFT = 1.25  # looser than the log joint's limit, since there are many traces


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What the chains say about a fit.

    Attributes:
        stationary: Whether every chain's log joint has stopped drifting. None for an optimiser.
        chains_agree: Whether the chains found the same topics, and pass R-hat on every trace.
            None for a single chain, a warm start, or too few draws.
        traces: For each label-free trace, its mean and ArviZ's `r_hat`, `ess_bulk` and `ess_tail`
            over all chains, and `drift`: the worst chain's R-hat between its own quarters.
        topics: Each topic's `label`, `share`, `stability`, whether it `recurs` and, with a corpus,
            its `npmi`. Stability is the probability mass that it shares with its match in another
            chain, on average: 1 means that every chain found just this topic.
        matches: Each topic's number in each chain, which is missing if it has no match there.
        diversity: The share of the topics' top 25 words that are distinct.
        checks: With a corpus, the posterior predictive checks.
        verdict: The same in words, with what to do next.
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
        """By topic, its mean overlap with its matches in the other chains."""
        return self.topics["stability"]

    def __repr__(self) -> str:
        paragraphs = [textwrap.fill(each, 100) for each in self.verdict.splitlines()]
        return "\n\n".join([*paragraphs, str(self.traces.round(3))])

    def _repr_html_(self) -> str:
        answers = {True: "yes", False: "no", None: "cannot tell"}
        title = (
            f"Stationary: {answers[self.stationary]}. Chains agree: {answers[self.chains_agree]}."
        )
        tables = [self.traces, self.topic_counts, self.topics, self.checks]
        tables = [table for table in tables if table is not None]
        return card(title, *self.verdict.splitlines(), *tables, f"Diversity: {self.diversity:.2f}")


def diagnose(fit: Fit, corpus: Corpus | None = None, *, seed: int = 0) -> Diagnosis:
    """Check a fit's chains with ArviZ, on traces that do not depend on how topics are numbered.

    Args:
        fit: The result of `tz.fit`.
        corpus: Training or held-out text. It adds coherence and the posterior predictive checks.
        seed: Fixes every random choice.

    Returns:
        A `Diagnosis`, with a verdict in words and a table of the topics.

    Example:
        >>> tz.diagnose(fit, train).topics
    """
    check_fit(fit)
    check_seed(seed)
    is_sampled, draws = isinstance(fit.method, Gibbs | NUTS), fit.idata["posterior"].sizes["draw"]
    traces, (matches, stability) = _trace_table(fit, is_sampled), match_topics(fit)
    if fit.warm_started:  # chains that start together would agree whatever the truth
        stability[:] = np.nan
    stationary = chains_agree = checks = None
    if is_sampled:
        stationary = bool(traces.loc["log_joint", "drift"] <= DRIFT_LIMIT)
    recurs = recurrence(fit, stability)
    if stability.notna().any() and not (is_sampled and draws < FEWEST_DRAWS):
        all_recur = recurs.isin(["yes", *_SLIGHT]).all()
        chains_agree = bool(all_recur and not (traces["r_hat"] > R_HAT_LIMIT).any())
    columns = [fit.topic_labels, fit.topic_shares, stability, recurs]
    if corpus is not None:
        check_corpus(corpus)
        columns.append(usual_coherence(fit, corpus))
        checks = predictive_checks(fit, corpus, seed)
    topics = pd.concat(columns, axis=1)
    paragraphs = [
        _on_drift(fit, stationary, draws, traces),
        _on_agreement(fit, chains_agree, topics[~recurs.isin(_SLIGHT)], traces),
    ]
    if divergences := sum(int(np.sum(chain.traces.get("diverging", 0))) for chain in fit.chains):
        paragraphs[0] += f" {divergences:,} NUTS draws diverged: raise target_accept."
    counts = count_table(fit) if set(COUNTS) <= set(traces.index) else None
    if counts is not None:
        paragraphs.append(on_counts(counts, _has_settled(fit, traces.loc[list(COUNTS)], draws)))
    paragraphs += filter(None, [*_on_false_topics(topics), lost_seeds(fit)])
    if (shards := getattr(fit.method, "shards", 1)) > 1:
        paragraphs.append(f"Each chain ran in {shards} shards, so the sampler was approximate.")
    if checks is not None:
        paragraphs.append(_on_checks(checks))
    verdict = "\n".join(paragraphs)
    tables = traces, topics, matches, diversity(fit), checks
    return Diagnosis(stationary, chains_agree, *tables, verdict, counts)


def scalar_traces(fit: Fit) -> dict[str, np.ndarray]:
    """Each label-free trace, of shape (chains, draws). The sorted sizes give their two ends."""
    traces = {name: variable.to_numpy() for name, variable in fit.idata["posterior"].items()}
    traces.pop("z", None)
    sizes = traces.pop("topic_sizes")
    traces["largest_topic"] = sizes[..., 0]
    return traces if COUNTS[0] in traces else traces | {"smallest_topic": sizes[..., -1]}


def _has_settled(fit: Fit, traces: pd.DataFrame, draws: int) -> pd.Series:
    """Chains that stand still on one value have no R-hat, and agree."""
    can_tell = draws >= FEWEST_DRAWS and len(fit.chains) > 1 and not fit.warm_started
    return ~(traces["r_hat"] > R_HAT_LIMIT) & (traces["drift"] <= _SLOW_DRIFT) & can_tell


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


def _on_drift(fit: Fit, stationary: bool | None, draws: int, traces: pd.DataFrame) -> str:
    if stationary is None:
        return f"{type(fit.method).__name__} is an optimiser, so R-hat and drift do not apply."
    stopped = "" if fit.finished else "The run was stopped early: finish it with tz.resume. "
    if draws < FEWEST_DRAWS:
        return (
            f"{stopped}Drift and R-hat cannot be computed from under {FEWEST_DRAWS} draws, so the "
            "run does not count as stationary: run longer."
        )
    if stationary:
        slow = ", ".join(traces.index[traces["drift"] > _SLOW_DRIFT])
        caveat = f" These traces still wander slowly, so do not quote them closely: {slow}."
        return f"{stopped}Every chain's log joint has stopped drifting.{caveat * bool(slow)}"
    cure = "raise warmup and draws"
    if isinstance(fit.method, Gibbs) and draws >= _ENOUGH_DRAWS:
        cure = "raise warmup and thin, or set until_stationary"
    if isinstance(fit.method, Gibbs) and fit.method.until_stationary:
        cure = "resume with a larger max_sweeps"
    return f"{stopped}At least one chain is still drifting, or wanders too slowly to tell: {cure}."


def _on_agreement(fit: Fit, agree: bool | None, topics: pd.DataFrame, traces: pd.DataFrame) -> str:
    if len(fit.chains) == 1:
        return "One chain cannot show whether the topics would recur: run several."
    if fit.warm_started:
        return (
            "The chains started from the same topics, so they cannot show whether those would "
            "recur: to test that, fit without init."
        )
    if agree is None:
        return "Nor can so few draws show whether the chains agree."
    if agree:
        return "The chains found the same topics."
    stable, partial, unstable = (
        topics.index[topics["recurs"] == answer].tolist() for answer in ("yes", "in part", "no")
    )
    if len(stable) == len(topics):
        return (
            "The chains found like topics, so trust their words. They differ on "
            f"{traces['r_hat'].idxmax()} (R-hat {traces['r_hat'].max():.2f}): run longer before "
            "quoting intervals."
        )
    found = f"{len(stable)} of {len(topics)} recur across chains."
    opening = "The chains found different topics, as is usual on real text"
    sentences = [f"{opening if partial or unstable else 'Not every topic stands apart'}: {found}"]
    for advice, numbers in (
        ("Trust {}.", stable),
        ("Other chains split or merge {}: quote the theme, but not the share.", partial),
        ("Do not build on {}, which other chains did not find.", unstable),
    ):
        if numbers:
            sentences.append(advice.format(_named(numbers)))
    if 2 * len(stable) < len(topics) and not fit._family.learns_topics:
        sentences.append("For steadier topics, try fewer of them, or give seed words.")
    return " ".join(sentences)


def _on_false_topics(topics: pd.DataFrame) -> list[str]:
    advice = {
        "unused": "Almost no token is in {}: ignore the words there, and try fewer topics.",
        "blurred": "Do not build on {}: the words are much those of another topic, or of the whole "
        "corpus. The text may not support this many topics.",
    }
    found = {kind: topics.index[topics["recurs"] == kind].tolist() for kind in advice}
    said = [advice[kind].format(_named(numbers)) for kind, numbers in found.items() if numbers]
    if len(minor := topics["share"][topics["recurs"] == "minor"]):
        said.append(
            f"The tables have {counted(len(minor), 'minor topic')}, with {minor.sum():.1%} of the "
            "tokens in all. Those come and go, so they are not matched across chains."
        )
    return said


def _named(topics: list[int]) -> str:
    return f"topic{'s' * (len(topics) > 1)} {listing(topics, _NAMED_TOPICS)}"


def _on_checks(checks: pd.DataFrame) -> str:
    faults = {
        "run_length": "Real text stays on a topic {more} than simulated text: {0:.2f} sentences in "
        "a row, against {1:.2f}.",
        "burstiness": "Real documents repeat their own words {more} than simulated ones: {0:.0%} "
        "of tokens, against {1:.0%}.",
    }
    sentences = [
        faults[name].format(observed, simulated, more="more" if observed > simulated else "less")
        for name, observed, simulated, *_ in checks[~checks["reproduced"]].itertuples()
    ]
    if not sentences:
        runs = "topic runs and " * ("run_length" in checks.index)
        return f"Simulated text matches the real text's {runs}word repetition."
    return " ".join(
        [*sentences, "That is a limit of the model, which more sampling will not mend."]
    )
