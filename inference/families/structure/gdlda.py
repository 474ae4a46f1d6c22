"""The collapsed kernel of GD-LDA."""

import numpy as np

from ....models.gdlda import broken
from ...compiled.draws import position_at, uniform
from ...compiled.jit import inlined, kernel
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.state import Sampler, State, StickDraws
from ...gibbs.text import Text
from ...means.documents import count_by_document


class GDLDASampler(Sampler):
    def sweep(self, state: State, key: np.uint64) -> None:
        counts, beta = state.counts, float(state.priors["beta"])
        # The last topic takes all that is left.
        sticks = np.vstack([state.priors["alpha"], [1.0, 0.0]]).T.copy()
        smoothing, scratch = (beta, beta * counts.num_words), np.zeros((4, counts.num_topics))
        _sweep(self.text, counts, state.topics, sticks, smoothing, scratch, key)

    def urns(self, state: State) -> dict[str, StickDraws]:
        return {"alpha": StickDraws(self.text.document_offsets, state.topics)}

    def mean_theta(self, state: State, documents: slice) -> np.ndarray:
        offsets, size = self.text.document_offsets, state.counts.num_topics
        taken = count_by_document(offsets, documents, state.topics, None, size)
        passed = taken.sum(1, keepdims=True) - taken.cumsum(1)
        sticks = np.stack([taken, passed], -1)[:, :-1] + state.priors["alpha"]
        return broken(sticks / sticks.sum(-1, keepdims=True))


@inlined
def _count(scratch: np.ndarray, topic: int, change: int) -> None:
    scratch[0, topic] += change
    for stick in range(topic):
        scratch[1, stick] += change


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    sticks: np.ndarray,
    smoothing: tuple,
    scratch: np.ndarray,
    key: np.uint64,
) -> None:
    (beta, beta_total), size = smoothing, counts.num_topics
    taken, passed, weights, onward = scratch[0], scratch[1], scratch[2], scratch[3]
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        for topic in range(size):
            taken[topic] = passed[topic] = 0
        for token in range(start, end):
            _count(scratch, topics[token], 1)
        for token in range(start, end):
            prefetch_row(text, counts, counts.lists, token)
            here = np.uint64(token)
            uses, old = counts.word_topic[text.words[here]], topics[here]
            _count(scratch, old, -1)
            uses[old] -= 1
            counts.tokens_per_topic[old] -= 1
            for topic in range(size):
                stop, go = sticks[0, topic] + taken[topic], sticks[1, topic] + passed[topic]
                tokens = counts.tokens_per_topic[topic] + beta_total
                scale = 1 / ((stop + go) * tokens)
                weights[topic] = stop * (uses[topic] + beta) * scale
                onward[topic] = go * tokens * scale
            reached = 1.0
            for topic in range(size):
                weights[topic] *= reached
                reached *= onward[topic]
            new = topics[here] = np.uint16(position_at(weights, uniform(key, token)))
            _count(scratch, new, 1)
            uses[new] += 1
            counts.tokens_per_topic[new] += 1
