"""The order of a phrase model's sweep.

A word with no neighbour is LDA's in every phrase model. Without stop words, about half have none.
In each document those go first, through LDA's own kernel, which is twice as fast.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.draws import random_bits
from ...compiled.jit import inlined
from ...compiled.vectors import prefetch
from ...gibbs.counts import Counts
from ...gibbs.lda import redraw_tokens
from ...gibbs.mixture import Mixture, open_document, use_response
from ...gibbs.text import Text
from .tables import TABLES, Tables

_LOOK_AHEAD = 6


class Walk(NamedTuple):
    text: Text
    lone: Text
    lone_tokens: np.ndarray  # their positions in the text
    paired_tokens: np.ndarray
    paired_offsets: np.ndarray  # of the documents

    @classmethod
    def of(cls, text: Text, follows: np.ndarray) -> "Walk":
        is_paired = follows | np.roll(follows, -1)
        lone, paired = (np.flatnonzero(each).astype(np.uint32) for each in (~is_paired, is_paired))
        offsets = lone.searchsorted(text.document_offsets)
        lone_text = text._replace(words=text.words[lone], document_offsets=offsets)
        return cls(text, lone_text, lone, paired, text.document_offsets - offsets)


@inlined
def begin_document(
    walk: Walk,
    counts: Counts,
    topics: np.ndarray,
    mixture: Mixture,
    undrawn: np.ndarray | None,
    document: int,
    lone_topics: np.ndarray,
    key: np.uint64,
) -> int:
    """Open it, and redraw its lone words. Gives the draws from its mixture."""
    start, end = walk.text.document_offsets[document], walk.text.document_offsets[document + 1]
    use_response(mixture, document)
    if undrawn is None:
        draws = open_document(counts, mixture, topics[start:end], None)
    else:
        draws = open_document(counts, mixture, topics[start:end], undrawn[start:end])
    first, last = walk.lone.document_offsets[document], walk.lone.document_offsets[document + 1]
    for place in range(np.uint64(first), np.uint64(last)):
        lone_topics[place] = topics[walk.lone_tokens[place]]
    redraw_tokens(
        walk.lone, counts, lone_topics, mixture, mixture.pull, document, random_bits(key, -1)
    )
    for place in range(np.uint64(first), np.uint64(last)):
        topics[walk.lone_tokens[place]] = lone_topics[place]
    return draws


@inlined
def paired_token(walk: Walk, counts: Counts, tables: Tables, place: int) -> np.int64:
    """It also starts loading what a later one needs."""
    ahead = walk.paired_tokens[np.uint64(min(place + _LOOK_AHEAD, len(walk.paired_tokens) - 1))]
    word = walk.text.words[ahead]
    prefetch(tables.entries, (tables.slab_of[ahead], 0))
    prefetch(counts.word_topic, (word, 0))
    prefetch(counts.word_topic, (word, counts.num_topics - 1))
    for kind in range(TABLES):
        prefetch(tables.contexts, (word, kind, 0))
        prefetch(tables.contexts, (word, kind, tables.contexts.shape[2] - 1))
    return np.int64(walk.paired_tokens[np.uint64(place)])
