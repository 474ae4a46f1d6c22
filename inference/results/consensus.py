"""Which chains speak for a fit, and under which numbers."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..arrays import MEANS
from ..means.estimate import ChainEstimate
from ..means.matching import Signer, matched, matched_together, rounded
from ..means.pooling import Member, is_symmetric, pooled
from ..methods import NUTS, Gibbs

if TYPE_CHECKING:
    from .fit import Fit

# A chain is stuck if its log joint trails the best by more than noise, and then by this many nats a
# token, or by this many times as much as the median chain's does.
_STUCK_GAP, _STUCK_RATIO, _NOISE_DEVIATIONS = 0.03, 5, 4
_USUAL_BETA = 0.01  # for topics that have no such prior


class Consensus(NamedTuple):
    numbers: np.ndarray  # (chains, topics) each chain's own number for each of the fit's topics
    is_pooled: np.ndarray  # (chains,)


def with_consensus(fit: "Fit") -> "Fit":
    """The fit with its chains matched, if they can be pooled."""
    if len(fit.chains) == 1 or why_unpooled(fit):
        return replace(fit, consensus=None)
    is_pooled, first = ~_is_stuck(fit), fit.representative_chain
    numbers = matched_together(signer_of(fit), fit.chains, is_pooled, first, _named(fit))
    return replace(fit, consensus=Consensus(numbers, is_pooled))


def why_unpooled(fit: "Fit") -> str | None:
    if not isinstance(fit.method, Gibbs | NUTS):
        return f"{type(fit.method).__name__} seeks one optimum"
    if reason := fit._family.unpooled_because or (fit.sites and fit.sites.unpooled_because):
        return f"{fit._family.name} cannot pool its chains: {reason}"
    for name, value in () if fit.history else fit.model.fixed_priors.items():
        if not is_symmetric(value, _axes(fit)[name]):
            return f"the given {name} treats each topic differently"
    return None


def pooling_note(fit: "Fit") -> str:
    """A sentence on where the tables come from."""
    total = len(fit.chains)
    if fit.consensus is None:
        reason = why_unpooled(fit) or "this fit was saved before chains were pooled"
        alone = f"The topics are those of chain {fit.representative_chain}, the best of {total}"
        return "The topics are those of one chain." if total == 1 else f"{alone}, since {reason}."
    if (count := len(fit.pooled_chains)) == total:
        return f"The topics are pooled from {total} chains."
    return f"The topics are from {count} of {total} chains: the rest stuck in clearly worse modes."


def consensus_estimate(fit: "Fit") -> ChainEstimate:
    if fit.consensus is None or len(fit.pooled_chains) == 1:
        best = fit.chains[fit.representative_chain]
        return best.changed(**{name: getattr(best, name) for name in MEANS})
    members = []
    for number in sorted(fit.pooled_chains, key=lambda each: each != fit.representative_chain):
        chain = fit.chains[number]
        smoothing = chain.parameters["beta"] if "beta" in fit.model.prior_names else _USUAL_BETA
        sizes = fit._family.topic_draws(fit, chain) + len(fit.vocabulary) * smoothing
        sizes += fit.history.sizes() if fit.history else 0
        members.append(Member(chain, fit.consensus.numbers[number], sizes))
    return pooled(members, _axes(fit), fit.model.fixed_priors)


def chain_numbers(fit: "Fit") -> np.ndarray:
    """(chains, topics) as in a `Consensus`. Without one, each chain is matched to the best."""
    if fit.consensus is not None:
        return fit.consensus.numbers
    signer, named = signer_of(fit), _named(fit)
    own, reference = np.arange(fit._model_topics), rounded(signer.signatures(fit.estimate))
    return np.array(
        [
            own
            if number == fit.representative_chain
            else matched(reference, rounded(signer.signatures(chain)), named)
            for number, chain in enumerate(fit.chains)
        ]
    )


def signer_of(fit: "Fit") -> Signer:
    return Signer.of(fit._has_words, fit.word_counts)


def _is_stuck(fit: "Fit") -> np.ndarray:
    """Averaged in, a chain that has joined two themes would blur topics that the others found."""
    traces = [chain.traces["log_joint"] for chain in fit.chains]
    means, best = np.array([trace.mean() for trace in traces]), fit.representative_chain
    gaps = means[best] - means
    limit = min(_STUCK_GAP * fit.num_tokens, _STUCK_RATIO * np.median(gaps))
    return gaps > limit + _NOISE_DEVIATIONS * np.median([trace.std() for trace in traces])


def _named(fit: "Fit") -> int:
    """The first topics, whose earlier words or seed words tie them to their numbers."""
    return fit.model.num_topics if fit.history else len(fit.model._topic_names)


def _axes(fit: "Fit") -> dict[str, tuple[Any, ...]]:
    model, specs = fit.model, fit._family.parameter_arrays(fit.response)
    priors = {name: tuple(model._prior(name).axes(model)) for name in model.prior_names}
    return (
        dict(fit.sites.axes if fit.sites else ())
        | priors
        | {name: spec.axes for name, spec in specs.items()}
    )
