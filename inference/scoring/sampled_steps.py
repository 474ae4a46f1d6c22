"""Each step's topic in a new document, by running a model's own sampler under fixed topics."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from ...corpus.tokens import Tokens
from ..gibbs.fixed import sweeps_under
from ..gibbs.state import Sampler
from ..means.estimate import Learned
from .document import Document
from .predictor import Predictor

# Copies of the document to sample side by side, and their sweeps before and while counting.
WORD_COPIES = 16
_OF_WORDS, _OF_SENTENCES = (WORD_COPIES, 50, 150), (256, 6, 10)
_FILTERS = 16


def sampled_steps(
    sampler_for: Callable[[Tokens, int], Sampler],
    chain: Learned,
    document: Document,
    seed: int,
    thrift: int,
    filters: Predictor | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each step's topic, and the chance that it differs from the last step's.

    Sentences can stick in Gibbs sweeps. So their many copies start from the draws of particle
    `filters`, which weigh the modes rightly.
    """
    (count, warmup, kept), start = _OF_WORDS if filters is None else _OF_SENTENCES, None
    count, size = count // thrift, len(chain.topic_word)
    if filters is not None:
        start = filters.paths(document, _FILTERS // thrift, count * thrift // _FILTERS).ravel()
    used, words = np.unique(document.words, return_inverse=True)
    lengths = np.diff(document.step_offsets)
    copies = Tokens.without_text(
        np.tile(words, count), np.tile(lengths, count), np.full(count, len(lengths))
    )
    sampler, rng = sampler_for(copies, len(used)), document.stream(seed, 1)
    sweeps = sweeps_under(sampler, chain.topic_word[:, used], chain.parameters, rng, start)
    cells = np.tile(np.arange(len(lengths)), count) * size
    counts, changes = np.zeros(len(lengths) * size), np.zeros(len(lengths))
    for topics in islice(sweeps, warmup, warmup + kept):
        np.add.at(counts, cells + topics, 1.0)
        changes[1:] += np.count_nonzero(np.diff(topics.reshape(count, -1)), axis=0)
    return counts.reshape(len(lengths), -1) / (count * kept), changes / (count * kept)
