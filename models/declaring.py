"""The scope in which the library runs a declaration."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import jax
import numpyro  # noqa: F401  Threads can deadlock if one starts by importing a part of it.

# NumPyro keeps its handlers in one stack for the whole process, so threads must take turns.
_HANDLERS = threading.RLock()


@contextmanager
def declaring() -> Iterator[None]:
    """In double precision, and on one thread at a time."""
    with _HANDLERS, jax.enable_x64(True):
        yield
