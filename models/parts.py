"""The NumPyro statements that declarations share."""

from typing import Any

import jax.numpy as jnp
import numpyro
from jax import Array
from numpyro.distributions import Beta, Dirichlet, ExpandedDistribution, Gamma, Independent

from .base import Model
from .distribution import TopicChain
from .documents import Documents
from .priors import CONCENTRATION_PRIORS, RATE_PRIORS, Priors, prior_shape
from .transitions import Transition

# The names by which generic code finds its way in any declaration.
DOCUMENTS, TOPIC_WORD, WORDS = "documents", "topic_word", "words"


def prior(model: Model, name: str) -> Array:
    """The model's fixed value for a prior, or else a draw from its hyperprior."""
    if name not in model.learned_priors:
        return numpyro.deterministic(name, jnp.asarray(model.fixed_priors[name]))
    if name in RATE_PRIORS:
        return numpyro.sample(name, Beta(*RATE_PRIORS[name]))
    hyperprior, shape = Gamma(*CONCENTRATION_PRIORS[name]), prior_shape(name, model.num_topics)
    if not shape:
        return numpyro.sample(name, hyperprior)
    proportions = numpyro.sample(f"{name}_proportions", Dirichlet(jnp.ones(shape)).to_event())
    if name in model.proportional_priors:
        return numpyro.deterministic(name, model.num_topics * proportions)
    total = numpyro.sample(f"{name}_total", hyperprior.expand(shape[:-1]).to_event())
    return numpyro.deterministic(name, total[..., None] * proportions)


def prior_sites(priors: Priors) -> dict[str, Any]:
    """The values of the sites in `prior` that would give these learned priors."""
    sites = {}
    for name, value in priors.items():
        if value.ndim:
            sites[f"{name}_total"] = value.sum(-1)
            sites[f"{name}_proportions"] = value / value.sum(-1, keepdims=True)
        else:
            sites[name] = value
    return sites


def topics(model: Model, data: Documents) -> Array:
    """Each topic's distribution over words."""
    concentration = jnp.full((model.num_topics, data.num_words), prior(model, "beta"))
    return numpyro.sample(TOPIC_WORD, Dirichlet(concentration).to_event(1))


def documents(data: Documents) -> Any:
    """The plate of the sites that each document has for itself."""
    return numpyro.plate(DOCUMENTS, data.num_documents)


def words(model: Model, data: Documents, transition: Transition, topic_word: Array) -> Array:
    """Observe the words, or simulate them."""
    chain = TopicChain(transition, topic_word, data.layouts[model.unit])
    return numpyro.sample(WORDS, chain, obs=data.words)


def is_local(site: dict[str, Any]) -> bool:
    return any(frame.name == DOCUMENTS for frame in site.get("cond_indep_stack", ()))


def base_distribution(distribution: Any) -> Any:
    """A site's distribution, without the wrappers that only shape it."""
    while isinstance(distribution, Independent | ExpandedDistribution):
        distribution = distribution.base_dist
    return distribution
