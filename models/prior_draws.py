"""One draw of every site of a declaration."""

from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.distributions import Beta, Dirichlet, Gamma
from scipy.special import softmax

from ..corpus.tokens import Tokens
from .base import Model
from .documents import Documents
from .parts import base_distribution, is_latent


def draw_sites(
    model: Model, data: Documents, seed: int, given: dict[str, Any] | None = None
) -> dict[str, Any]:
    """The declaration's trace. The words are drawn too, if `data` has none."""
    story = handlers.substitute(model.declare, given or {})
    draw = partial(_draw_with_numpy, np.random.default_rng(seed))
    story = handlers.substitute(handlers.seed(story, jax_key(seed, 0)), substitute_fn=draw)
    return handlers.trace(story).get_trace(data)


def blank_documents(
    model: Model, count: int, num_words: int, with_responses: bool = False, first: int = 0
) -> Documents:
    """Documents of one word each, to see what sites a declaration has.

    They take the model's examples of any columns in turn, from that of the number `first`.
    """
    ones, examples = np.ones(count, int), np.array(model._columns.examples)
    inputs = examples[(first + np.arange(count)) % len(examples)] if len(examples) else None
    tokens = Tokens.without_text(ones - 1, ones, ones).with_inputs(inputs)
    return Documents.of(tokens, num_words).read_by(model, with_responses)


def _draw_with_numpy(rng: np.random.Generator, site: dict[str, Any]) -> jax.Array | None:
    """JAX spends seconds compiling each Gamma sampler, so NumPy draws the sites built on one."""
    if not is_latent(site) or site["value"] is not None:
        return None
    base, shape = base_distribution(site["fn"]), site["fn"].shape(site["kwargs"]["sample_shape"])
    if type(base) is Dirichlet:
        # In logs, since a Gamma draw of small shape underflows to 0.
        shapes = np.broadcast_to(base.concentration, shape)
        logits = np.log(rng.standard_gamma(shapes + 1)) - rng.standard_exponential(shape) / shapes
        value = softmax(logits, axis=-1)
    elif type(base) is Gamma:
        value = rng.gamma(base.concentration, 1 / np.asarray(base.rate), shape)
    elif type(base) is Beta:
        value = rng.beta(base.concentration1, base.concentration0, shape)
    else:
        return None
    return jax.device_put(value)


def jax_key(*path: int) -> jax.Array:
    """A key for a seed of any size, and the numbers that tell its streams apart."""
    state = np.random.SeedSequence(path[0], spawn_key=path[1:]).generate_state(2)
    return jax.random.wrap_key_data(jax.device_put(state), impl="threefry2x32")
