"""Whether to believe a fit: has each chain stopped drifting, and did the chains agree?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..inference.methods import NUTS, Gibbs
from ..inference.result import Fit, check_fit

FEWEST_DRAWS = 8  # ArviZ needs four in each half of a chain
_ENOUGH_DRAWS = 100  # with fewer, even independent draws often seem to drift
DRIFT_LIMIT, R_HAT_LIMIT = 1.1, 1.05
STABLE_OVERLAP = 0.7


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What the chains say about a fit.

    Attributes:
        stationary: Whether every chain's log joint has stopped drifting. None for an optimiser.
        chains_agree: Whether the chains found the same topics, and pass R-hat on every trace.
            None for a single chain, or too few draws.
        traces: For each label-free trace, its mean and ArviZ's `r_hat`, `ess_bulk` and `ess_tail`
            over all chains, and `drift`: the worst chain's R-hat between its own quarters.
        stability: For each topic, the probability mass that it shares with its match in another
            chain, on average: 1 means that every chain found just this topic.
        verdict: The same in words.
    """

    stationary: bool | None
    chains_agree: bool | None
    traces: pd.DataFrame
    stability: pd.Series
    verdict: str

    def __repr__(self) -> str:
        return f"{self.verdict}\n\n{self.traces.round(3)}"


def diagnose(fit: Fit) -> Diagnosis:
    """Check a fit's chains with ArviZ, on traces that do not depend on how topics are numbered."""
    check_fit(fit)
    is_sampled = isinstance(fit.method, Gibbs | NUTS)
    traces, stability = _trace_table(fit, is_sampled), _stability(fit)
    stationary = chains_agree = None
    if is_sampled:
        stationary = bool(traces.loc["log_joint", "drift"] <= DRIFT_LIMIT)
    if len(fit.chains) > 1 and not (
        is_sampled and fit.idata["posterior"].sizes["draw"] < FEWEST_DRAWS
    ):
        chains_agree = bool(
            (stability >= STABLE_OVERLAP).all() and not (traces["r_hat"] > R_HAT_LIMIT).any()
        )
    sentences = [_on_drift(fit, stationary), _on_agreement(chains_agree, stability, traces)]
    if divergences := sum(int(np.sum(chain.traces.get("diverging", 0))) for chain in fit.chains):
        sentences.append(f"{divergences:,} NUTS draws diverged: raise target_accept.")
    return Diagnosis(stationary, chains_agree, traces, stability, " ".join(sentences))


def scalar_traces(fit: Fit) -> dict[str, np.ndarray]:
    """Each label-free trace, of shape (chains, draws). The sorted sizes give their two ends."""
    traces = {name: variable.to_numpy() for name, variable in fit.idata["posterior"].items()}
    traces.pop("z", None)
    sizes = traces.pop("topic_sizes")
    return traces | {"largest_topic": sizes[..., 0], "smallest_topic": sizes[..., -1]}


def _trace_table(fit: Fit, is_sampled: bool) -> pd.DataFrame:
    rows = {
        name: {"mean": draws.mean()} | (_mixing(draws) if is_sampled else {})
        for name, draws in scalar_traces(fit).items()
    }
    columns = ["mean", "r_hat", "ess_bulk", "ess_tail", "drift"]
    return pd.DataFrame.from_dict(rows, "index").reindex(columns=columns).rename_axis("trace")


def _mixing(draws: np.ndarray) -> dict[str, float]:
    import arviz as az

    if draws.shape[1] < FEWEST_DRAWS:
        return {}
    if np.ptp(draws) == 0:
        return {"drift": 1.0}
    half = draws.shape[1] // 2
    # ArviZ splits each half again. A trace that stands still in one has no variance there.
    with np.errstate(divide="ignore", invalid="ignore"):
        drifts = [
            float(az.rhat(np.stack([chain[:half], chain[-half:]]), method="z_scale"))
            for chain in draws
            if np.ptp(chain) > 0
        ]
        return {
            "r_hat": float(az.rhat(draws)) if len(draws) > 1 else np.nan,
            "ess_bulk": float(az.ess(draws, method="bulk")),
            "ess_tail": float(az.ess(draws, method="tail", prob=(0.05, 0.95))),
            "drift": max(drifts, default=1.0),
        }


def _stability(fit: Fit) -> pd.Series:
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    reference, overlaps = fit.chains[fit.representative_chain], []
    for chain in fit.chains:
        if chain is not reference:
            distances = cdist(reference.topic_word, chain.topic_word, "cityblock")
            overlaps.append(1 - distances[linear_sum_assignment(distances)] / 2)
    mean = np.mean(overlaps, axis=0) if overlaps else np.nan
    return pd.Series(mean, fit.topic_shares.index, name="stability")


def _on_drift(fit: Fit, stationary: bool | None) -> str:
    if not isinstance(fit.method, Gibbs | NUTS):
        return f"{type(fit.method).__name__} is an optimiser, so R-hat and drift do not apply."
    if fit.method.draws < FEWEST_DRAWS:
        return f"Drift and R-hat cannot be computed from under {FEWEST_DRAWS} draws: run longer."
    if stationary:
        return "Every chain has stopped drifting."
    thins = isinstance(fit.method, Gibbs) and fit.method.draws >= _ENOUGH_DRAWS
    longer = "warmup and thin" if thins else "warmup and draws"
    return f"At least one chain is still drifting, or wanders too slowly to tell: raise {longer}."


def _on_agreement(chains_agree: bool | None, stability: pd.Series, traces: pd.DataFrame) -> str:
    if stability.isna().all():
        return "One chain cannot show whether the topics would recur: run several."
    if chains_agree is None:
        return "Nor can so few show whether the chains agree."
    if chains_agree:
        return "The chains found the same topics."
    stable = int((stability >= STABLE_OVERLAP).sum())
    if stable == len(stability):
        return (
            f"The chains found like topics, but differ on {traces['r_hat'].idxmax()} "
            f"(R-hat {traces['r_hat'].max():.2f}): run longer before quoting intervals."
        )
    return (
        f"The chains found different topics, as is usual on real text: {stable} of "
        f"{len(stability)} recur across chains. Treat the rest as one reading among several."
    )
