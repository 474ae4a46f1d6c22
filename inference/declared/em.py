"""MAP expectation-maximisation for HTMM, on the shared forward pass.

The mode is taken in softmax coordinates, where it is counts plus prior and is never on the edge of
the simplex. That is the published update with `alpha + 1` and `beta + 1`.
"""

import jax
import numpy as np
from scipy.special import digamma, gammaln

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.declaring import declaring
from ...models.distribution import TopicChain
from ...models.documents import Documents
from ...models.htmm import HTMM
from ...models.parts import TOPIC_WORD, prior_sites
from ...models.prior_draws import jax_key
from ...models.priors import SMALLEST_PRIOR, Priors
from ...models.transitions import KeepOrRedraw
from ..compiled.draws import Purpose, stream
from ..gibbs.start import rough_topic_counts
from ..means.estimate import ChainEstimate
from ..methods import EM
from ..warm_start import WarmStart, starting_priors
from ..workers import Tick, progress_bar
from .summary import Sites, summarise, training_data

# Topic paths drawn at the mode, to count which topic follows which.
_PATHS = 8
_START_SMOOTHING = 0.1
# While the priors move, the objective can turn round, and one quiet step there means nothing.
_QUIET_STEPS = 5


def run_em(
    model: HTMM, corpus: Corpus, method: EM, seed: int, progress: bool, init: WarmStart | None
) -> list[ChainEstimate]:
    estimates = []
    total = method.chains * method.steps
    with declaring(), progress_bar(total, "HTMM EM", "steps", progress) as bar:
        data = training_data(model, corpus)
        for chain in range(method.chains):
            counts = rough_topic_counts(model, corpus, stream(seed, Purpose.START, chain), init)
            priors = starting_priors(model, init)
            sites, objective = _climb(model, method, data, counts, priors, bar.update)
            key = jax_key(seed, Purpose.DECLARED, chain)
            estimate = summarise(model, corpus, data, [(sites, {})] * _PATHS, key)
            # A point estimate is one draw.
            traces = {name: trace.mean(0, keepdims=True) for name, trace in estimate.traces.items()}
            estimates.append(estimate.changed(traces=traces, objective=objective))
    return estimates


def _climb(
    model: HTMM, method: EM, data: Documents, word_counts: np.ndarray, priors: Priors, tick: Tick
) -> tuple[Sites, np.ndarray]:
    seeds = np.zeros(word_counts.shape)
    seeds[data.seeds.topics, data.seeds.words] = data.seeds.counts
    theta = np.full((data.num_documents, model.num_topics), 1 / model.num_topics)
    sites = priors | {TOPIC_WORD: _normalised(word_counts + _START_SMOOTHING), "theta": theta}
    layout = data.layouts[model.unit]
    first_steps = int((layout.is_first & layout.is_real).sum())
    later_steps = int(layout.is_real.sum()) - first_steps
    objective = [-np.inf]
    for _ in range(method.steps):
        log_likelihood, word_counts, draws = jax.device_get(_expected_counts(sites, data))
        log_prior = _log_prior(sites[TOPIC_WORD], sites["beta"] + seeds) + _log_prior(
            sites["theta"], sites["alpha"]
        )
        objective.append(log_likelihood + log_prior)
        if model.epsilon is None and later_steps:
            share = (draws.sum() - first_steps) / later_steps
            priors["epsilon"] = np.clip(share, SMALLEST_PRIOR, 1)
        if model.alpha is None:
            priors["alpha"] = raise_evidence(model, "alpha", priors["alpha"], draws)
        if model.beta is None:
            priors["beta"] = raise_evidence(model, "beta", priors["beta"], word_counts, seeds)
        sites = priors | {
            TOPIC_WORD: _normalised(word_counts + priors["beta"] + seeds),
            "theta": _normalised(draws + priors["alpha"]),
        }
        tick()
        if np.abs(np.diff(objective[-1 - _QUIET_STEPS :])).max() < method.tolerance * len(
            data.words
        ):
            break
    return sites | prior_sites(priors), np.array(objective[1:])


def _log_prior(simplexes: np.ndarray, concentration: np.ndarray) -> float:
    """The rows' Dirichlet log density, in softmax coordinates."""
    each = np.broadcast_to(concentration, simplexes.shape)
    return (each * np.log(simplexes) - gammaln(each)).sum() + gammaln(each.sum(1)).sum()


@jax.jit
def _expected_counts(sites: Sites, data: Documents) -> tuple[jax.Array, jax.Array, jax.Array]:
    """A probability times the log-likelihood's gradient in it is the expected count of its uses."""

    def log_likelihood(topic_word: jax.Array, theta: jax.Array) -> jax.Array:
        transition = KeepOrRedraw.shared(theta, sites["epsilon"])
        return TopicChain(transition, topic_word, data.layouts[HTMM.unit]).log_prob(data.words)

    topic_word, theta = sites[TOPIC_WORD], sites["theta"]
    value, slopes = jax.value_and_grad(log_likelihood, (0, 1))(topic_word, theta)
    return value, topic_word * slopes[0], theta * slopes[1]


def raise_evidence(
    model: Model, name: str, value: np.ndarray, counts: np.ndarray, seeds: np.ndarray | float = 0.0
) -> np.ndarray:
    """A fixed-point step toward the mode of log(value), with the rows' simplexes summed out.

    The joint mode of a concentration and its simplexes would be degenerate.
    """
    shape, rate = model._prior(name).shape_and_rate
    each = np.broadcast_to(value, counts.shape[1])
    prior = each + seeds
    uses = each * (digamma(counts + prior) - digamma(prior)).sum(0)
    exposure = (digamma(counts.sum(1) + prior.sum(-1)) - digamma(prior.sum(-1))).sum()
    if value.ndim == 0:
        return np.asarray((shape + uses.sum()) / (rate + exposure * len(each)))
    return (1 + uses) / (rate + exposure + (len(each) - shape) / each.sum())


def _normalised(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(1, keepdims=True)
