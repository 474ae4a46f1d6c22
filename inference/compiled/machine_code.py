"""Compiled kernels on disk, where no fault of the disk can stop a run or change its result."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile

from .fingerprint import field_names, fingerprint
from .notices import announce

_VERSIONS = sys.version, np.__version__, numba.__version__, llvmlite.__version__
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class MachineCode(FunctionCache):
    """Numba's cache for one kernel, in Numba's folder. Any failure to read or write is a miss."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._cache_file = _Entries(self.cache_path, name, None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (found := super().load_overload(signature, context)) is None:
            announce(has_ended=False)
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        announce(has_ended=True)
        super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        types = field_names(getattr(signature, "args", signature))
        return signature, types, codegen.magic_tuple(), fingerprint(self._py_func)

    def _guard_against_spurious_io_errors(self) -> suppress:
        return suppress(Exception)


class _Entries(IndexDataCacheFile):
    """A file for each key, which holds the types and the processor, and is named after it.

    Numba numbers its files and lists them in an index. Two processes can take the same number,
    and the index then leads from one's types to the other's code.
    """

    def save(self, key: Any, code: Any) -> None:
        content = self._dump((key, code))
        with self._open_for_write(self._path(key)) as file:
            file.write(hashlib.sha256(content).digest() + content)

    def load(self, key: Any) -> Any:
        stored = self._path(key).read_bytes()
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return None
        stored_key, code = pickle.loads(content)
        return code if stored_key == key else None  # two types can print alike

    def _path(self, key: Any) -> Path:
        digest = hashlib.sha256(repr((key, _VERSIONS)).encode())
        return Path(self._index_path).with_suffix(f".{digest.hexdigest()[:24]}.nbc")
