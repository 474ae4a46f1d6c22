"""Tables of ranked words."""

import numpy as np
import pandas as pd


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
