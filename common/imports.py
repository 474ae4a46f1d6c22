"""Loading large libraries late, by one thread at a time.

Where two threads enter a package by different modules at once, Python hands one of them a module
that is half loaded.
"""

import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

IMPORTING = threading.RLock()


@cache
def load_xarray() -> Any:
    with IMPORTING:
        import xarray

        with suppress(ImportError):  # which xarray would import on some later call, with no lock
            import_module("dask.array")
    return xarray


@cache
def load_arviz() -> Any:
    """With the parts of SciPy and Matplotlib that it needs."""
    with IMPORTING:
        load_xarray()
        import arviz
    return arviz
