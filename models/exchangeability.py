"""Checking that a declaration tells one story of a document, wherever the document stands."""

from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.distributions import biject_to

from ..common.errors import InputError, Option
from .base import Model
from .convention import check_declaration
from .declaring import declaring
from .documents import Documents
from .parts import WORDS, is_latent, is_local, is_response
from .prior_draws import blank_documents
from .zoo import is_built_in

# A sorted covariate is the same for the first many documents, so a few would not show it. This is
# more than NUTS can fit, and SVI is checked on its whole corpus.
_PROBED_DOCUMENTS, _PROBED_CELLS = 10_000, 4_000_000


def check_exchangeable(model: Model, num_documents: int, num_words: int, use: str) -> None:
    """Also checks the declaration. `use` says what would put documents in other positions."""
    if is_built_in(model):
        return
    count = max(num_documents, min(_PROBED_DOCUMENTS, _PROBED_CELLS // model.num_topics**2), 3)
    with declaring():
        behaviour = check_declaration(model, num_words), model._columns
        if _is_exchangeable(model, count, num_words, behaviour):
            return
    raise InputError(
        f"In {type(model).__name__}.declare, a document's story depends on its position or on the "
        f"other documents, as when a covariate is looked up by row. But {use}, so the result would "
        "be wrong. Read covariates with parts.covariates, or fit by ",
        Option("method", "nuts"),
        " and read only the fit's own tables.",
    )


@lru_cache(64)
def _is_exchangeable(model: Model, count: int, num_words: int, _behaviour: Any) -> bool:
    """Without the first document, each other one moves up a place, and must keep its story."""
    whole, rest = (blank_documents(model, count - n, num_words, True, n) for n in (0, 1))
    try:
        before, after = jax.jit(partial(_stories, model))(whole, rest, 1.0)
    except (TypeError, ValueError, IndexError) as error:
        if isinstance(error, jax.errors.JAXTypeError | jax.errors.JAXIndexError):
            raise
        return False  # it ran on a few documents, so it holds an array with a row for each
    return all(
        np.shape(one) == np.shape(other) and np.allclose(one, other, 1e-9, 1e-12, equal_nan=True)
        for one, other in zip(before, after, strict=True)
    )


def _stories(model: Model, whole: Documents, rest: Documents, phase: float) -> tuple[Any, Any]:
    def arbitrary(site: dict[str, Any]) -> jax.Array | None:
        if not is_latent(site):
            return None
        transform = biject_to(site["fn"].support)
        shape = transform.inverse_shape(site["fn"].shape())
        # Random draws take seconds to compile.
        return transform(jnp.sin(phase + jnp.arange(np.prod(shape, dtype=int))).reshape(shape))

    trace = handlers.trace(handlers.substitute(model.declare, substitute_fn=arbitrary))
    first = trace.get_trace(whole)
    values = {
        name: site["value"][1:] if is_local(site) else site["value"]
        for name, site in first.items()
        if is_latent(site)
    }
    second = handlers.trace(handlers.substitute(model.declare, values)).get_trace(rest)
    return _story(first, slice(1, None)), _story(second, slice(None))


def _story(trace: dict[str, Any], rows: slice) -> list[jax.Array]:
    """All that the joint density of these documents rests on."""
    chain = trace[WORDS]["fn"]
    own = [*jax.tree.leaves(chain.transition), chain.transition.step(chain.transition.theta)]
    shared = [chain.topic_word]
    if chain.blend is not None:
        ((weights, words),) = chain.blend.sources
        own, shared = [*own, chain.blend.own, weights], [*shared, words]
    for site in (each for each in trace.values() if is_latent(each) or is_response(each)):
        (own if is_local(site) else shared).append(site["fn"].log_prob(site["value"]))
    return [*(each[rows] for each in own), *shared]
