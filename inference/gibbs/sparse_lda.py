"""LDA's kernel for many topics, whose cost follows the length of a word's list.

A token's weight (n[k,w] + beta) * weights[k] splits in two. The first part is 0 off the word's
list. The total of the second is kept up to date, and it is seldom the one that is drawn from.
"""

from typing import Any

import numpy as np

from ..compiled.draws import draw_topic, random_bits, uniform
from ..compiled.jit import inlined, kernel
from ..compiled.vectors import (
    LANES,
    WIDE,
    equal,
    filled,
    floats,
    gather,
    largest,
    load,
    load_wide,
    maximum,
    store,
    total,
    zeros,
)
from .counts import Counts, count_word
from .emission import prefetch_row
from .lists import COUNT_BITS, COUNT_MASK, HAS_ROW, Lists, change_entry, find, place_of
from .mixture import Mixture, count_topic, has_own_priors, open_document, open_topic, use_document
from .text import Text
from .tilts import Dates, set_date

# The running total is summed afresh before rounding can have moved it by a billionth.
_MOST_WEAR = 1e6
_RULING = 0.9  # the share of the weights from which a bound pays


@inlined
def _move(counts: Counts, mixture: Mixture, topic: int, in_corpus: int, in_document: int) -> float:
    """The change in the total of the weights."""
    before = np.float64(mixture.weights[topic])
    count_topic(counts, mixture, topic, in_corpus, in_document)
    return mixture.weights[topic] - before


@inlined
def _weigh_list(lists: Lists, mixture: Mixture, start: int, length: int, own: int) -> Any:
    totals = zeros()
    for block in range(0, length, LANES):
        entries = load(lists.entries, start + block)
        # Less 1, a blank entry is of no topic, where it would be of topic 0.
        others = (entries & COUNT_MASK) - equal((entries - 1) >> COUNT_BITS, own)
        totals = totals + floats(others) * gather(mixture.weights, entries >> COUNT_BITS)
        store(mixture.cumulative, block, totals)
    return totals


@inlined
def _draw_from_row(counts: Counts, mixture: Mixture, row: int, bits: np.uint64) -> int:
    totals = filled(load_wide(mixture.weights, 0), 0)
    for block in range(0, len(mixture.weights), WIDE):
        smoothed = floats(load_wide(counts.word_topic, (row, block))) + mixture.beta
        totals = totals + smoothed * load_wide(mixture.weights, block)
        store(mixture.cumulative, block, totals)
    return draw_topic(mixture.cumulative, totals, bits, counts.num_topics)


@inlined
def _redraw(
    counts: Counts, mixture: Mixture, word: int, old: int, mass: float, key: np.uint64, token: int
) -> int:
    """Move a token within its word's counts, and give its topic, or -1 if they are untouched.

    `mass` is the total of the weights without it.
    """
    lists, bits = counts.lists, random_bits(key, 2 * token)
    start, length = place_of(lists, word)
    if length == HAS_ROW:
        counts.word_topic[start, old] -= 1
        new = _draw_from_row(counts, mixture, start, bits)
        counts.word_topic[start, new] += 1
        return new
    totals, smoothing = _weigh_list(lists, mixture, start, length, old), mixture.beta * mass
    if uniform(key, 2 * token + 1) * (total(totals) + smoothing) < smoothing:
        new = _draw_from_row(counts, mixture, len(counts.word_topic) - 1, bits)
        count_word(counts, lists, word, old, -1)
        count_word(counts, lists, word, new, 1)
        return new
    chosen = np.uint64(start + draw_topic(mixture.cumulative, totals, bits, length))
    new = lists.entries[chosen] >> COUNT_BITS
    if new == old:
        return -1
    lists.entries[chosen] += 1
    change_entry(lists, word, find(lists, start, length, old), old, -1)
    return new


@inlined
def _is_ruled(
    dates: Dates | None, lists: Lists, mixture: Mixture, word: int, old: int, mass: float
) -> bool:
    """Times turn topics into eras. Then lists are long, but one topic holds most of a document."""
    if dates is None:
        return False
    return mixture.weights[old] > _RULING * mass and place_of(lists, word)[1] != HAS_ROW


@inlined
def _stays(lists: Lists, mixture: Mixture, word: int, old: int, mass: float, share: float) -> bool:
    """Given a uniform `share`. A bound on the other topics' weight seldom leaves it in doubt."""
    (start, length), own, most = place_of(lists, word), zeros(), zeros()
    for block in range(0, length, LANES):
        entries = load(lists.entries, start + block)
        uses, is_own = floats(entries & COUNT_MASK), floats(equal(entries >> COUNT_BITS, old))
        own, most = own + uses * is_own, maximum(most, uses)
    weight = np.float64(mixture.weights[old])
    kept = (total(own) - 1 + mixture.beta) * weight
    if share * (kept + (largest(most) + mixture.beta) * (mass - weight)) < kept:
        return True
    listed = total(_weigh_list(lists, mixture, start, length, old))
    return share * (listed + mixture.beta * mass) < kept


@kernel
def sweep(text: Text, counts: Counts, topics: np.ndarray, mixture: Mixture, key: np.uint64) -> None:
    mass, wear, in_document = 0.0, np.inf, mixture.tokens_per_topic
    for topic in range(counts.num_topics):
        count_topic(counts, mixture, topic, 0, 0)
    for position in range(len(text.document_offsets) - 1):
        first, end = text.document_offsets[position], text.document_offsets[position + 1]
        use_document(mixture, mixture.by_document, position)
        if set_date(mixture.dates, position) or has_own_priors(mixture.by_document):
            open_document(counts, mixture, topics[:0], None)
            wear = np.inf
        for token in range(first, end):
            mass += _move(counts, mixture, topics[np.uint64(token)], 0, 1)
            wear += mass
        for token in range(first, end):
            prefetch_row(text, counts, counts.lists, token)
            word, old = text.words[np.uint64(token)], topics[np.uint64(token)]
            weight, wear = mixture.weights[old], wear + mass
            without = mass + _move(counts, mixture, old, -1, -1)
            if wear > _MOST_WEAR * without:
                without = wear = 0.0
                for each in mixture.weights:
                    without += each
                mass = without + (np.float64(weight) - mixture.weights[old])
            if not _is_ruled(mixture.dates, counts.lists, mixture, word, old, without):
                new = _redraw(counts, mixture, word, np.int64(old), without, key, token)
            elif _stays(counts.lists, mixture, word, np.int64(old), without, uniform(key, ~token)):
                new = -1
            else:
                own, mixture.weights[old] = mixture.weights[old], 0
                new = _redraw(counts, mixture, word, np.int64(old), without - own, key, token)
                mixture.weights[old] = own
            if new < 0:
                # Most tokens stay. Once the processor guesses so, the next need not wait for this.
                counts.tokens_per_topic[old] += 1
                in_document[old] += 1
                mixture.weights[old] = weight
            else:
                topics[np.uint64(token)] = new
                open_topic(counts, mixture, mixture.births, new)  # which leaves the mass as it is
                mass = without + _move(counts, mixture, np.uint16(new), 1, 1)
        for token in range(first, end):
            wear += mass
            mass += _move(counts, mixture, topics[np.uint64(token)], 0, -1)
