"""Which training documents to set aside for calibration, and how to fit the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....corpus.corpus import Corpus
from ....corpus.response import Response
from ...compiled.draws import Purpose, stream
from ...methods import Gibbs, Method

_FOLDS, _ENOUGH, _MOST_SCORED = 5, 400, 1000
_FEWEST_GROUPS = 20  # with fewer, a fold would take a whole class or era with it
_MOST_CHAINS, _WARMUP, _DRAWS, _THIN = 4, 100, 25, 2


class Fold(NamedTuple):
    kept: np.ndarray  # positions to fit
    held: np.ndarray  # positions to predict, all with words


def folds(corpus: Corpus, response: Response, seed: int) -> Iterator[Fold]:
    """A fifth at a time, until enough are held or all have been.

    A new text has no copy in training. Nor has it other parts of its own source there, which is
    what documents with one time out of many often are.
    """
    has_words, rng = ~corpus.is_empty.to_numpy(), stream(seed, Purpose.CALIBRATE)
    choices = [response.values] * (response.kind == "time") + [corpus._originals]
    *apart, singly = (
        *(each for each in choices if len(np.unique(each[has_words])) >= _FEWEST_GROUPS),
        np.arange(len(corpus)),
    )
    groups, count = (*apart, singly)[0], 0
    for chosen in np.array_split(rng.permutation(np.unique(groups[has_words])), _FOLDS):
        is_held = np.isin(groups, chosen) & has_words
        held = rng.permutation(np.flatnonzero(is_held))[:_MOST_SCORED]
        is_kept = ~is_held
        for each in apart:
            if (has_words & (rest := is_kept & ~np.isin(each, each[held]))).any():
                is_kept = rest
        if len(held):
            yield Fold(np.flatnonzero(is_kept), held)
        if (count := count + len(held)) >= _ENOUGH:
            return


def brief(method: Method, is_warm_started: bool = False) -> Method:
    """Long enough to predict about as well as the full run. Averaging chains changes the scores."""
    if not isinstance(method, Gibbs):
        return method
    warmup = _WARMUP if is_warm_started else min(method.warmup, _WARMUP)
    sizes = min(method.chains, _MOST_CHAINS), warmup, min(method.draws, _DRAWS)
    return Gibbs(*sizes, min(method.thin, _THIN))
