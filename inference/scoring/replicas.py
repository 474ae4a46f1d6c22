"""New words for documents of given shapes, as a fit would write them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.disclda import DiscLDA
from ...models.hmmlda import HMMLDA
from ...models.lda import LDA
from ...models.phrase_model import PhraseModel
from ...models.zoo import has_structure, is_built_in
from ..compiled.draws import new_key
from ..compiled.jit import kernel
from ..means.estimate import ChainEstimate
from .document import documents_of
from ..families.phrases.writer import PhraseWriter
from ..families.structure.annealing import TreeAnnealer
from .urn import Particles, Urn, advance, reset, urn_of


def replicas(
    model: Model, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
) -> Iterator[Tokens]:
    """Endless copies of the documents. Each draws its own mixtures, transitions and words."""
    draw = (
        _from_topics if is_built_in(model) and not isinstance(model, HMMLDA) else _from_declaration
    )
    return (replace(tokens, words=w.astype(np.uint32)) for w in draw(model, estimate, tokens, rng))


def _from_topics(
    model: Model, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    source = _from_classes if isinstance(model, DiscLDA) else _from_urn
    paths = (_from_trees if has_structure(model) else source)(model, estimate, tokens, rng)
    if isinstance(model, PhraseModel):
        writer, follows = PhraseWriter(model, estimate), tokens.follows()
        yield from (writer.words(topics, follows, new_key(rng)) for topics in paths)
    lengths, (size, num_words) = np.diff(tokens.steps(model.unit)[0]), estimate.topic_word.shape
    # Topic k's cumulative probabilities run from k to k + 1, so one search serves all the topics.
    cumulative = (np.minimum(estimate.topic_word.cumsum(1), 1) + np.arange(size)[:, None]).ravel()
    for topics in paths:
        by_token = np.repeat(topics, lengths)
        cells = cumulative.searchsorted(by_token + rng.random(len(by_token)), side="right")
        yield np.minimum(cells - by_token * num_words, num_words - 1)


def _from_urn(
    model: Model, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    urn, offsets = urn_of(model, estimate.parameters), tokens.step_offsets(model.unit)
    flat = np.ones(urn.rows.shape[1])
    particles, topics = Particles.allocate(1, urn, offsets[-1]), np.empty(offsets[-1], np.int64)
    while True:
        _draw_paths(urn, particles, offsets, flat, topics, new_key(rng))
        yield topics


def _from_classes(
    model: Any, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    shares, lengths = estimate.parameters["class_shares"], np.diff(tokens.document_token_offsets)
    topics, sides = model._blocks(len(shares))
    own = replace(estimate, parameters={"alpha": estimate.parameters["alpha"][sides]})
    for places in _from_urn(LDA(len(sides)), own, tokens, rng):
        yield topics[rng.choice(len(shares), len(lengths), p=shares).repeat(lengths), places]


def _from_trees(
    model: Model, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    trees = [
        TreeAnnealer(model, estimate.parameters, each, np.ones((length, model.num_topics)))
        for each in documents_of(tokens, model.unit)
        if (length := len(each.words))
    ]
    while True:
        yield np.concatenate([tree.from_prior(rng) for tree in trees], dtype=np.int64)


def _from_declaration(
    model: Model, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    import jax

    from ...models.declaring import declaring
    from ...models.documents import Documents
    from ...models.exchangeability import check_exchangeable
    from ...models.parts import WORDS, shared_sites
    from ...models.prior_draws import draw_sites

    num_words, use = estimate.topic_word.shape[1], "the checks simulate a sample of the documents"
    check_exchangeable(model, len(tokens.document_offsets) - 1, num_words, use)
    data = replace(Documents.of(tokens, num_words), words=None)
    shared = shared_sites(model, estimate.topic_word, estimate.parameters)
    while True:
        with declaring():
            trace = draw_sites(model, data, int(new_key(rng)), jax.device_put(shared))
        yield np.asarray(trace[WORDS]["value"])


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
