"""What a fit's tables share: ranked words, and topics given by number or name."""

from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError


def highest(scores: np.ndarray, n: int) -> np.ndarray:
    """For each row, the columns of its `n` highest scores. Ties go to the earlier column."""
    if n >= scores.shape[1]:
        return np.argsort(-scores, axis=1, kind="stable")
    order = np.empty((len(scores), n), np.intp)
    for row, out in zip(scores, order, strict=True):
        (near,) = np.nonzero(~(-row > np.partition(-row, n - 1)[n - 1]))  # a NaN sorts last
        out[:] = near[np.argsort(-row[near], kind="stable")[:n]]
    return order


def ranked(table: np.ndarray, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(table, index, pd.RangeIndex(1, table.shape[1] + 1, name="rank"))


def listed(table: pd.DataFrame) -> pd.Series:
    """A list for each row, without its blanks."""
    return pd.Series([list(filter(None, row)) for row in table.to_numpy()], table.index)


def topic_number(fit: Any, topic: Any) -> int:
    """That of a topic which the fit shows, given by number or name."""
    by_name, grouping = {name: number for number, name in fit._names.items()}, fit._grouping
    if isinstance(topic, str) and topic in by_name:
        return by_name[topic]
    size = len(grouping.places)
    if isinstance(topic, bool) or not isinstance(topic, int | np.integer) or not 0 <= topic < size:
        named = f", or one of {listing(by_name)}" * bool(by_name)
        raise InputError(f"A topic must be from 0 to {size - 1}{named}, not {topic!r:.40}.")
    if (shown := grouping.number_at(grouping.places[topic])) != topic:
        fate = "set aside" if shown < 0 else f"merged into topic {shown}"
        raise InputError(f"Topic {topic} has been {fate}.")
    return int(topic)
