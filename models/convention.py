"""Checking that a user's declaration is one that generic code will treat rightly."""

import hashlib
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from numpyro import validation_enabled

from ..common.checks import listing
from ..common.errors import InputError
from .base import Model
from .columns import NO_COLUMNS, Columns, ColumnsWanted, with_columns
from .declaring import declaring
from .distribution import TopicChain
from .documents import Documents
from .parts import (
    DOCUMENTS,
    SEEDED,
    TOPIC_WORD,
    WORDS,
    base_distribution,
    is_latent,
    is_local,
    is_response,
)
from .prior_draws import blank_documents, draw_sites
from .zoo import check_can_vary, is_built_in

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


_behaviours: dict[tuple[Model, int, Columns], str] = {}


def check_declaration(model: Model, num_words: int) -> str:
    """Also gives a digest of what the declaration does, which any edit to its story changes."""
    if is_built_in(model):
        return ""
    _check_kind(model)
    # Two numbers of documents, neither of which is the number of topics.
    few, more = (blank_documents(model, model.num_topics + n, num_words, True) for n in (1, 2))
    with declaring():
        trace, longer = _drawn(model, few), _drawn(model, more)
        problem = _problem(model, few, trace, longer)
        reworded = draw_sites(model, replace(few, words=few.words + num_words - 1), 0)
        if not problem and (behaviour := _digest(trace)) != _digest(reworded):
            problem = "the story reads data.words, which would leak a test text into its own score"
        if problem:
            raise InputError(f"In {type(model).__name__}.declare, {problem}.")
        # JAX files compiled code under the model's fields, and would miss an edited global.
        if (
            _behaviours.setdefault(key := (model, num_words, model._columns), behaviour)
            != behaviour
        ):
            _behaviours[key] = behaviour
            jax.clear_caches()
    return behaviour


def _check_kind(model: Model) -> None:
    check_can_vary(model)
    try:
        hash(model)
    except TypeError:
        raise InputError(
            f"{type(model).__name__} must be hashable: declare it with @dataclass(frozen=True), "
            "and give it tuples in place of lists and arrays."
        ) from None


def reading(
    model: Model, metadata: Any, has_words: np.ndarray, num_words: int, with_responses: bool = True
) -> Model:
    """The model with the columns that its declaration turns out to ask for."""
    columns = NO_COLUMNS
    if model._formula is not None:
        columns = columns.plus(ColumnsWanted(model._formula), metadata, has_words)
    if is_built_in(model):
        return with_columns(model, columns)
    _check_kind(model)
    while True:
        model = with_columns(model, columns)
        blank = blank_documents(model, model.num_topics + 1, num_words)
        try:
            with declaring(), validation_enabled(False):
                trace = _drawn(model, replace(blank, has_responses=with_responses))
                _check_responses(columns, trace, metadata)
            if problem := _ignored(model, trace):
                raise InputError(f"In {type(model).__name__}.declare, {problem}.")
            return model
        except ColumnsWanted as wanted:
            columns = columns.plus(wanted, metadata, has_words)


def _ignored(model: Model, trace: dict[str, Any]) -> str | None:
    """What fitting would pass over. A fit that was saved with it can still be read."""
    for name, site in trace.items():
        if site["type"] == "sample" and site["scale"] is not None:
            return f"the site {name!r} is scaled, and so is no probability: change its distribution"
    if model.seed_words and SEEDED not in trace.get(TOPIC_WORD, {}).get("infer", ()):
        return "seed_words would have no effect, since the topics do not come from parts.topics"
    return None


def _check_responses(columns: Columns, trace: dict[str, Any], metadata: Any) -> None:
    for name, _, levels, *_ in columns.responses:
        values = columns.of_response(name, columns.inputs(metadata, with_responses=True))
        distribution = base_distribution(trace[name]["fn"])
        kind, is_possible = type(distribution).__name__, distribution.support(values[:, None])
        is_wrong = ~np.any(is_possible, -1)
        if levels and (is_wrong.any() or not distribution.support.is_discrete):
            raise InputError(
                f"Column {name!r} has the {len(levels)} levels {listing(levels)}, which this "
                f"{kind} cannot give. Use a Categorical over {len(levels)}, or a numeric column."
            )
        if is_wrong.any():
            raise InputError(
                f"This {kind} cannot give values such as {values[is_wrong][0]:g}, which column "
                f"{name!r} has for the ids {listing(metadata.index[is_wrong].tolist())}."
            )


def _drawn(model: Model, data: Documents) -> dict[str, Any]:
    try:
        return draw_sites(model, data, 0)
    except (TypeError, ValueError) as error:
        if "broadcast" not in str(error):
            raise
        raise InputError(
            f"In {type(model).__name__}.declare, shapes do not match for {data.num_documents} "
            f"documents ({error}). Inside parts.documents, mark a site's own axes as in "
            "Normal(jnp.zeros(K), 1).to_event(1). And a story must serve any number of "
            "documents, so it cannot hold an array with a row for each position in one corpus."
        ) from error


def _digest(trace: dict[str, Any]) -> str:
    drawn = [site["value"] for site in trace.values() if is_latent(site)]
    drawn += [s["fn"].log_prob(s["value"]) for s in trace.values() if is_response(s)]
    chain = trace[WORDS]["fn"]
    moved = chain.transition.step(chain.transition.theta[::-1])
    digest = hashlib.blake2b(digest_size=12)
    for array in [
        *drawn,
        *jax.tree.leaves((chain.transition, chain.topic_word, chain.blend, chain.repeats)),
        moved,
    ]:
        digest.update(np.asarray(array, np.float32).tobytes())
    return digest.hexdigest()


def _problem(
    model: Model, data: Documents, trace: dict[str, Any], longer: dict[str, Any]
) -> str | None:
    if WORDS in trace and is_local(trace[WORDS]):
        return "parts.words must stand after the block of parts.documents, and not inside it"
    if WORDS not in trace or not isinstance(trace[WORDS]["fn"], TopicChain):
        return "the words are never observed: end with parts.words(...)"
    if np.shape(trace.get(TOPIC_WORD, {}).get("value")) != (model.num_topics, data.num_words):
        return f"no site {TOPIC_WORD!r} is topics by words: use parts.topics(self, data)"
    if unused := [name for name in model.prior_names if name not in trace]:
        return f"prior_names lists {unused[0]!r}, but parts.prior is never asked for it"
    if is_local(trace[TOPIC_WORD]):
        return f"the topics must stand outside the {DOCUMENTS} plate"
    for name, site in trace.items():
        if name != WORDS and (problem := _site_problem(site, longer[name], data.num_documents)):
            return f"the site {name!r} {problem}"
    return _chain_problem(trace[WORDS]["fn"], trace[TOPIC_WORD]["value"], data.num_documents)


def _site_problem(site: dict[str, Any], other: dict[str, Any], num_documents: int) -> str | None:
    if site["type"] == "plate":
        return None
    if is_response(site):
        is_one_each = is_local(site) and site["fn"].shape() == (num_documents,)
        return None if is_one_each else "must be one value each, inside parts.documents(data)"
    if site["name"] in _RESERVED or not site["name"].isidentifier():
        return "needs another name: a Python identifier that no trace has"
    if site["type"] == "deterministic":
        return None
    if not is_latent(site):
        return "is a param, a factor or an observation: observe a column with parts.response"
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
    others = [each.words for each in chain.blend.sources] if chain.blend else []
    widths = {each.shape[-1] for each in others} - {topic_word.shape[1]}
    if chain.topic_word.shape != topic_word.shape or widths:
        return "the topics and each source must have a column for each of data.num_words words"
    arrays = jax.tree.leaves(transition)
    if transition.theta.shape != (num_documents, size) or {len(a) for a in arrays} != {
        num_documents
    }:
        return "the transition needs a row for each document, and a column for each topic"
    rows = [transition.step(np.tile(row, (num_documents, 1))) for row in np.eye(size)]
    weights = np.random.default_rng(0).uniform(1, 2, (num_documents, size))
    if not np.allclose(transition.step(weights), np.einsum("dk,kdj->dj", weights, np.array(rows))):
        return (
            "the transition's step must be linear in current, which need not sum to 1: write "
            "theta * current.sum(-1, keepdims=True) in place of a bare theta, and do not normalise"
        )
    distributions = {
        "the first topic": [transition.theta],
        "the next topic": rows,
        "each topic's words": [chain.topic_word, topic_word],
    }
    if chain.blend is not None:
        ((shares, words),) = chain.blend.sources
        distributions["each source's words"] = [words]
        distributions["own and the sources"] = [np.column_stack([chain.blend.own, shares])]
    for name, tables in distributions.items():
        for table in map(np.asarray, tables):
            if not (table >= 0).all() or not np.allclose(table.sum(-1), 1, atol=1e-6):
                return f"the probabilities of {name} must be non-negative and sum to 1"
    return None
