"""The one set of compiler options."""

from collections.abc import Callable
from typing import Any

from numba import njit

# No fast-math: reordered sums would make a seed's result depend on the processor.
kernel: Callable[[Callable[..., Any]], Any] = njit(cache=True, nogil=True, error_model="numpy")
inlined: Callable[[Callable[..., Any]], Any] = njit(
    forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
)
