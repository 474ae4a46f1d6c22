"""The scope in which the library runs a declaration."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import jax
import jax.experimental
import numpyro  # noqa: F401  Threads can deadlock if one starts by importing a part of it.

# NumPyro keeps its handlers in one stack for the whole process, so threads must take turns.
_HANDLERS = threading.RLock()
# JAX 0.8 moved it.
double_precision = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64


@contextmanager
def declaring() -> Iterator[None]:
    """In double precision, and on one thread at a time."""
    with _HANDLERS, double_precision(True):
        yield
