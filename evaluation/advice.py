"""A diagnosis in words. It advises only what has been seen to help."""

import pandas as pd

from ..common.checks import listing
from ..common.display import counted
from ..inference.drift import FEWEST_DRAWS, FEWEST_SWEEPS, is_long_enough
from ..inference.methods import Gibbs
from ..inference.results.consensus import pooling_note, why_unpooled
from ..inference.results.fit import Fit
from .stability import ENOUGH_CHAINS

R_HAT_LIMIT = 1.05
SLOW_DRIFT = 1.25  # looser than the log joint's limit, since there are many traces
SLIGHT = ("unused", "minor")
_NAMED_TOPICS = 20


def on_recurrence(fit: Fit, topics: pd.DataFrame) -> list[str]:
    """What can be used, and then what becomes of the rest."""
    if len(fit.chains) == 1:
        return ["One chain cannot show whether the topics would recur: run several."]
    if fit.warm_started:
        return [
            "The chains started from the same topics, so they cannot show whether those would "
            f"recur: to test that, fit without init. {pooling_note(fit)}"
        ]
    used = topics[~topics["recurs"].isin(SLIGHT)]
    stable, partial, unstable = (used[used["recurs"] == mark] for mark in ("yes", "in part", "no"))
    promise = "the words and the shares of the documents should come back in a replication."
    if len(stable) == len(used):
        return [
            f"Every topic{' in use' * (len(used) < len(topics))} recurs: {promise} "
            f"{pooling_note(fit)}"
        ]
    opening = f"None of the {counted(len(used), 'topic')} recurs."
    if len(stable):
        opening = f"Use {_named(stable.index.tolist())} ({len(stable)} of {len(used)}): {promise}"
    rest = [
        f"Quote the theme, but not the share, of {_with_fates(partial)}." * bool(len(partial)),
        f"Do not build on {_with_fates(unstable)}." * bool(len(unstable)),
        _cure(fit, len(stable) / len(used)),
    ]
    return [f"{opening} {pooling_note(fit)}", " ".join(filter(None, rest))]


def _with_fates(topics: pd.DataFrame) -> str:
    if len(topics) > _NAMED_TOPICS:
        return f"{_named(topics.index.tolist())}, whose fates are in the table of topics"
    told = [f"{number} (it {fate})" for number, fate in topics["fate"].items()]
    return f"topic{'s' * (len(told) > 1)} {', '.join(told)}"


def _cure(fit: Fit, share: float) -> str:
    if isinstance(fit.method, Gibbs) and not why_unpooled(fit) and len(fit.chains) < ENOUGH_CHAINS:
        return f"Pooling {ENOUGH_CHAINS} chains gives steadier topics."
    if share < 0.5 and not fit._family.learns_topics:
        return "With fewer topics, a larger share of them usually recurs: tz.select counts them."
    return ""


def on_false_topics(topics: pd.DataFrame) -> list[str]:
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
            "tokens in all. Those come and go, so they are not judged."
        )
    return said


def on_drift(fit: Fit, stationary: bool | None, draws: int, traces: pd.DataFrame) -> str:
    if stationary is None:
        return f"{type(fit.method).__name__} is an optimiser, so R-hat and drift do not apply."
    stopped = "" if fit.finished else "The run was stopped early: finish it with tz.resume. "
    if draws < FEWEST_DRAWS:
        return (
            f"{stopped}Drift and R-hat cannot be computed from under {FEWEST_DRAWS} draws, so the "
            "run does not count as stationary: run longer."
        )
    if not is_long_enough(draws, getattr(fit.method, "thin", 1)):
        return (
            f"{stopped}The draws span under {FEWEST_SWEEPS} sweeps, which is too short to count as "
            "stationary, and makes intervals rough: run longer."
        )
    is_unsure = (traces["drift"] > SLOW_DRIFT) | (traces["r_hat"] > R_HAT_LIMIT)
    unsure = ", ".join(traces.index[is_unsure])
    caveat = f" Do not quote these closely, since they wander or differ between chains: {unsure}."
    if stationary:
        return f"{stopped}Every chain's log joint has stopped drifting.{caveat * bool(unsure)}"
    drifts = f"{stopped}At least one chain is still drifting, or wanders too slowly to tell"
    if not isinstance(fit.method, Gibbs) or fit.method.sweeps < fit._family.usual_method.sweeps:
        return f"{drifts}: raise warmup and draws."
    usual = "That is usual on real text, and says little about the topics."
    return f"{drifts}. {usual}{caveat * bool(unsure)}"


def _named(topics: list[int]) -> str:
    return f"topic{'s' * (len(topics) > 1)} {listing(topics, _NAMED_TOPICS)}"


def on_checks(checks: pd.DataFrame) -> str:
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
