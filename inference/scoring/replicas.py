"""New words for documents of given shapes, as a fit would write them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...common.errors import InputError
from ...corpus.tokens import Steps, Tokens
from ...models.base import Model
from ..compiled.draws import new_key
from ..compiled.jit import kernel
from ..family import family_of
from ..means.estimate import ChainEstimate
from .urn import Particles, Urn, advance, reset

_MOST_GUIDES = 2**12  # for each topic


def replicas(
    model: Model, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
) -> Iterator[Tokens]:
    """Endless copies of the documents. Each draws its own mixtures, transitions and words."""
    drawn = family_of(model).replicas(estimate, tokens, rng)
    return (replace(tokens, words=words.astype(np.uint32)) for words in drawn)


def words_for(
    paths: Iterator[np.ndarray], topic_word: np.ndarray, steps: Steps, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """For each draw of the steps' topics, a word for each token."""
    lengths, (size, num_words) = np.diff(steps.token_offsets), topic_word.shape
    # Topic k's cumulative probabilities run from k to k + 1, so one search serves all the topics.
    cumulative = (np.minimum(topic_word.cumsum(1), 1) + np.arange(size)[:, None]).ravel()
    each = min(1 << num_words.bit_length(), _MOST_GUIDES)  # a power of two scales a point exactly
    guides = cumulative.searchsorted(np.arange(size * each + 1) / each, side="right")
    for topics in paths:
        by_token = np.repeat(topics, lengths)
        cells = np.empty(len(by_token), np.int64)
        _search(cumulative, guides, each, by_token + rng.random(len(by_token)), cells)
        yield np.minimum(cells - by_token * num_words, num_words - 1)


def paths_from_urn(
    urn: Urn, offsets: np.ndarray, rng: np.random.Generator, scales: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """Endless draws of each step's topic. `offsets` and any `scales` are the documents'."""
    flat = np.ones(urn.rows.shape[1])
    particles, topics = Particles.allocate(1, urn, offsets[-1]), np.empty(offsets[-1], np.int64)
    while True:
        if scales is None:
            _draw_paths(urn, particles, offsets, flat, topics, new_key(rng))
        for at, own in enumerate(() if scales is None else scales):
            _draw_paths(
                urn.scaled(own), particles, offsets[at : at + 2], flat, topics, new_key(rng)
            )
        yield topics


def from_declaration(
    model: Model, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    import jax

    from ...models.declaring import declaring
    from ...models.documents import Documents
    from ...models.exchangeability import check_exchangeable
    from ...models.parts import WORDS, is_latent, is_local, shared_sites
    from ...models.prior_draws import draw_sites

    num_words, use = estimate.topic_word.shape[1], "the checks simulate a sample of the documents"
    check_exchangeable(model, len(tokens.document_offsets) - 1, num_words, use)
    data = replace(Documents.of(tokens, num_words).read_by(model), words=None)
    shared = shared_sites(model, estimate.topic_word, estimate.parameters)
    while True:
        with declaring():
            trace = draw_sites(model, data, int(new_key(rng)), jax.device_put(shared))
        for name, site in trace.items():
            # It would come from its prior, and the checks would judge a model that was not fitted.
            if is_latent(site) and not is_local(site) and name not in (*shared, WORDS):
                raise InputError(
                    f"The fit has no value for the site {name!r} of {model}. Its sampler's `read` "
                    "must give one under that name."
                )
        yield np.asarray(trace[WORDS]["value"])


@kernel
def _search(
    cumulative: np.ndarray, guides: np.ndarray, each: int, points: np.ndarray, cells: np.ndarray
) -> None:
    """As `searchsorted`, but from a guide that leaves only a few cells to pass."""
    for token in range(len(points)):
        cell = guides[int(points[token] * each)]
        while cell < len(cumulative) and cumulative[cell] <= points[token]:
            cell += 1
        cells[token] = cell


@kernel
def _draw_paths(
    urn: Urn,
    particles: Particles,
    document_offsets: np.ndarray,
    flat: np.ndarray,
    topics: np.ndarray,
    key: np.uint64,
) -> None:
    for document in range(len(document_offsets) - 1):
        reset(particles, 0)
        for step in range(document_offsets[document], document_offsets[document + 1]):
            topics[step] = advance(urn, particles, 0, flat, 1.0, key, step)
