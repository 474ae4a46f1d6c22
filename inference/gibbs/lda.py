"""The collapsed kernel of LDA."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ...models.priors import Priors
from ..compiled.draws import draw_topic, random_bits, uniform
from ..compiled.jit import inlined, kernel
from ..compiled.vectors import lane_zeros, total
from . import bundled_lda, sparse_lda
from .bundle import from_priors
from .counts import Counts
from .emission import prefetch_row
from .lists import COUNT_MASK
from .mixture import (
    Mixture,
    Rows,
    count_token,
    open_document,
    open_topic,
    use_document,
    use_response,
    use_row,
    weigh_topics,
)
from .state import Sampler, State
from .text import Text
from .tilts import ResponseTerm, move_pull, pull_without

# In topics. Past the last two, that many tables would crowd each other out of the cache.
LISTS_FROM, MOST_BUNDLED, _MOST_PAIRED = 200, 40, 128


def is_woven(num_topics: int) -> bool:
    return num_topics <= MOST_BUNDLED


def _mixture_of(state: State) -> Mixture:
    def make() -> Mixture:
        if state.scales is None:
            return Mixture.of(state.counts, state.priors)
        rows = lane_zeros((len(state.scales), len(state.counts.tokens_per_topic)))
        rows[:, : state.counts.num_topics] = state.scales * state.priors["alpha"]
        return Mixture.of(state.counts, state.priors)._replace(by_document=rows)

    return from_priors([state], "mixture", make)


class MixtureSampler(Sampler):
    """One whose kernel other models can run, under a mixture with a tilt or with births."""

    def sweep(self, state: State, key: np.uint64) -> Priors | None:
        self.sweep_under(_mixture_of(state), state, key)
        return None

    @abstractmethod
    def sweep_under(self, mixture: Mixture, state: State, key: np.uint64) -> None: ...


class LDASampler(MixtureSampler):
    @staticmethod
    def rare_words(num_topics: int) -> int | None:
        return COUNT_MASK if num_topics >= LISTS_FROM else None

    def sweep_under(self, mixture: Mixture, state: State, key: np.uint64) -> None:
        counts = state.counts
        if counts.lists is None:
            return sweep_rows(self.text, counts, state.topics, mixture, None, key)
        counts.lists.sort(counts.num_topics)
        sparse_lda.sweep(self.text, counts, state.topics, mixture, key)


class PlainLDASampler(LDASampler):
    """With nothing added to LDA's conditional, so that chains can be bundled."""

    @staticmethod
    def widest_bundle(num_topics: int) -> int:
        return 8 if is_woven(num_topics) else 2 if num_topics <= _MOST_PAIRED else 0

    def sweep(self, state: State, key: np.uint64) -> Priors | None:
        """A lone chain is a bundle of one, so that it draws as it would in company."""
        if state.counts.lists is None and is_woven(state.counts.num_topics):
            self.sweep_bundle([state], [key])
            return None
        return super().sweep(state, key)

    def sweep_bundle(self, states: Sequence[State], keys: Sequence[np.uint64]) -> None:
        if is_woven(states[0].counts.num_topics):
            bundled_lda.sweep(self.text, states, keys)
        elif len(states) == 1:
            self.sweep(states[0], keys[0])
        else:
            pair = zip(states, map(_mixture_of, states), keys, strict=True)
            _sweep_pair(self.text, *((s.counts, s.topics, own, key) for s, own, key in pair))

    def mean_transition(self, state: State, documents: slice) -> None:
        return None


@inlined
def _weigh_topic(counts: Counts, mixture: Mixture, word: int, topic: int) -> np.float32:
    return (np.float32(counts.word_topic[word, topic]) + mixture.beta) * mixture.weights[topic]


@inlined
def _redraw_early(text: Text, chain: tuple, start: int, token: int, end: int) -> None:
    """An exact draw in the open document, which does not wait for the one before it.

    A token's topics are weighed before the last token is counted back in. Counting it in changes
    one topic's weight, by `gain`. So the true conditional is a mixture: that topic with weight
    `gain`, or else a draw from the early weights. The processor then overlaps two tokens.
    """
    (counts, topics, mixture, key), last = chain, np.uint64(max(token - 1, start))
    prefetch_row(text, counts, counts.lists, token)
    word, following, last_topic = text.words[np.uint64(token)], np.uint64(token + 1), topics[last]
    if token == start:
        count_token(counts, mixture, word, last_topic, -1)
    totals = weigh_topics(counts, mixture, word)
    early = _weigh_topic(counts, mixture, word, last_topic)
    count_token(counts, mixture, text.words[last], last_topic, np.int64(token > start))
    gain = _weigh_topic(counts, mixture, word, last_topic) - early
    if gain < 0:  # needs alpha[k] > V*beta, so it is rare
        totals, gain = weigh_topics(counts, mixture, word), np.float32(0)
    # Before the draw, so that these stores have landed when the next token reads them.
    if token + 1 < end:
        count_token(counts, mixture, text.words[following], topics[following], -1)
    bits = random_bits(key, 2 * token)
    topic = draw_topic(mixture.cumulative, totals, bits, counts.num_topics)
    repeats = uniform(key, 2 * token + 1) * (total(totals) + gain) < gain
    topics[np.uint64(token)] = drawn = np.uint16(topic + repeats * (last_topic - topic))
    open_topic(counts, mixture, mixture.births, drawn)
    if token + 1 == end:
        count_token(counts, mixture, word, drawn, 1)


@inlined
def _open(chain: tuple, document: int, start: int, end: int) -> None:
    counts, topics, mixture, _ = chain
    use_document(mixture, mixture.by_document, document)
    open_document(counts, mixture, topics[start:end], None)


@kernel
def _sweep_pair(text: Text, first: tuple, second: tuple) -> None:
    """Two chains take each token in turn, so that one works while the other waits on a draw."""
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        for chain in (first, second):
            _open(chain, document, start, end)
        for token in range(start, end):
            _redraw_early(text, first, start, token, end)
            _redraw_early(text, second, start, token, end)


@inlined
def redraw_tokens(
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    mixture: Mixture,
    pull: ResponseTerm | None,
    document: int,
    key: np.uint64,
) -> None:
    """Under a pull, a move changes every topic's weight, so each draw waits for the last."""
    start, end = text.document_offsets[document], text.document_offsets[document + 1]
    if pull is None:
        chain = counts, topics, mixture, key
        for token in range(start, end):
            _redraw_early(text, chain, start, token, end)
        return
    for token in range(start, end):
        prefetch_row(text, counts, counts.lists, token)
        word, old = text.words[np.uint64(token)], topics[np.uint64(token)]
        count_token(counts, mixture, word, old, -1)
        pull_without(pull, old)
        totals, bits = weigh_topics(counts, mixture, word), random_bits(key, token)
        new = np.uint16(draw_topic(mixture.cumulative, totals, bits, counts.num_topics))
        count_token(counts, mixture, word, new, 1)
        move_pull(pull, old, new)
        topics[np.uint64(token)] = new


@kernel
def sweep_rows(
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    mixture: Mixture,
    rows: Rows | None,
    key: np.uint64,
) -> None:
    """For counts with a row for every word."""
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        if start < end:
            use_row(mixture, rows, start)
            use_document(mixture, mixture.by_document, document)
            use_response(mixture, document)
            open_document(counts, mixture, topics[start:end], None)
            redraw_tokens(text, counts, topics, mixture, mixture.pull, document, key)
