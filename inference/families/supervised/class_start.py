"""Where a chain of a model of time or labels starts."""

import numpy as np

from ....models.disclda import DiscLDA
from ...gibbs.counts import Counts
from ...gibbs.shard import Shard


def topics_by_class(codes: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """For each token, a random topic from a stretch that its class has. A larger class's is wider.

    Sweeps seldom part two classes that have come to share a topic.
    """
    widths = np.sqrt(np.bincount(codes))
    places = (widths.cumsum()[codes] - widths[codes] * rng.random(len(codes))) / widths.sum()
    return np.minimum(places * size, size - 1).astype(np.uint16)


def token_classes(shard: Shard) -> np.ndarray | None:
    if shard.response is None or not shard.response.classes:
        return None
    return np.repeat(shard.response.codes, np.diff(shard.tokens.document_token_offsets))


def keep_to_blocks(shard: Shard, _: Counts, model: DiscLDA, keys: np.ndarray) -> None:
    """A token in another class's topic moves to one that it may have."""
    codes = token_classes(shard)
    assert shard.response is not None
    assert codes is not None
    allowed, sides = model._blocks(len(shard.response.classes))
    topics, shared = shard.progress.topics, np.count_nonzero(sides == 0)
    stray = (topics >= shared) & ((topics < allowed[codes, shared]) | (topics > allowed[codes, -1]))
    topics[stray] = allowed[codes[stray], shard.rng(keys).integers(len(sides), size=stray.sum())]
