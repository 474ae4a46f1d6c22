"""The NumPyro statements that declarations share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpyro
from jax import Array
from numpyro.distributions import (
    Beta,
    Dirichlet,
    ExpandedDistribution,
    Gamma,
    Independent,
    Normal,
    Uniform,
)

from ..common.errors import InputError
from .base import Model
from .distribution import TopicChain
from .documents import Documents
from .emissions import Blend, Source
from .gdlda import broken
from .nonparametric import GLOBAL_WEIGHTS
from .prevalence import SLOPES, log_scales
from .priors import BetaPrior, Priors, UniformPrior
from .repeats import Repeats
from .sourced import BACKGROUND
from .transitions import Markov, Transition

# The names by which generic code finds its way in any declaration.
DOCUMENTS, TOPIC_WORD, WORDS = "documents", "topic_word", "words"
LEAST_CONCENTRATION = 1e-30  # for a probability that has underflowed
# Keys of a site's `infer`: the words' `Pieces`, a Dirichlet's one concentration, and two marks.
PIECES, SYMMETRIC, SEEDED, _IS_RESPONSE = "pieces", "symmetric", "is_seeded", "is_response"


class Pieces(NamedTuple):
    """What `words` was given, before any of it was mixed."""

    transition: Transition
    topic_word: Array
    own: Array | float
    sources: tuple[Source, ...]
    background: Source | None  # with a weight for each topic
    repeats: Repeats | None


def prior(model: Model, name: str) -> Array:
    """The model's fixed value for a prior, or else a draw from its hyperprior.

    Args:
        model: The model itself, as `self`.
        name: One of the model's `prior_names`.

    Returns:
        An array of the prior's shape.

    Example:
        >>> def declare(self, data):
        ...     alpha = tz.parts.prior(self, "alpha")
    """
    if name not in model.prior_names:
        raise InputError(f"{type(model).__name__} needs a field {name!r}, listed in prior_names.")
    if name not in model.learned_priors:
        return numpyro.deterministic(name, jnp.asarray(model.fixed_priors[name]))
    if isinstance((spec := model._prior(name)).hyperprior, BetaPrior):
        rates = Beta(*spec.hyperprior).expand(model._prior_shape(name))
        return numpyro.sample(name, rates.to_event())
    if isinstance(spec.hyperprior, UniformPrior):
        return numpyro.sample(name, Uniform(0.0, spec.hyperprior.most))
    hyperprior, shape = Gamma(*spec.hyperprior), model._prior_shape(name)
    if not shape:
        return numpyro.sample(name, hyperprior)
    counts = jnp.ones(shape) if (own := spec.proportions(model)) is None else jnp.asarray(own)
    proportions = numpyro.sample(f"{name}_proportions", Dirichlet(counts).to_event())
    if spec.is_proportional:
        return numpyro.deterministic(name, model.num_topics * proportions)
    total = numpyro.sample(f"{name}_total", hyperprior.expand(shape[:-1]).to_event())
    return numpyro.deterministic(name, total[..., None] * proportions)


def prior_sites(priors: Priors) -> dict[str, Any]:
    """The values of the sites in `prior` that would give these learned priors."""
    sites = dict(priors)
    for name, value in priors.items():
        if value.ndim:
            sites[f"{name}_total"] = value.sum(-1)
            sites[f"{name}_proportions"] = value / value.sum(-1, keepdims=True)
    return sites


def prior_pieces(model: Model) -> set[str]:
    """The sites that `prior` may build its values from."""
    return {f"{name}_{piece}" for name in model.prior_names for piece in ("total", "proportions")}


def parameters_in(model: Model, trace: dict[str, Any]) -> dict[str, Any]:
    """The values of the priors, and of the other shared latent sites but the topics."""
    shared = {name for name, site in trace.items() if is_latent(site) and not is_local(site)}
    kept = (shared - prior_pieces(model) - {TOPIC_WORD}) | set(model.prior_names)
    return {name: trace[name]["value"] for name in kept}


def shared_sites(model: Model, topic_word: Any, parameters: Priors) -> dict[str, Any]:
    """A value for each site that documents share, from a chain's topics and parameters."""
    priors = {name: parameters[name] for name in model.prior_names}
    return parameters | prior_sites(priors) | {TOPIC_WORD: topic_word}


def topics(model: Model, data: Documents) -> Array:
    """Each topic's distribution over words, under the prior `beta` and any seed words.

    Args:
        model: The model itself, as `self`.
        data: The corpus, as `declare` is given it.

    Returns:
        An array of topics by words.

    Example:
        >>> def declare(self, data):
        ...     topic_word = tz.parts.topics(self, data)
    """
    concentration = jnp.full((model._declared_topics, data.num_words), beta := prior(model, "beta"))
    if model.seed_words:
        concentration = concentration.at[data.seeds.topics, data.seeds.words].add(data.seeds.counts)
    infer = {SEEDED: True} if model.seed_words else {SYMMETRIC: beta}
    return numpyro.sample(TOPIC_WORD, Dirichlet(concentration).to_event(1), infer=infer)


def other_words(name: str, model: Model, data: Documents, rows: int) -> Array:
    """Distributions over words that are not topics, under the prior `omega`."""
    concentration = jnp.full((rows, data.num_words), prior(model, "omega"))
    return numpyro.sample(name, Dirichlet(concentration).to_event(1))


def mixtures(model: Model, data: Documents) -> Array:
    """Each document's distribution over topics, under the prior `alpha`."""
    (alpha,) = scaled(model, data, prior(model, "alpha"))
    with documents(data):
        return numpyro.sample("theta", Dirichlet(alpha))


def scaled(model: Model, data: Documents, *concentrations: Array) -> tuple[Array, ...]:
    """Each document's own, if the model has covariates. Their last axis is that of the topics."""
    if model._formula is None:
        return concentrations
    scales = jnp.exp(shifts(model, data))
    return tuple(each * jnp.expand_dims(scales, range(1, each.ndim)) for each in concentrations)


def shifts(model: Model, data: Documents) -> Array:
    """(documents, topics) what the covariates of `prevalence` add to each topic's log weight."""
    if (inputs := data.inputs) is None:  # blank documents have none
        return jnp.zeros((data.num_documents, model.num_topics))
    if data.columns.designs:
        inputs = covariates(data, str(model._formula), standardised=True)[:, 1:]
    prior = Normal(0.0, 1.0).expand((inputs.shape[1], model.num_topics)).to_event()
    return log_scales(inputs, numpyro.sample(SLOPES, prior))


def covariates(data: Documents, formula: str, *, standardised: bool = False) -> Array:
    """Each document's covariates, from the corpus's metadata. A new document must bring them too.

    Args:
        data: The corpus, as `declare` is given it.
        formula: A column's name, or a formula such as `"party + bs(year, df=6)"`.
        standardised: Centre and scale each column but the intercept, by the training documents.

    Returns:
        An array of documents by columns. The first is the intercept, and a group has a column of
        zeros and ones for each level but its first.

    Example:
        >>> def declare(self, data):
        ...     x = tz.parts.covariates(data, "treatment")
    """
    design, columns = data.columns.of_formula(formula, data.inputs)
    if standardised:
        columns = (columns - jnp.array(design.centres)) / jnp.array(design.scales)
    return jnp.column_stack([jnp.ones(data.num_documents), columns])


def response(data: Documents, column: str, distribution: Any) -> None:
    """Observe a column of the metadata, inside `documents`. New documents need not have it.

    It shapes the topics in training. Held-out scores and `transform` never read it.

    Args:
        data: The corpus, as `declare` is given it.
        column: Its name. Numbers come as they are, and levels as 0, 1, 2 in sorted order.
        distribution: A NumPyro distribution of one value for each document.

    Example:
        >>> import numpyro.distributions as dist
        >>> def declare(self, data):
        ...     with tz.parts.documents(data):
        ...         tz.parts.response(data, "rating", dist.Normal(0, 1))
    """
    values = None
    if data.words is not None:
        if not data.has_responses:
            return
        values = data.columns.of_response(column, data.inputs)
        values = values.astype(int) if distribution.support.is_discrete else values
    numpyro.sample(column, distribution, obs=values, infer={_IS_RESPONSE: True})


def process_mixtures(model: Model, data: Documents) -> Array:
    """The same under a hierarchical Dirichlet process. The last topic takes all that is left."""
    alpha, gamma = prior(model, "alpha"), prior(model, "gamma")
    shares = Dirichlet(jnp.array([1.0, gamma])).expand([model._declared_topics - 1])
    weights = broken(numpyro.sample("sticks", shares.to_event()))
    concentration = alpha * numpyro.deterministic(GLOBAL_WEIGHTS, weights)
    with documents(data):
        return numpyro.sample("theta", Dirichlet(jnp.maximum(concentration, LEAST_CONCENTRATION)))


def documents(data: Documents) -> Any:
    """The plate of the sites that each document has for itself.

    Args:
        data: The corpus, as `declare` is given it.

    Returns:
        A NumPyro plate, for a `with` statement.

    Example:
        >>> import numpyro, numpyro.distributions as dist
        >>> def declare(self, data):
        ...     with tz.parts.documents(data):
        ...         rate = numpyro.sample("rate", dist.Beta(1, 1))
    """
    return numpyro.plate(DOCUMENTS, data.num_documents)


def words(
    model: Model,
    data: Documents,
    transition: Transition,
    topic_word: Array,
    *,
    own: Array | float = 1.0,
    sources: Sequence[Source] = (),
) -> Array:
    """Observe the words, or simulate them. It adds any background and repeats that the model has.

    Args:
        model: The model itself, as `self`.
        data: The corpus, as `declare` is given it.
        transition: How each step's topic follows from the last: `Independent`, `KeepOrRedraw` or
            `Markov`.
        topic_word: Topics by words, as `topics` gives them.
        own: The probability that a word comes from its step's topic: a number, or (documents,).
        sources: Where the other words come from. Their weights and `own` must sum to 1.

    Returns:
        The corpus's words, or in a simulation those that were drawn.

    Example:
        >>> import numpyro, numpyro.distributions as dist
        >>> class Plain(tz.LDA):
        ...     def declare(self, data):
        ...         topic_word = tz.parts.topics(self, data)
        ...         alpha = tz.parts.prior(self, "alpha")
        ...         with tz.parts.documents(data):
        ...             theta = numpyro.sample("theta", dist.Dirichlet(alpha))
        ...         tz.parts.words(self, data, tz.parts.Independent(theta), topic_word)
        >>> tz.simulate(Plain(3), 20)
    """
    if not hasattr(transition, "theta") or not hasattr(transition, "step"):
        raise InputError("parts.words takes a transition, such as parts.Independent(theta).")
    if type(transition) is Markov and transition.pi.ndim == 2:  # all documents share it
        shape = data.num_documents, *transition.pi.shape
        transition = Markov(transition.theta, jnp.broadcast_to(transition.pi, shape))
    if not sources and not (isinstance(own, float) and own == 1):
        raise InputError("With own below 1, give the sources of the other words.")
    blend = Blend(jnp.asarray(own), tuple(sources)).shaped(data.num_documents) if sources else None
    mixed, background, repeats = topic_word, None, None
    if BACKGROUND in model._switched_on:
        rates, common = background = _background(model, data)
        mixed = (1 - rates[:, None]) * topic_word + rates[:, None] * common
    if "repeats" in model._switched_on:
        repeats = Repeats(prior(model, "repeat_rate"), prior(model, "repeat_delay"))
    chain = TopicChain(transition, mixed, data.layouts[model.unit], blend, repeats)
    pieces = Pieces(transition, topic_word, own, tuple(sources), background, repeats)
    return numpyro.sample(WORDS, chain, obs=data.words, infer={PIECES: pieces})


def _background(model: Model, data: Documents) -> Source:
    concentration = jnp.full(data.num_words, prior(model, "background_beta"))
    if len(data.seeds.background):
        concentration += data.seeds.background
    common = numpyro.sample(BACKGROUND, Dirichlet(concentration))
    return Source(prior(model, "background_rate"), common)


def is_latent(site: dict[str, Any]) -> bool:
    return site["type"] == "sample" and not site["is_observed"] and not is_response(site)


def is_response(site: dict[str, Any]) -> bool:
    return site["type"] == "sample" and _IS_RESPONSE in site["infer"]


def is_simplex(site: dict[str, Any]) -> bool:
    return is_latent(site) and isinstance(base_distribution(site["fn"]), Dirichlet)


def is_local(site: dict[str, Any]) -> bool:
    return any(frame.name == DOCUMENTS for frame in site.get("cond_indep_stack", ()))


def base_distribution(distribution: Any) -> Any:
    """A site's distribution, without the wrappers that only shape it."""
    while isinstance(distribution, Independent | ExpandedDistribution):
        distribution = distribution.base_dist
    return distribution
