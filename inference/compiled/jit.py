"""The one set of compiler options."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import config, njit

from .machine_code import MachineCode

Decorator = Callable[[Callable[..., Any]], Any]

# No fast-math: reordered sums would make a seed's result depend on the processor.
# No reference counts, which are atomic operations in the inner loops. So a kernel can neither
# allocate nor return an array: its caller passes in the arrays to fill.
_compile = partial(njit, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)

inlined: Decorator = _compile(forceinline=True, no_cpython_wrapper=True)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the machine code on disk, and release the GIL."""
    # Numba's cache watches only the kernel's own file, and would run stale code after a helper
    # changed. It files code by name, so the name carries a digest of all that may be inlined.
    function.__qualname__ += f"_{_source_digest()}"
    compiled = _compile(nogil=True)(function)
    with suppress(RuntimeError):  # Numba found no folder to write in, so each process compiles
        compiled._cache = MachineCode(function)
    return compiled


@cache
def _source_digest() -> str:
    digest = hashlib.blake2b(repr(config.BOUNDSCHECK).encode(), digest_size=6)
    for folder in ("compiled", "gibbs", "predict"):
        for source in sorted((Path(__file__).parents[1] / folder).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()
