"""The one set of compiler options."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from numba import njit

from .compilers import HelperCompiler, KernelCompiler
from .machine_code import MachineCode

Decorator = Callable[[Callable[..., Any]], Any]

# No fast-math: reordered sums would make a seed's result depend on the processor.
# No reference counts, which are atomic operations in the inner loops. So a kernel can neither
# allocate nor return an array: its caller passes in the arrays to fill.
_compile = partial(njit, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)

inlined: Decorator = _compile(
    forceinline=True, no_cpython_wrapper=True, pipeline_class=HelperCompiler
)
# For a long helper that is seldom reached, and from several places.
called: Decorator = _compile(no_cpython_wrapper=True, pipeline_class=HelperCompiler)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the machine code on disk, and release the GIL."""
    compiled = _compile(nogil=True, pipeline_class=KernelCompiler)(function)
    with suppress(RuntimeError):  # Numba found no folder to write in, so each process compiles
        compiled._cache = MachineCode(function)
    return compiled
