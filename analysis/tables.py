"""Tables of ranked words."""

import numpy as np
import pandas as pd


def highest(scores: np.ndarray, n: int) -> np.ndarray:
    return np.argsort(-scores, axis=1, kind="stable")[:, :n]


def ranked(table: np.ndarray, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(table, index, pd.RangeIndex(1, table.shape[1] + 1, name="rank"))


def listed(table: pd.DataFrame) -> pd.Series:
    """A list for each row, without its blanks."""
    return pd.Series([list(filter(None, row)) for row in table.to_numpy()], table.index)
