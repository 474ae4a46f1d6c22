"""Checking that a user's declaration is one that generic code will treat rightly."""

from functools import lru_cache
from typing import Any

import jax
import numpy as np

from ..corpus.checks import InputError
from .base import Model
from .distribution import TopicChain
from .parts import DOCUMENTS, TOPIC_WORD, WORDS, is_latent, is_local
from .prior_draws import blank_documents, draw_sites
from .zoo import is_built_in

_RESERVED = {
    "z",
    "chain",
    "draw",
    "rank",
    "diverging",
    "log_joint",
    "log_likelihood",
    "topic_sizes",
    "self_transition_rate",
}


def check_declaration(model: Model, num_words: int) -> None:
    if is_built_in(model):
        return
    try:
        hash(model)
    except TypeError:
        raise InputError(
            f"{type(model).__name__} must be hashable: declare it with @dataclass(frozen=True), "
            "and give it tuples in place of lists and arrays."
        ) from None
    if problem := _problem(model, num_words):
        raise InputError(f"In {type(model).__name__}.declare, {problem}.")


@lru_cache(64)
def _problem(model: Model, num_words: int) -> str | None:
    """From draws for two numbers of documents, neither of which is the number of topics."""
    sizes = (model.num_topics + 1, model.num_topics + 2)
    with jax.enable_x64(True):
        trace, other = (draw_sites(model, blank_documents(n, num_words), 0) for n in sizes)
        if WORDS not in trace or not isinstance(trace[WORDS]["fn"], TopicChain):
            return "the words are never observed: end with parts.words(...)"
        if np.shape(trace.get(TOPIC_WORD, {}).get("value")) != (model.num_topics, num_words):
            return f"no site {TOPIC_WORD!r} is topics by words: use parts.topics(self, data)"
        if unused := [name for name in model.prior_names if name not in trace]:
            return f"prior_names lists {unused[0]!r}, but parts.prior is never asked for it"
        if is_local(trace[WORDS]) or is_local(trace[TOPIC_WORD]):
            return f"the topics and the words must stand outside the {DOCUMENTS} plate"
        for name, site in trace.items():
            if name != WORDS and (problem := _site_problem(site, other[name], sizes[0])):
                return f"the site {name!r} {problem}"
        return _chain_problem(trace[WORDS]["fn"], trace[TOPIC_WORD]["value"], sizes[0])


def _site_problem(site: dict[str, Any], other: dict[str, Any], num_documents: int) -> str | None:
    if site["type"] == "plate":
        return None
    if site["name"] in _RESERVED or not site["name"].isidentifier():
        return "needs another name: a Python identifier that no trace has"
    if site["type"] == "deterministic":
        return None
    if not is_latent(site):
        return "is a param, a factor or an observation, but only the words may be observed"
    if site["fn"].support.is_discrete:
        return "is discrete: sum it out, or let it be the topic or a Source"
    if is_local(site) and site["fn"].batch_shape != (num_documents,):
        return "has batch axes other than documents: mark them with .to_event()"
    if not is_local(site) and np.shape(site["value"]) != np.shape(other["value"]):
        return "grows with the documents: put it inside parts.documents(data)"
    return None


def _chain_problem(chain: TopicChain, topic_word: Any, num_documents: int) -> str | None:
    """Probabilities that do not sum to 1 would give a perplexity that means nothing."""
    transition, size = chain.transition, len(topic_word)
    arrays = jax.tree.leaves(transition)
    if transition.theta.shape != (num_documents, size) or {len(a) for a in arrays} != {
        num_documents
    }:
        return "the transition needs a row for each document, and a column for each topic"
    rows = [transition.step(np.tile(row, (num_documents, 1))) for row in np.eye(size)]
    distributions = {
        "the first topic": [transition.theta],
        "the next topic": rows,
        "each topic's words": [chain.topic_word, topic_word],
    }
    if chain.blend is not None:
        ((weights, words),) = chain.blend.sources
        distributions["each source's words"] = [words]
        distributions["own and the sources"] = [np.column_stack([chain.blend.own, weights])]
    for name, tables in distributions.items():
        for table in map(np.asarray, tables):
            if not (table >= 0).all() or not np.allclose(table.sum(-1), 1, atol=1e-6):
                return f"the probabilities of {name} must be non-negative and sum to 1"
    return None
