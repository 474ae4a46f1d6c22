"""Where the upper topics start: as groups of the pilot's topics that share documents."""

import numpy as np

from ....models.priors import Priors
from ....models.two_level import TwoLevelModel
from ...gibbs.counts import Counts
from ...gibbs.group import ShardGroup
from ...gibbs.shard import Shard
from ...means.documents import count_by_document
from .upper import UpperSampler

_DOCUMENTS_PER_BLOCK = 1024
_OWN, _OTHERS = 2.0, 1.0  # an upper topic's concentration on its group, and on all the topics


def start_upper(
    model: TwoLevelModel, group: ShardGroup, priors: Priors, knows_alpha: bool
) -> Priors:
    if "alpha" in model.learned_priors and not knows_alpha:
        together = np.sum(group.read(_company, model.num_topics), axis=0)
        members = _groups(together, model.num_upper_topics)
        alpha = _OWN * members / members.sum(1, keepdims=True) + _OTHERS / model.num_topics
        priors = priors | {"alpha": alpha}
    group.read(_place, priors)
    return priors


def _company(shard: Shard, _: Counts, size: int) -> np.ndarray:
    """How much each two topics occur together. Whole numbers, so no library's sum differs."""
    offsets, together = shard.sampler.text.document_offsets, np.zeros((size, size))
    for first in range(0, len(offsets) - 1, _DOCUMENTS_PER_BLOCK):
        documents = slice(first, first + _DOCUMENTS_PER_BLOCK)
        counts = count_by_document(offsets, documents, shard.progress.topics, None, size)
        shares = np.floor(counts / np.sqrt(counts.sum(1, keepdims=True) + 1) * 64)
        together += shares.T @ shares
    return together


def _groups(together: np.ndarray, count: int) -> np.ndarray:
    """(groups, topics) whether a topic is a member. With too few topics, groups repeat."""
    from scipy.cluster.hierarchy import cut_tree, linkage

    size = len(together)
    if count >= size:
        return np.arange(count)[:, None] % size == np.arange(size)
    profiles = np.sqrt(together / np.maximum(together.sum(1, keepdims=True), 1))
    return np.arange(count)[:, None] == cut_tree(linkage(profiles, "ward"), count)[:, 0]


def _place(shard: Shard, _: Counts, priors: Priors) -> None:
    assert isinstance(shard.sampler, UpperSampler)
    shard.progress.arrays["upper"] = shard.sampler.first_upper(shard.progress.topics, priors)
