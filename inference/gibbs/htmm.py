"""The collapsed kernel of HTMM."""

import numpy as np

from ...models.transitions import KeepOrRedraw
from ..compiled.draws import random_bits, uniform
from ..compiled.jit import inlined, kernel
from ..compiled.vectors import lane_zeros
from .counts import Counts
from .emission import Emission
from .proposal import Proposal, redraw_sentence
from .state import Sampler, State
from .text import Text

# Extreme priors give weights from 1e-9 to 1e59. Times this, they all fit in float32.
_SHRINK = 1e-28


class HTMMSampler(Sampler):
    keeps_topics = True

    def sweep(self, state: State, key: np.uint64) -> None:
        alpha = np.array(state.priors["alpha"])
        emission = Emission.of(state.counts, float(state.priors["beta"]))
        _sweep(
            self.text,
            state.counts,
            emission,
            Proposal.of(state.counts, emission),
            state.topics,
            state.drawn,
            (alpha, alpha.sum(), float(state.priors["epsilon"])),
            lane_zeros(alpha.shape, np.int32),
            key,
        )

    def mean_transition(self, state: State, documents: slice) -> KeepOrRedraw:
        return KeepOrRedraw.shared(self.mean_theta(state, documents), state.priors["epsilon"])


@inlined
def _count_draw(
    alpha: np.ndarray, draws_per_topic: np.ndarray, prior: np.ndarray, topic: int, change: int
) -> None:
    cell = np.uint64(topic)
    draws_per_topic[cell] += change
    prior[cell] = (alpha[cell] + draws_per_topic[cell]) * _SHRINK


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    emission: Emission,
    proposal: Proposal | None,
    topics: np.ndarray,
    drawn: np.ndarray,
    priors: tuple,
    draws_per_topic: np.ndarray,
    key: np.uint64,
) -> None:
    """Redraw each sentence's topic, its redraw flag and the next sentence's flag as one block.

    The topic is drawn with both flags summed out, and then each flag given what came before it.
    Weights are scaled so that only the neighbours' topics differ from the document's urn.
    """
    (alpha, alpha_total, epsilon), prior = priors, emission.prior
    for topic in range(len(alpha)):
        _count_draw(alpha, draws_per_topic, prior, topic, 0)
    for position in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[position], text.document_offsets[position + 1]
        draws = 0
        for step in range(start, end):
            _count_draw(alpha, draws_per_topic, prior, topics[step], np.int64(drawn[step]))
            draws += drawn[step]
        for step in range(start, end):
            has_next = step + 1 < end
            before = np.int64(topics[np.uint64(max(step - 1, start))])
            following = np.uint64(min(step + 1, end - 1))
            after, next_drew = np.int64(topics[following]), has_next & drawn[following]
            _count_draw(alpha, draws_per_topic, prior, topics[step], -np.int64(drawn[step]))
            _count_draw(alpha, draws_per_topic, prior, after, -np.int64(next_drew))
            draws -= drawn[step] + next_drew

            # The chance of reaching `after`: once this sentence has drawn another topic, once it
            # has drawn `after` too, and once it has kept `before`.
            from_other = from_same = from_kept = 1.0
            total, mass_after = alpha_total + draws, alpha[after] + draws_per_topic[after]
            if has_next:
                per_count = epsilon / (total + 1)
                from_other = per_count * mass_after
                from_same = per_count * (mass_after + 1) + (1 - epsilon)
                from_kept = epsilon * mass_after / total + (1 - epsilon) * (before == after)
            scale, keep_odds = _SHRINK / from_other, (1 - epsilon) / epsilon * (step > start)
            kept = keep_odds * total * from_kept * scale
            prior[after] = mass_after * from_same * scale
            redrawn_before = prior[before]
            prior[before] = redrawn_before + kept

            bits = random_bits(key, 3 * step)
            topic = redraw_sentence(text, counts, emission, proposal, topics, step, bits)
            keeps = uniform(key, 3 * step + 1) * (redrawn_before + kept) < kept
            drawn[step] = not (keeps & (topic == before))
            _count_draw(alpha, draws_per_topic, prior, before, 0)
            _count_draw(alpha, draws_per_topic, prior, topic, np.int64(drawn[step]))
            draws += drawn[step]
            if has_next:
                again = epsilon * (alpha[after] + draws_per_topic[after])
                stay = (1 - epsilon) * (alpha_total + draws)
                keeps = uniform(key, 3 * step + 2) * (again + stay) < stay
                next_drew = drawn[following] = not (keeps & (topic == after))
            _count_draw(alpha, draws_per_topic, prior, after, np.int64(next_drew))
            draws += next_drew
        for step in range(start, end):
            _count_draw(alpha, draws_per_topic, prior, topics[step], -np.int64(drawn[step]))
