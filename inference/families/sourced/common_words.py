"""The words that would lead many topics, and the prior that moves them to the background.

The likelihood can hardly tell whether such a word belongs to the background or to all those topics.
"""

import math
from typing import Any

import numpy as np

from ....analysis.tables import highest
from ....corpus.corpus import Corpus
from ...gibbs.runner import GibbsRun
from ...methods import Gibbs

_PILOT = Gibbs(chains=1, warmup=30, draws=2, thin=5)
_MOST_TOPICS, _MOST_TOKENS = 20, 1_000_000
_TOP_WORDS, _USUAL_SHARE, _FEWEST_LED = 10, 0.2, 3


def background_seeds(model: Any, corpus: Corpus) -> np.ndarray:
    """By word, the counts that the background's prior adds. They depend on no seed.

    A short pilot is fitted without them. A word then gets its uses, times the share of the topics
    that have it among their top words, beyond a usual share.
    """
    size = min(model.num_topics, _MOST_TOPICS)
    if size < _FEWEST_LED:
        return np.zeros(len(corpus.vocabulary))
    pilot = type(model)(size, background=True, repeats=model.repeats, background_strength=0)
    stride = math.ceil(corpus.num_tokens / _MOST_TOKENS)
    sample = corpus if stride == 1 else corpus.take(np.flatnonzero(~corpus.is_empty)[::stride])
    run = GibbsRun(pilot, sample, _PILOT, seed=0, workers=1)
    run.start(None, progress=False)
    run.run(False, lambda: None)
    top = highest(run.estimates()[0].topic_word, _TOP_WORDS)
    led = np.bincount(top.ravel(), minlength=len(corpus.vocabulary))
    seeds = corpus._word_counts * np.maximum(led / size - _USUAL_SHARE, 0) * (led >= _FEWEST_LED)
    room = model.background_strength * corpus.num_tokens
    return np.floor(seeds * room / max(seeds.sum(), room))
