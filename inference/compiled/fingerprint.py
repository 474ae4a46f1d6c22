"""A digest of all that goes into a kernel's machine code.

Numba's cache watches only the kernel's own file, so it would run stale code after a change to an
inlined helper or a constant elsewhere. This follows the names that the kernel uses instead.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from enum import EnumType
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba import config

# Their versions are part of every key already.
_LIBRARIES = ("builtins", "math", "numba", "numpy")
# The vector instructions and the compiler's options are this folder's. They are read at import,
# so that a later edit is not taken for the code that is running.
_SOURCES = (file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
_FOUNDATION = hashlib.sha256(b"".join([repr(config.BOUNDSCHECK).encode(), *_SOURCES])).digest()


@cache
def fingerprint(function: Callable[..., Any]) -> str:
    digest = hashlib.sha256(_FOUNDATION)
    for part in _parts(function, set()):
        digest.update(f"{part}\0".encode())
    return digest.hexdigest()


def field_names(kind: Any) -> list[Any]:
    """Of the named tuples in a Numba type. Its own name has only their types."""
    members = getattr(kind, "types", kind if isinstance(kind, tuple) else ())
    return [getattr(kind, "fields", None), *map(field_names, members)]


def _parts(function: Any, seen: set[Any]) -> Iterator[Any]:
    seen.add(function)
    names: list[str] = []
    yield from _code_parts(function.__code__, names)
    closed = [cell.cell_contents for cell in function.__closure__ or ()]
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    for value in [*(function.__defaults__ or ()), *closed, *used]:
        yield from _value_parts(value, names, seen)


def _code_parts(code: CodeType, names: list[str]) -> Iterator[Any]:
    """Without line numbers, so that an edit elsewhere in the file changes nothing."""
    names += code.co_names
    yield code.co_code.hex(), code.co_names, code.co_varnames, code.co_argcount
    for constant in code.co_consts:
        yield from _code_parts(constant, names) if isinstance(constant, CodeType) else [constant]


def _value_parts(value: Any, names: list[str], seen: set[Any]) -> Iterator[Any]:
    if hasattr(value, "py_func"):
        yield value.py_func.__name__, sorted(value.targetoptions.items(), key=repr)
        yield from () if value.py_func in seen else _parts(value.py_func, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if (value, *names) not in seen and value.__name__.partition(".")[0] not in _LIBRARIES:
            seen.add((value, *names))
            for name in (name for name in names if name in vars(value)):
                yield from _value_parts(vars(value)[name], names, seen)
    elif isinstance(value, tuple):
        yield type(value).__name__, getattr(value, "_fields", len(value))
        for member in value:
            yield from _value_parts(member, names, seen)
    elif isinstance(value, EnumType):
        yield repr(dict(value.__members__))
    elif isinstance(value, type):
        yield (
            value.__qualname__,
            getattr(value, "_fields", None),
            getattr(value, "_field_defaults", None),
        )
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes().hex()
    elif callable(value):  # an intrinsic or an overload, whose workings only its file can show
        module = inspect.getmodule(getattr(value, "_defn", value))
        is_own = module is not None and module.__name__.partition(".")[0] not in _LIBRARIES
        yield getattr(value, "__name__", None), _source(module) if is_own else None
    else:
        yield repr(value)


@cache
def _source(module: ModuleType) -> bytes:
    return hashlib.sha256(Path(module.__file__ or "").read_bytes()).digest()
