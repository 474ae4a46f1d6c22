"""The collapsed kernel of HMM-LDA. A token's mark is its class."""

from typing import NamedTuple

import numpy as np

from ....corpus.tokens import Tokens, first_members
from ....models.hmmlda import HMMLDA
from ...compiled.draws import draw_topic, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, lane_zeros, load, store, total, zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.factors import Factor, Urns, bag_of
from ...gibbs.marked import MarkedSampler
from ...gibbs.markov_urns import MarkovUrns, count_step, weigh_states
from ...gibbs.mixture import Mixture, count_token, open_document, weigh_topics
from ...gibbs.state import DrawSummary, State
from ...gibbs.text import Text
from ...means.estimate import Arrays

_SYNTAX_AT_FIRST = 0.5  # of the tokens


class _Classes(NamedTuple):
    words: Counts  # by class. Class 0 counts its words in the topics instead.
    steps: MarkovUrns


class HMMLDASampler(MarkedSampler):
    def __init__(self, model: HMMLDA, tokens: Tokens, num_words: int) -> None:
        super().__init__(model, tokens, num_words)
        self._size, self._totals = model.num_classes + 1, tokens.word_counts(num_words)
        self._opens = np.append(first_members(tokens.sentence_offsets), True)

    def first_marks(self, rng: np.random.Generator) -> np.ndarray:
        """The commonest words start as syntax. From random classes, any class may take content."""
        order = np.argsort(-self._totals, kind="stable")
        common = order[self._totals[order].cumsum() <= _SYNTAX_AT_FIRST * self._totals.sum()]
        classes = rng.integers(1, self._size, len(self.text.words), np.uint8)
        return classes * np.isin(self.text.words, common)

    def count_in(self, counts: Counts, topics: np.ndarray, arrays: Arrays) -> _Classes:
        marks, words = arrays["marks"], Counts.of_seeds(self._totals, self._size, rare=None)
        for table, labels, chosen in ((counts, topics, marks == 0), (words, marks, marks > 0)):
            text = self.text._replace(words=self.text.words[chosen])
            table.add(text, labels[chosen].astype(np.uint16))
        steps = MarkovUrns.of(np.ones((self._size + 1, self._size)))
        _count_steps(steps, marks, self._opens)
        return _Classes(words, steps)

    def sweep(self, state: State, key: np.uint64) -> None:
        (words, steps), counts, size = state.tables, state.counts, self._size
        kappa, omega = float(state.priors["kappa"]), float(state.priors["omega"])
        steps.rows[:, :size] = steps.columns[:, :size] = kappa
        steps.totals[:size] = size * kappa
        smoothing = lane_zeros((2, size))
        smoothing[0, 1:size], smoothing[1] = omega, self.num_words * omega
        mixture, marked = Mixture.of(counts, state.priors), (state.arrays["marks"], self._opens)
        _sweep(self.text, counts, state.topics, mixture, *marked, words, steps, smoothing, key)

    def topical(self, state: State) -> np.ndarray:
        return state.arrays["marks"] == 0

    drawn = topical

    def factors(self, state: State) -> tuple[Factor, ...]:
        rows = state.tables.steps.row_counts[:, : self._size]
        steps = Urns("kappa", (bag_of(rows),), bag_of(rows.sum(1)), self._size)
        return Urns.over_words(state.tables.words), steps

    def read(self, state: State) -> DrawSummary:
        (words, steps), priors = state.tables, state.priors
        rows = steps.row_counts[:, : self._size]
        smoothed = {
            "class_word": words.word_topic[:, 1 : self._size].T + priors["omega"],
            "class_transitions": rows + priors["kappa"],
            "class_shares": rows.sum(0),
        }
        means = {name: each / each.sum(-1, keepdims=True) for name, each in smoothed.items()}
        return DrawSummary(means, {"syntax_share": 1 - means["class_shares"][0]})


@kernel
def _count_steps(steps: MarkovUrns, classes: np.ndarray, opens: np.ndarray) -> None:
    for token in range(len(classes)):
        before = -1 if opens[token] else np.int64(classes[token - 1])
        count_step(steps, before, np.int64(classes[token]), 1)


@inlined
def _count(
    counts: Counts, mixture: Mixture, words: Counts, word: int, kind: int, topic: int, change: int
) -> int:
    """Gives the change in the document's draws."""
    if kind == 0:
        count_token(counts, mixture, word, topic, change)
        return change
    words.word_topic[word, np.uint64(kind)] += change
    words.tokens_per_topic[np.uint64(kind)] += change
    return 0


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    mixture: Mixture,
    classes: np.ndarray,
    opens: np.ndarray,
    words: Counts,
    steps: MarkovUrns,
    smoothing: np.ndarray,
    key: np.uint64,
) -> None:
    for position in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[position], text.document_offsets[position + 1]
        draws = open_document(counts, mixture, topics[start:end], classes[start:end])
        before = np.int64(-1)
        for token in range(start, end):
            prefetch_row(text, counts, counts.lists, token)
            here, following = np.uint64(token), np.uint64(token + 1)
            word, kind, topic = text.words[here], np.int64(classes[here]), topics[here]
            if opens[here]:
                before = np.int64(-1)
                count_step(steps, before, kind, -1)
            after = -1 if opens[following] else np.int64(classes[following])
            # The step into this word is still out, from the turn of the last.
            count_step(steps, kind, after, -1)
            draws += _count(counts, mixture, words, word, kind, topic, -1)
            by_topic = weigh_topics(counts, mixture, word)
            weigh_states(steps, before, after)
            content = steps.weights[0] * total(by_topic) / (mixture.alpha_total + draws)
            by_class = zeros()
            for block in range(0, len(steps.weights), LANES):
                used = floats(load(words.word_topic, (word, block))) + load(smoothing, (0, block))
                size = floats(load(words.tokens_per_topic, block)) + load(smoothing, (1, block))
                by_class = by_class + load(steps.weights, block) * (used / size)
                store(steps.weights, block, by_class)
            bits = random_bits(key, 2 * token)
            if uniform(key, 2 * token + 1) * (content + total(by_class)) < content:
                kind = np.int64(0)
                topic = np.uint16(draw_topic(mixture.cumulative, by_topic, bits, counts.num_topics))
            else:
                kind = np.int64(max(draw_topic(steps.weights, by_class, bits, words.num_topics), 1))
            draws += _count(counts, mixture, words, word, kind, topic, 1)
            count_step(steps, before, kind, 1)
            classes[here], topics[here], before = kind, topic, kind
