"""A phrase model's topics and links, drawn together given a document's mixture.

A word's state is its topic, plus the number of topics if it is linked.
"""

from typing import NamedTuple

import numpy as np

from ....corpus.tokens import members_of
from ...compiled.draws import draw_topic, random_bits, uniform
from ...compiled.jit import inlined
from ...compiled.special import log_of, times
from ...compiled.vectors import LANES, in_lanes, lane_zeros, load, store, total, zeros
from ...means.estimate import PhraseTables
from ..document import Document
from .path import NO_DRAW, Path


class Links(NamedTuple):
    """The arrays are (tokens, 2, padded topics): for a break, and for a link."""

    emissions: np.ndarray
    onward: np.ndarray  # the chance of the next word's break or link
    forward: np.ndarray
    scratch: np.ndarray
    num_topics: int
    copies_topic: bool

    @classmethod
    def of(
        cls, emissions: np.ndarray, document: Document, tables: PhraseTables, copies_topic: bool
    ) -> "Links":
        link = tables.link[document.words] * np.roll(document.follows, -1)[:, None]
        onward = np.broadcast_to(np.stack([1 - link, link], 1), emissions.shape)
        size, forward = emissions.shape[2], lane_zeros(emissions.shape)
        arrays = in_lanes(emissions), in_lanes(onward), forward, lane_zeros((size,))
        return cls(*arrays, size, copies_topic)


def linked_chances(
    document: Document, tables: PhraseTables, base: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By word and row, its chance if linked: from its pair's own weight, and from backing off."""
    (rows, num_words), words = base.shape, document.words.astype(np.int64)
    before = np.roll(words, 1)
    firsts = (before * num_words + words) * rows
    starts, ends = tables.cells.searchsorted([firsts, firsts + rows])
    cells, own = members_of(starts, ends)[0], np.zeros((len(words), rows))
    own[np.repeat(np.arange(len(words)), ends - starts), tables.cells[cells] % rows] = (
        tables.weights[cells]
    )
    follows = document.follows[:, None]
    return own * follows, tables.backoff[before] * base.T[words] * follows


@inlined
def redraw_links(links: Links, theta: np.ndarray, path: Path, key: np.uint64) -> float:
    """Forward filtering and backward sampling. Gives the log-likelihood."""
    emissions, onward, forward, scratch, size, copies_topic = links
    breaking, linking, scale, product = np.float32(1), np.float32(0), np.float32(0), (0.0, 1.0)
    for token in range(len(forward)):
        breaks, joins = zeros(), zeros()
        for block in range(0, len(theta), LANES):
            mixture = load(theta, block)
            source = load(scratch, block) * scale if copies_topic else mixture * linking
            alone = mixture * breaking * load(emissions, (token, 0, block))
            linked = source * load(emissions, (token, 1, block))
            store(forward, (token, 0, block), alone)
            store(forward, (token, 1, block), linked)
            going = (alone + linked) * load(onward, (token, 1, block))
            store(scratch, block, going)
            breaks, joins = (
                breaks + (alone + linked) * load(onward, (token, 0, block)),
                joins + going,
            )
        breaking, linking = total(breaks), total(joins)
        product, scale = times(product, breaking + linking), np.float32(1) / (breaking + linking)
        breaking, linking = breaking * scale, linking * scale
    topic, link = 0, np.int64(0)
    for token in range(len(forward) - 1, -1, -1):
        bits = random_bits(key, token)
        if not (link and copies_topic):
            totals = zeros()
            for block in range(0, len(theta), LANES):
                either = load(forward, (token, 0, block)) + load(forward, (token, 1, block))
                totals = totals + either * load(onward, (token, link, block))
                store(scratch, block, totals)
            topic = draw_topic(scratch, totals, bits, size)
        weights = forward[np.uint64(token), :, np.uint64(topic)]
        link = np.int64(uniform(bits, 1) * (weights[0] + weights[1]) < weights[1])
        path.states[np.uint64(token)] = topic + link * size
        path.rows[np.uint64(token)] = NO_DRAW * (link & copies_topic)
    return log_of(product)
