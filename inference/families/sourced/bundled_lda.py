"""The kernel of LDA with further sources of words, for a bundle of chains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...compiled.abreast import chain_numbers, pick, put, tiled, uniform_pair
from ...compiled.jit import kernel
from ...compiled.vectors import equal, filled, floats, in_lanes, load_like, store, where, width
from ...gibbs.bundle import Bundle, bundle_of, count_passed, own_row
from ...gibbs.bundled_lda import (
    Woven,
    changed,
    chosen_topic,
    close_document,
    count_topics,
    open_document,
    prefetch_word,
    sum_of_tiles,
    unweave,
    weave,
    word_counts,
)
from ...gibbs.bundled_sources import BundledSources, drawn_sources, other_weights, sources_of
from ...gibbs.sources import FROM_BACKGROUND, FROM_REPEAT, FROM_TOPIC, History
from ...gibbs.state import State
from ...gibbs.text import Text


class _Mixture(NamedTuple):
    """What a `Woven` lacks, laid out like its arrays."""

    own_rates: np.ndarray
    background_rates: np.ndarray
    draws: np.ndarray  # the document's: by its own tokens, and by those from the background
    cumulative: np.ndarray  # of the topics' weights by way of the background
    totals: np.ndarray  # (chains, documents) of `alpha`
    drawn: np.ndarray  # as `Woven.olds`, but with a topic for the background's tokens too

    @classmethod
    def of(cls, woven: Woven, sources: BundledSources) -> "_Mixture":
        rates = sources.own_rates, sources.background_rates, sources.own_rates
        own, background, room = (
            in_lanes(each.T.ravel()[: len(woven.own)], lanes=1) for each in rates
        )
        totals = woven.by_document.sum(-1, float).astype(np.float32)
        draws = in_lanes(woven.own, np.int32, 1)
        return cls(own, background, draws, room, totals, np.empty_like(woven.olds))


def sweep(text: Text, history: History, states: Sequence[State], keys: Sequence[np.uint64]) -> None:
    with bundle_of(states, keys) as bundle, sources_of(history, states, 0) as sources:
        woven = Woven.of(text, bundle, states)
        _sweep(text, bundle, woven, sources, _Mixture.of(woven, sources))


@kernel
def _sweep(
    text: Text, bundle: Bundle, woven: Woven, sources: BundledSources, mixture: _Mixture
) -> None:
    """A token's source is drawn first, with its topic summed out. A repeat keeps the one it had."""
    chains = chain_numbers(bundle.tables)
    beta, count = tiled(pick(bundle.smoothing, (0, chains))), width(chains)
    weave(bundle, woven.table)
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        draws = filled(chains, end - start)
        for token in range(start, end):
            topic, source = (
                pick(bundle.topics, token),
                pick(sources.of_token, (chains, token)),
            )
            store(woven.olds, (token - start) * count, where(equal(source, FROM_TOPIC), topic, -1))
            store(
                mixture.drawn, (token - start) * count, where(equal(source, FROM_REPEAT), -1, topic)
            )
            draws = draws - equal(source, FROM_REPEAT)
        count_topics(woven, woven.olds[: (end - start) * count], woven.own, chains)
        count_topics(woven, mixture.drawn[: (end - start) * count], mixture.draws, chains)
        open_document(bundle, woven, document)
        alpha_total = pick(mixture.totals, (chains, own_row(mixture.totals, document)))
        last_word, last, last_drawn = np.uint32(0), filled(chains, -1), filled(chains, -1)
        for token in range(start, end):
            prefetch_word(text, woven.table, token)
            word, at = np.uint32(text.words[np.uint64(token)]), (token - start) * count
            old, old_drawn = load_like(woven.olds, at, chains), load_like(mixture.drawn, at, chains)
            by_topic = by_background = filled(beta, 0)
            for place in range(0, len(woven.own), width(beta)):
                numbers = load_like(woven.numbers, place, beta)
                is_last, is_old = equal(numbers, tiled(last)), equal(numbers, tiled(old))
                counts = word_counts(woven, (last_word, word), place, is_last, is_old) + beta
                size = changed(woven.own, place, is_last - is_old) + load_like(
                    woven.rests, place, beta
                )
                change = equal(numbers, tiled(last_drawn)) - equal(numbers, tiled(old_drawn))
                share = changed(mixture.draws, place, change) + load_like(woven.alpha, place, beta)
                by_topic = (
                    by_topic + counts * (share * load_like(mixture.own_rates, place, beta)) / size
                )
                by_background = by_background + share * load_like(
                    mixture.background_rates, place, beta
                )
                store(woven.cumulative, place, by_topic)
                store(mixture.cumulative, place, by_background)
            background, repeat = other_weights(sources, chains, word, token, start)
            draws = draws + equal(old_drawn, -1) - 1
            own = sum_of_tiles(by_topic)
            fresh = own + sum_of_tiles(by_background) * background
            total = fresh + repeat * (alpha_total + floats(draws))
            source = drawn_sources(own, fresh, total, uniform_pair(bundle.keys, ~token, chains)[0])
            across, along = uniform_pair(bundle.keys, token, chains)
            passed = count_passed(woven.cumulative, by_topic * tiled(along))
            topic = chosen_topic(by_topic, passed, across, bundle.num_topics)
            passed = count_passed(mixture.cumulative, by_background * tiled(along))
            other = chosen_topic(by_background, passed, across, bundle.num_topics)
            last_word, last = word, where(equal(source, FROM_TOPIC), topic, -1)
            last_drawn, is_repeat = (
                where(equal(source, FROM_BACKGROUND), other, last),
                equal(source, FROM_REPEAT),
            )
            draws, kept = draws + 1 - is_repeat, pick(bundle.topics, token)
            put(bundle.topics, token, where(is_repeat, kept, last_drawn))
            put(sources.of_token, (chains, token), source)
        close_document(bundle, woven, last_word, last)
    unweave(bundle, woven.table)
