"""Each word's few likely topics in one document, and a table to draw from all its others."""

from typing import NamedTuple

import numpy as np

from ..compiled.jit import inlined, kernel

# A topic is shortlisted if it has this share of the word's likelihood * guess.
_LEAST_SHARE = 0.01
# Weighing this many more topics costs no more than drawing from the table.
_FEWEST_LEFT_OUT = 20
_RESOLUTION = 2.0**31


class Shortlists(NamedTuple):
    offsets: np.ndarray  # (words + 1,) into the next two
    topics: np.ndarray
    likelihoods: np.ndarray
    rest: np.ndarray  # (words,) the sum of likelihood * guess over the topics left out
    table: np.ndarray  # (words, topics, 2) Walker's thresholds and aliases for those topics
    inverse_guess: np.ndarray  # (topics,)


def shortlist(likelihoods: np.ndarray, guess: np.ndarray) -> tuple[Shortlists, np.ndarray]:
    """The shortlists, and each word's likelihood under the mixture `guess`."""
    words, size = len(likelihoods), len(guess)
    room = words * min(size, int(1 / _LEAST_SHARE) + _FEWEST_LEFT_OUT) + 1
    lists = Shortlists(
        np.zeros(words + 1, np.uint32),
        np.empty(room, np.uint32),
        np.empty(room, np.float32),
        np.zeros(words),
        np.empty((words, size, 2), np.uint32),
        1 / guess,
    )
    masses = np.empty(words)
    _fill(lists, likelihoods, guess, masses, np.empty(size), np.empty(size + 1, np.uint32))
    return lists, masses


@inlined
def draw_left_out(lists: Shortlists, word: int, bits: np.uint64) -> np.uint32:
    """A topic off the word's shortlist, in proportion to likelihood * guess."""
    scaled = (bits >> np.uint64(24)) * np.uint64(len(lists.inverse_guess))
    cell, fraction = scaled >> np.uint64(40), (scaled >> np.uint64(9)) & np.uint64(2**31 - 1)
    alias = lists.table[word, cell, 1]
    return np.uint32(cell) if fraction < lists.table[word, cell, 0] else alias


@kernel
def _fill(
    lists: Shortlists,
    likelihoods: np.ndarray,
    guess: np.ndarray,
    masses: np.ndarray,
    weights: np.ndarray,
    queue: np.ndarray,
) -> None:
    size, end = len(guess), 0
    for word in range(len(masses)):
        mass = 0.0
        for topic in range(size):
            weights[topic] = likelihoods[word, topic] * guess[topic]
            mass += weights[topic]
        masses[word], least, left_out = mass, mass * _LEAST_SHARE, 0
        for topic in range(size):
            left_out += weights[topic] < least
        if left_out < _FEWEST_LEFT_OUT:
            least = 0.0
        rest = 0.0
        for topic in range(size):
            if weights[topic] >= least:
                lists.topics[end], lists.likelihoods[end] = topic, likelihoods[word, topic]
                weights[topic] = 0.0
                end += 1
            rest += weights[topic]
        lists.offsets[word + 1], lists.rest[word] = end, rest
        if rest > 0:
            _fill_table(lists.table[word], weights, size / rest, queue)


@inlined
def _fill_table(table: np.ndarray, weights: np.ndarray, scale: float, queue: np.ndarray) -> None:
    """Top up each light cell from a heavy one. The light ones queue first, and the heavy after."""
    size = len(weights)
    lights, heavy = 0, size
    for topic in range(size):
        weights[topic] *= scale
        table[topic, 0], table[topic, 1] = 0, topic
        queue[lights] = queue[heavy - 1] = topic
        is_light = weights[topic] < 1
        lights, heavy = lights + is_light, heavy - (not is_light)
    light = 0
    while heavy < size:
        donor = queue[heavy]
        left = weights[donor]
        # A donor that has turned light is next in the queue, since the heavy follow the light.
        while left >= 1 and light < heavy:
            topic = queue[light]
            table[topic, 0], table[topic, 1] = np.int64(weights[topic] * _RESOLUTION), donor
            left -= 1 - weights[topic]
            light += 1
        weights[donor] = min(left, 1.0)
        heavy += 1
