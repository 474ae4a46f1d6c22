"""Loading large libraries late, by one thread at a time.

Where two threads enter a package by different modules at once, Python hands one of them a module
that is half loaded.
"""

import threading
from functools import cache
from typing import Any

IMPORTING = threading.RLock()


@cache
def load_xarray() -> Any:
    with IMPORTING:
        import xarray

        xarray.DataArray([0]).to_numpy()  # on first use it imports Dask, if that is installed
    return xarray


@cache
def load_arviz() -> Any:
    """With the parts of SciPy and Matplotlib that it needs."""
    with IMPORTING:
        load_xarray()
        import arviz
    return arviz
