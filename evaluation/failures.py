"""A fit that predicts worse than plain word frequencies do, and the likely reason."""

import numpy as np

from ..inference.methods import Gibbs
from ..inference.results.fit import Fit

_MARGIN = 1.005  # one topic is the unigram model, under a little other smoothing
_ALIKE, _LARGEST_SHARE, _OFF_FREQUENCIES, _TOKENS_PER_CELL = 0.9, 0.9, 0.25, 0.2


def failure(name: str, fit: Fit, perplexity: float, unigram: float) -> str:
    """Nothing, unless it failed."""
    if perplexity <= _MARGIN * unigram:
        return ""
    return (
        f"{name} failed: its perplexity of {perplexity:,.1f} is worse than the {unigram:,.1f} of "
        f"plain word frequencies. {_cause(fit)}"
    )


def _cause(fit: Fit) -> str:
    shares, frequencies = fit._model_shares, fit.word_counts / fit.word_counts.sum()
    topics = fit.estimate.topic_word
    mean = shares @ topics
    cure = "Loosen any tight prior, and run it longer."
    if not isinstance(fit.method, Gibbs) and Gibbs in fit._family.methods:
        cure = "Fit it by Gibbs, and loosen any tight prior."
    has_sources = fit._family.other_sources or fit.model._switched_on
    if not has_sources and abs(mean - frequencies).sum() / 2 > _OFF_FREQUENCIES:
        return f"Its topics have not even learned how common each word is. {cure}"
    if len(topics) > 1 and shares.max() > _LARGEST_SHARE:
        return f"One topic has taken {shares.max():.0%} of the tokens. {cure}"
    if len(topics) > 1 and shares @ np.minimum(topics, mean).sum(1) > _ALIKE:
        return f"Its topics are all nearly alike. {cure}"
    if fit.word_counts.sum() < _TOKENS_PER_CELL * topics.size:
        return (
            f"Its {fit.word_counts.sum():,} training tokens are probably too few for "
            f"{len(topics)} topics "
            f"of {topics.shape[1]:,} words. Use fewer topics or more text, or raise min_df."
        )
    return (
        "Either the test documents are unlike the training ones, or a prior makes the topics or "
        "a document's shares too sure of themselves. Let the priors be learned."
    )
