"""How a declaration's sites reach its words: what reads what, and so what can be summed out."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpyro

from ....corpus.tokens import Tokens
from ....models.base import Model
from ....models.convention import check_declaration
from ....models.declaring import declaring, double_precision
from ....models.documents import Documents
from ....models.emissions import Blend
from ....models.parts import (
    PIECES,
    SYMMETRIC,
    TOPIC_WORD,
    WORDS,
    is_latent,
    is_local,
    is_response,
    is_simplex,
)
from ....models.prior_draws import blank_documents
from ....models.seeds import Seeds
from ....models.transitions import Independent, KeepOrRedraw, Markov, matrices
from .terms import COLLAPSIBLE, Terms, urn
from .tracing import Trace, Values, any_value, concentration_of, trace_at

_PROBED_DOCUMENTS = 3


class Factor(NamedTuple):
    """One of the joint density, given the topics and routes."""

    kind: str  # "prior" or "response", of the site of this name, or else "term"
    name: str


class Wiring(NamedTuple):
    model: Model
    behaviour: str  # so that an edited story is compiled anew
    collapsed: tuple[tuple[str, str], ...]  # a term, and the site that is summed out of it
    sites: tuple[str, ...]  # the other latent ones
    local: frozenset[str]  # those of them that each document has for itself
    simplexes: frozenset[str]  # those that are Dirichlet or Beta
    reads: tuple[tuple[Factor, frozenset[str]], ...]
    # The deterministic sites that read only shared ones which are not summed out.
    derived: tuple[str, ...]
    has_plain_topics: bool  # whether the topics' term is the site `topic_word` itself

    @property
    def collapsed_sites(self) -> tuple[str, ...]:
        return tuple(site for _, site in self.collapsed)

    @property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(factor for factor, _ in self.reads)

    @property
    def terms(self) -> tuple[str, ...]:
        return term_names(self.factors)

    def readers(self, *sites: str) -> tuple[Factor, ...]:
        return tuple(factor for factor, read in self.reads if not read.isdisjoint(sites))


def term_names(factors: tuple[Factor, ...]) -> tuple[str, ...]:
    return tuple(name for kind, name in factors if kind == "term")


def terms_in(trace: Trace, collapsed: tuple[tuple[str, str], ...] = ()) -> Terms:
    transition, topics, own, sources, background, repeats = trace[WORDS]["infer"][PIECES]
    terms, (count, size) = {"theta": transition.theta, "topics": topics}, transition.theta.shape
    if type(transition) is KeepOrRedraw and transition.epsilon.shape == (count, 1):
        terms["epsilon"] = transition.epsilon[:, 0]
    elif type(transition) is Markov and transition.pi.shape == (count, size, size):
        terms["pi"] = transition.pi
    elif type(transition) is not Independent:
        terms["pi"] = matrices(transition)
    if sources:
        terms["own"] = jnp.broadcast_to(own, (count,))
    if weights := [each.weights for each in sources if each.words is topics]:
        terms["topic_weights"] = sum(jnp.broadcast_to(each, (count, size)) for each in weights)
    if others := tuple(each for each in sources if each.words is not topics):
        ((terms["other_weights"], terms["other_words"]),) = Blend(own, others).shaped(count).sources
    if background is not None:
        terms["background_rate"], terms["background"] = background
    if repeats is not None:
        terms["repeat"] = jnp.stack(repeats)
    for name, site in collapsed:
        terms[urn(name)] = _concentration(trace[site], terms.pop(name).shape)
    return terms


def _concentration(site: dict[str, Any], shape: tuple[int, ...]) -> jax.Array:
    if SYMMETRIC in site["infer"]:
        return jnp.reshape(site["infer"][SYMMETRIC], (1, 1))
    found: Any = concentration_of(site["fn"])
    is_alike = is_local(site) and (found.ndim < len(shape) or len(found) == 1)
    return jnp.broadcast_to(found, (1, *shape[1:]) if is_alike else shape)


def wiring_of(model: Model, num_words: int, with_responses: bool) -> Wiring:
    """Also checks the declaration. New documents have no responses, so more may be summed out."""
    behaviour = check_declaration(model, num_words)
    with declaring(), numpyro.validation_enabled(False):
        return _wiring(model, behaviour, model._columns, num_words, with_responses)


@lru_cache(64)
def _wiring(model: Model, behaviour: str, _: Any, num_words: int, with_responses: bool) -> Wiring:
    data = blank_documents(model, _PROBED_DOCUMENTS, num_words, with_responses)
    seen: dict[str, Any] = {}  # what tracing shows, besides its arrays

    def latent_values() -> Values:
        trace = trace_at(model, {}, data)
        return {name: site["value"] for name, site in trace.items() if is_latent(site)}

    def outputs(values: Values, others: Values) -> dict[Factor, Any]:
        return _outputs(trace_at(model, values, data), values, others, seen)

    shapes = jax.eval_shape(latent_values)
    program, found = jax.make_jaxpr(outputs, return_shape=True)(shapes, shapes)
    reads = dict(zip(sorted(found), _dependencies(program.jaxpr, sorted(shapes)), strict=True))
    # A move holds other sites' coordinates still, so their values follow any bound that it moves.
    for name in reversed(seen["order"]):
        bounds = reads.pop(Factor("support", name), frozenset())
        reads = {key: read | bounds if name in read else read for key, read in reads.items()}
    derived = {key.name: reads.pop(key) for key in list(reads) if key.kind == "derived"}
    collapsed = tuple(
        (term, site)
        for term, site in seen["direct"]
        if [factor for factor in reads if site in reads[factor]] == [Factor("term", term)]
    )
    for term, site in collapsed:
        del reads[Factor("term", term)]
        reads[Factor("term", urn(term))] = reads.pop(Factor("prior", site))
    sites = tuple(name for name in seen["order"] if Factor("prior", name) in reads)
    for name in sites:
        reads[Factor("prior", name)] |= {name}
    local, simplexes = (frozenset(seen[each]) & set(sites) for each in ("local", "simplexes"))
    shared = tuple(name for name, read in derived.items() if read and read <= set(sites) - local)
    found = collapsed, sites, local, simplexes, tuple(reads.items()), shared
    return Wiring(model, behaviour, *found, seen["plain topics"])


def _outputs(trace: Trace, values: Values, others: Values, seen: dict[str, Any]) -> dict:
    """One array for each factor. A prior is read at another value, to show what else it reads."""
    terms = terms_in(trace)
    latent = {name: site for name, site in trace.items() if is_latent(site)}
    seen["order"], seen["local"] = list(latent), [n for n in latent if is_local(latent[n])]
    seen["simplexes"] = [n for n in latent if concentration_of(latent[n]["fn"]) is not None]
    seen["plain topics"] = terms["topics"] is trace[TOPIC_WORD]["value"]
    seen["direct"] = [
        (term, name)
        for term in COLLAPSIBLE
        for name, site in latent.items()
        if terms.get(term) is values[name] and is_simplex(site)
        if (name == TOPIC_WORD if term == "topics" else is_local(site))
    ]
    found = {Factor("term", name): value for name, value in terms.items()}
    for name, site in trace.items():
        if is_latent(site):
            found[Factor("prior", name)] = site["fn"].log_prob(others[name])
            if concentration_of(site["fn"]) is None:
                found[Factor("support", name)] = any_value(site)
        elif is_response(site):
            found[Factor("response", name)] = site["fn"].log_prob(site["value"])
        elif site["type"] == "deterministic":
            found[Factor("derived", name)] = site["value"]
    return found


def _dependencies(program: Any, names: list[str]) -> list[frozenset[str]]:
    """For each output, the first inputs that it may depend on. To list too many is safe."""
    reads = {id(each): frozenset([name]) for each, name in zip(program.invars, names, strict=False)}
    for step in program.eqns:
        read = frozenset[str]().union(*(reads.get(id(each), ()) for each in step.invars))
        reads |= dict.fromkeys(map(id, step.outvars), read)
    return [reads.get(id(each), frozenset()) for each in program.outvars]


def site_data(
    model: Model, tokens: Tokens, num_words: int, seeds: Seeds, with_responses: bool = True
) -> Documents:
    """All that a declaration may read of these documents, without their text."""
    blank = blank_documents(model, len(tokens.document_offsets) - 1, num_words)
    data = replace(blank, seeds=seeds, inputs=tokens.inputs).read_by(model, with_responses)
    with double_precision(True):
        return jax.device_put(data)
