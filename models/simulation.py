"""Drawing a corpus from a model's own declaration."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.distributions import Beta, Dirichlet, Gamma
from scipy.special import softmax

from ..corpus.checks import InputError, check_integer, check_seed
from ..corpus.corpus import Corpus, label_rows
from ..corpus.tokens import Tokens
from .base import Model, check_model
from .documents import Documents
from .parts import WORDS, base_distribution


def simulate(
    model: Model,
    num_documents: int = 200,
    num_words: int = 500,
    sentences: int | Sequence[int] = 20,
    sentence_length: int | Sequence[int] = 10,
    seed: int = 0,
) -> tuple[Corpus, dict[str, np.ndarray]]:
    """Draw a corpus from the model. Priors that it leaves unfixed are drawn too.

    Args:
        num_words: The size of the vocabulary.
        sentences: Sentences in a document: one number, or one for each document.
        sentence_length: Words in a sentence: one number, or one for each sentence of the corpus.

    Returns:
        The corpus, and the truth: each site of the declaration by name ("topic_word", "theta",
        the priors and so on), and "z", the topic of each sentence or, for LDA, each token.
    """
    check_model(model)
    check_seed(seed)
    check_integer("num_documents", num_documents)
    check_integer("num_words", num_words)
    sentence_counts = _lengths("sentences", sentences, num_documents)
    lengths = _lengths("sentence_length", sentence_length, int(sentence_counts.sum()))
    blank = Tokens.without_text(np.zeros(lengths.sum()), lengths, sentence_counts)

    data = replace(Documents.of(blank, num_words), words=None)
    draw = partial(_draw_with_numpy, np.random.default_rng(seed))
    story = handlers.substitute(handlers.seed(model.declare, jax_key(seed, 0)), substitute_fn=draw)
    with jax.enable_x64(True):
        trace = handlers.trace(story).get_trace(data)
    truth = {
        name: np.array(site["value"]) for name, site in trace.items() if site["type"] != "plate"
    }
    truth["z"] = np.array(trace[WORDS]["intermediates"][0])[:-1]
    tokens = replace(blank, words=truth.pop(WORDS).astype(np.uint32))
    vocabulary = tuple(f"w{word:0{len(str(num_words - 1))}}" for word in range(num_words))
    return Corpus(tokens, vocabulary, *label_rows(num_documents, None, None)), truth


def _draw_with_numpy(rng: np.random.Generator, site: dict[str, Any]) -> jax.Array | None:
    """JAX spends seconds compiling each Gamma sampler, so NumPy draws the sites built on one."""
    if site["type"] != "sample" or site["is_observed"]:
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


def _lengths(name: str, value: Any, size: int) -> np.ndarray:
    lengths = np.asarray(value)
    if lengths.dtype.kind not in "iu" or lengths.shape not in ((), (size,)) or lengths.min() < 1:
        raise InputError(
            f"{name} must be a whole number of at least 1, or a list of {size:,} such numbers, "
            f"not {value!r:.60}."
        )
    return np.full(size, lengths, np.int64)
