"""What each segment of a document is about."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..inference.compiled.vectors import in_lanes
from ..inference.scoring.pilot import guess_mixture
from .segmenting.passage import Passage

if TYPE_CHECKING:
    from ..inference.results.fit import Fit

_WORDS, _PASSES, _ALPHA = 6, 12, 0.1


def describe(fit: "Fit", passage: Passage, edges: np.ndarray) -> pd.DataFrame:
    """The topics and words of the segments between these sentences."""
    offsets, everywhere = passage.tokens.sentence_offsets[edges], np.bincount(passage.tokens.words)
    is_known, topic_word = passage.columns >= 0, fit.estimate.topic_word
    in_training = np.where(is_known, fit.word_counts[passage.columns], 0) / fit.word_counts.sum()
    usual = (in_training + everywhere / max(len(passage.tokens.words), 1)) / 2
    rows: list[dict[str, Any]] = []
    upper = fit._upper_level()
    has_upper = upper is not None
    if upper is not None:
        by_upper = np.log(upper[0].to_numpy() @ topic_word[:, passage.columns] + 1e-300)
        log_shares = np.log(upper[1].to_numpy())
    for start, end in pairwise(offsets):
        words, uses = np.unique(passage.tokens.words[start:end], return_counts=True)
        surprise = uses * np.log(uses / max(end - start, 1) / usual[words])
        marked = words[np.argsort(-surprise, kind="stable")[:_WORDS]]
        rows.append({"words": ", ".join(passage.words[word] for word in marked)})
        words, uses = words[is_known[words]], uses[is_known[words]]
        if len(words):
            mixture = _mixture(topic_word[:, passage.columns[words]].T, uses)
            topic = fit._grouping.number_at(fit._grouping.added(mixture).argmax())
            rows[-1]["topic"] = None if topic < 0 else topic
            if has_upper:
                rows[-1]["upper_topic"] = np.argmax(log_shares + by_upper[:, words] @ uses)
    numbers = ["upper_topic"] * has_upper + ["topic"]
    return pd.DataFrame(rows, columns=[*numbers, "words"]).astype(dict.fromkeys(numbers, "Int64"))


def _mixture(likelihoods: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """Its tokens in each topic, when the segment is read as a document of LDA."""
    likelihoods = likelihoods + 1e-300
    scaled = in_lanes(likelihoods / likelihoods.max(1, keepdims=True))
    size = likelihoods.shape[1]
    return guess_mixture(np.full(size, _ALPHA), scaled, uses, _PASSES)[:size]
