"""The collapsed kernel of HTMM."""

import numpy as np

from ...models.transitions import KeepOrRedraw
from ..compiled.draws import random_bits, uniform
from ..compiled.jit import kernel
from ..compiled.vectors import LANES, floats, in_lanes, lane_zeros, load, store
from .counts import Counts
from .emission import Emission
from .proposal import Proposal, redraw_sentence
from .state import Sampler, State
from .text import Text

# Extreme priors give probabilities from 1e-68 to 1. Times this, they all fit in float32.
_HEADROOM = 1e34


class HTMMSampler(Sampler):
    keeps_topics = True

    def sweep(self, state: State, key: np.uint64) -> None:
        alpha, beta = state.priors["alpha"], float(state.priors["beta"])
        _sweep(
            self.text,
            state.counts,
            Emission.of(state.counts, beta),
            Proposal.of(state.counts, beta),
            state.topics,
            state.drawn,
            (in_lanes(alpha), alpha.sum(), float(state.priors["epsilon"])),
            lane_zeros(alpha.shape, np.int32),
            lane_zeros(state.counts.tokens_per_topic.shape),
            key,
        )

    def mean_transition(self, state: State, documents: slice) -> KeepOrRedraw:
        return KeepOrRedraw.shared(self.mean_theta(state, documents), state.priors["epsilon"])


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
    prior: np.ndarray,
    key: np.uint64,
) -> None:
    """Redraw each sentence's topic, its redraw flag and the next sentence's flag as one block.

    The topic is drawn with both flags summed out, and then each flag given what came before it.
    """
    alpha, alpha_total, epsilon = priors
    for position in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[position], text.document_offsets[position + 1]
        draws = 0
        for step in range(start, end):
            draws_per_topic[topics[step]] += drawn[step]
            draws += drawn[step]
        for step in range(start, end):
            has_next = step + 1 < end
            before = np.int64(topics[max(step - 1, start)])
            after = np.int64(topics[min(step + 1, end - 1)])
            topic = np.int64(topics[step])
            draws_per_topic[topic] -= drawn[step]
            draws -= drawn[step]
            if has_next:
                draws_per_topic[after] -= drawn[step + 1]
                draws -= drawn[step + 1]

            # The chance of reaching `after`: once this sentence has drawn another topic, once it
            # has drawn `after` too, and once it has kept `before`.
            from_other = from_same = from_kept = 1.0
            total, mass_after = alpha_total + draws, alpha[after] + draws_per_topic[after]
            if has_next:
                from_other = epsilon * mass_after / (total + 1)
                from_same = epsilon * (mass_after + 1) / (total + 1) + (1 - epsilon)
                from_kept = epsilon * mass_after / total + (1 - epsilon) * (before == after)
            redraw = epsilon if step > start else 1.0
            kept, per_draw = _HEADROOM * (1 - redraw) * from_kept, _HEADROOM * redraw
            for block in range(0, len(alpha), LANES):
                share = (load(alpha, block) + floats(load(draws_per_topic, block))) * (1 / total)
                store(prior, block, share * (per_draw * from_other))
            prior[after] = per_draw * mass_after / total * from_same
            redrawn_before = prior[before]
            prior[before] = redrawn_before + kept

            bits = random_bits(key, 3 * step)
            topic = redraw_sentence(text, counts, emission, proposal, step, topic, prior, bits)
            topics[step] = topic
            keeps = uniform(key, 3 * step + 1) * (redrawn_before + kept) < kept
            drawn[step] = not (keeps & (topic == before))
            draws_per_topic[topic] += drawn[step]
            draws += drawn[step]
            if has_next:
                again = epsilon * (alpha[after] + draws_per_topic[after]) / (alpha_total + draws)
                keeps = uniform(key, 3 * step + 2) * (again + (1 - epsilon)) < 1 - epsilon
                drawn[step + 1] = not (keeps & (topic == after))
                draws_per_topic[after] += drawn[step + 1]
                draws += drawn[step + 1]
        for block in range(0, len(alpha), LANES):
            store(draws_per_topic, block, 0)
