"""Sums from which that of any run of values is one subtraction."""

from typing import Any

import numpy as np


def running_totals(values: Any, dtype: Any = None) -> np.ndarray:
    """Along the first axis: 0, the first value, the sum of the first two, and so on."""
    values = np.asarray(values)
    totals = np.zeros((len(values) + 1, *values.shape[1:]), dtype or values[:0].cumsum().dtype)
    np.cumsum(values, 0, totals.dtype, totals[1:])
    return totals
