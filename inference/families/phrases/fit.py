"""What a fit says about phrases and syntax."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ....common.checks import check_integer
from ....common.errors import InputError
from ....models.hmmlda import HMMLDA
from ...means.estimate import PhraseTables
from ....analysis.tables import highest
from ....analysis.words import LEAST_USES

if TYPE_CHECKING:
    from ...results.fit import Fit

_LEAST_PHRASE_USES = 1.0  # on average over the draws


def top_phrases(fit: "Fit", n: int = 10) -> pd.DataFrame:
    """A row for each topic, with its `n` most used phrases. A topic with fewer ends in "".

    A phrase is a whole run of two to eight linked words that recurs in the training corpus.
    """
    check_integer("n", n)
    if (tables := fit.estimate.phrases) is None:
        raise InputError(
            f"{type(fit.model).__name__} has no phrases. "
            "Fit a phrase model, such as TNG, PDLDA, NTSeg or NNTM."
        )
    phrases = _kept_phrases(tables)
    ranks = pd.Series(phrases[:, 0]).groupby(phrases[:, 0]).cumcount().to_numpy()
    table = np.full((fit.num_topics, min(n, max(len(fit.vocabulary), len(phrases)))), "", object)
    for rank, (topic, *words) in zip(ranks[ranks < n], phrases[ranks < n], strict=True):
        table[topic, rank] = " ".join(fit.vocabulary[word] for word in words if word >= 0)
    return _ranked(table, fit.topic_shares.index)


def ends_known_pair(fit: "Fit", words: np.ndarray) -> np.ndarray:
    """Whether each word and the one before it stand together in some phrase of the fit.

    A training document has a weight for each of its own pairs, even one that occurs just there.
    """
    assert fit.estimate.phrases is not None
    spelled, words = _kept_phrases(fit.estimate.phrases)[:, 1:].astype(np.int64), words.astype(int)
    return np.isin(np.roll(words, 1) << 32 | words, spelled[:, :-1] << 32 | spelled[:, 1:])


def _kept_phrases(tables: PhraseTables) -> np.ndarray:
    """Those that are not a rare draw's accident, the most used first."""
    order = np.argsort(-tables.uses, kind="stable")
    return tables.phrases[order[tables.uses[order] >= _LEAST_PHRASE_USES]]


def syntax_classes(fit: "Fit", n: int = 10) -> pd.DataFrame:
    """A row for each of HMM-LDA's syntax classes, with its `n` likeliest words.

    A class that uses fewer ends in "". `fit.parameters["class_shares"]` has each one's tokens.
    """
    check_integer("n", n)
    if not isinstance(fit.model, HMMLDA):
        raise InputError(f"{type(fit.model).__name__} has no syntax classes. Fit HMMLDA.")
    found = fit.estimate.parameters
    totals = found["class_shares"][1:, None] * fit.num_tokens + len(fit.vocabulary) * found["omega"]
    uses = found["class_word"] * totals - found["omega"]
    order = highest(uses, n)
    is_used = np.take_along_axis(uses, order, 1) >= LEAST_USES
    table = np.where(is_used, np.array(fit.vocabulary, object)[order], "")
    return _ranked(table, pd.RangeIndex(1, len(table) + 1, name="class"))


def listed(table: pd.DataFrame) -> pd.Series:
    """A list for each row, without its blanks."""
    return pd.Series([list(filter(None, row)) for row in table.to_numpy()], table.index)


def _ranked(table: np.ndarray, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(table, index, pd.RangeIndex(1, table.shape[1] + 1, name="rank"))
