"""The one set of compiler options."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit

Decorator = Callable[[Callable[..., Any]], Any]

# No fast-math: reordered sums would make a seed's result depend on the processor.
# No reference counts, which are atomic operations in the inner loops. So a kernel can neither
# allocate nor return an array: its caller passes in the arrays to fill.
_compile = partial(njit, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)

kernel: Decorator = _compile(cache=True, nogil=True)
inlined: Decorator = _compile(forceinline=True, no_cpython_wrapper=True)
