"""Posterior predictive checks: does text simulated from a fit look like the real text?"""

from itertools import islice

import numpy as np
import pandas as pd

from ..analysis.documents import sum_by_sentence
from ..analysis.words import relevance
from ..common.errors import InputError
from ..corpus.corpus import Corpus
from ..corpus.tokens import Tokens, first_members, owners
from ..inference.compiled.draws import Purpose, stream
from ..inference.results.fit import Fit
from ..inference.scoring.replicas import replicas

_REPLICAS, _MOST_TOKENS = 40, 100_000
# A gap counts when chance does not explain it, and it is large enough to matter.
_FAR_DEVIATIONS, _FAR_SHARE = 3.5, 0.03


def predictive_checks(fit: Fit, corpus: Corpus, seed: int) -> pd.DataFrame:
    """Each statistic of the real text, beside its mean and range in simulated copies."""
    rng = stream(seed, Purpose.REPLICATE)
    tokens = _sample(fit._aligned(corpus).tokens, rng)
    log_topic_word = relevance(fit, 1)

    def statistics(tokens: Tokens) -> dict[str, float]:
        runs = {"run_length": _run_length(tokens, log_topic_word)} if corpus.has_order else {}
        return runs | {"burstiness": _burstiness(tokens)}

    copies = islice(replicas(fit.model, fit.estimate, tokens, rng), _REPLICAS)
    simulated, observed = pd.DataFrame(map(statistics, copies)), pd.Series(statistics(tokens))
    gap = (observed - simulated.mean()).abs()
    is_far = (gap > _FAR_DEVIATIONS * simulated.std()) & (gap > _FAR_SHARE * observed)
    columns = {
        "observed": observed,
        "simulated": simulated.mean(),
        "lowest": simulated.min(),
        "highest": simulated.max(),
        "reproduced": ~is_far,
    }
    return pd.DataFrame(columns).rename_axis("check")


def _sample(tokens: Tokens, rng: np.random.Generator) -> Tokens:
    if not len(tokens.words):
        raise InputError("There is nothing to check: the topics know none of the corpus's words.")
    lengths = np.diff(tokens.document_token_offsets)
    order = rng.permutation(np.flatnonzero(lengths))
    return tokens.take(order[: 1 + lengths[order].cumsum().searchsorted(_MOST_TOKENS)])


def _run_length(tokens: Tokens, log_topic_word: np.ndarray) -> float:
    """The mean number of sentences in a row that have one best topic.

    Each sentence is judged by its words alone. The model's own inference would put into the real
    text the very runs that are being checked.
    """
    best = sum_by_sentence(tokens, log_topic_word)[np.diff(tokens.sentence_offsets) > 0].argmax(1)
    opens_run = first_members(tokens.sentence_steps.document_offsets) | (best != np.roll(best, 1))
    return len(best) / opens_run.sum()


def _burstiness(tokens: Tokens) -> float:
    """The share of tokens that repeat an earlier word of their document."""
    pairs = owners(tokens.document_token_offsets) << 32 | tokens.words
    return float(np.mean(np.diff(np.sort(pairs), prepend=-1) == 0))
