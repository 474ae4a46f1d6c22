"""The upper topics of a document's sentences, given their words' topics.

Here a sentence's `code` is twice its upper topic, plus 1 if it drew that.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled.draws import position_at
from ...compiled.jit import inlined
from ...compiled.special import highest

_LEAST_EMISSION = 1e-200


class Trellis(NamedTuple):
    emissions: np.ndarray  # (sentences, upper topics) as shares of the largest
    forward: np.ndarray
    codes: np.ndarray  # (sentences,)
    weights: np.ndarray  # (upper topics,)
    logs: np.ndarray
    seen: np.ndarray  # (topics,) zeros between uses

    @classmethod
    def of(cls, sentences: int, num_upper: int, num_topics: int) -> "Trellis":
        emissions, forward = np.ones((2, sentences, num_upper))
        (weights, logs), codes = np.zeros((2, num_upper)), np.ones(sentences, np.uint16)
        return cls(emissions, forward, codes, weights, logs, np.zeros(num_topics))


@inlined
def weigh_sentence(
    trellis: Trellis,
    sentence: int,
    start: int,
    end: int,
    topics: np.ndarray,
    drawn: np.ndarray | None,
    by_topic: np.ndarray,
    totals: np.ndarray,
    extra: np.ndarray | None,
) -> None:
    """The chance of its topics under each row of alpha, whose transpose is `by_topic`.

    `drawn` says which tokens drew a topic, and `extra` is added to every row.
    """
    weights, logs, seen, draws = trellis.emissions[sentence], trellis.logs, trellis.seen, 0
    added, has_logs = 0.0 if extra is None else extra.sum(), False
    for row in range(len(weights)):
        weights[row], logs[row] = 1.0, 0.0
    for token in range(start, end):
        if drawn is not None and not drawn[token]:
            continue
        topic = topics[token]
        more = seen[topic] + (0.0 if extra is None else extra[topic])
        size, is_tiny = added + draws, False
        for row in range(len(weights)):
            weights[row] *= (by_topic[topic, row] + more) / (totals[row] + size)
            is_tiny |= weights[row] < 1e-250
        seen[topic], draws = seen[topic] + 1, draws + 1
        if is_tiny:
            has_logs = True
            for row in range(len(weights)):
                weights[row], logs[row] = 1.0, logs[row] + math.log(weights[row])
    for token in range(start, end):
        seen[topics[token]] = 0
    if has_logs:
        for row in range(len(weights)):
            logs[row] += math.log(weights[row])
        top = highest(logs)
        for row in range(len(weights)):
            weights[row] = math.exp(logs[row] - top)
    top = highest(weights)
    for row in range(len(weights)):
        weights[row] = max(weights[row] / top, _LEAST_EMISSION)


@inlined
def draw_codes(
    trellis: Trellis, length: int, tau: np.ndarray, rates: np.ndarray, rng: np.random.Generator
) -> None:
    """By forward filtering and backward sampling. `rates` are those of a keep and of a redraw."""
    emissions, forward, codes, weights = trellis[:4]
    for sentence in range(length):
        total = 0.0
        for row in range(len(tau)):
            prior = tau[row]
            if sentence:
                prior = rates[0] * forward[sentence - 1, row] + rates[1] * prior
            forward[sentence, row] = prior * emissions[sentence, row]
            total += forward[sentence, row]
        for row in range(len(tau)):
            forward[sentence, row] /= total
    row, is_drawn = 0, True
    for sentence in range(length - 1, -1, -1):
        if is_drawn:
            for each in range(len(tau)):
                weights[each] = forward[sentence, each]
            row = position_at(weights, rng.random())
        kept = rates[0] * forward[sentence - 1, row] if sentence else 0.0
        is_drawn = rng.random() * (kept + rates[1] * tau[row]) >= kept
        codes[sentence] = 2 * row + is_drawn


@inlined
def count_codes(codes: np.ndarray, by_row: np.ndarray, by_outcome: np.ndarray) -> None:
    """Adds the draws of each upper topic, and the keeps and redraws."""
    for sentence in range(len(codes)):
        by_row[codes[sentence] >> 1] += codes[sentence] & 1
        by_outcome[codes[sentence] & 1] += sentence > 0
