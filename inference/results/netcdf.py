"""A nest of settings and arrays as one netCDF file. docs/saving.md describes the format."""

import io
import json
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import InputError
from ...common.files import FileKind, PathLike, checked_destination, write_atomically
from ...common.imports import load_xarray

FORMAT_VERSION = 8
_GROUP, _VERSION_ATTRIBUTE = "topiczoo", "topiczoo_format"
_DASK_SETTINGS = threading.Lock()
_FEWEST_TO_COMPACT = 10_000  # numbers
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def _off_the_main_thread[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """On the main thread, h5py's finalisers would often swallow a Ctrl-C."""

    @wraps(function)
    def run(*arguments: P.args, **options: P.kwargs) -> R:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function, *arguments, **options).result()

    return run


@_off_the_main_thread
def _is_fit(path: Path) -> bool:
    import h5py

    try:
        with path.open("rb") as raw, h5py.File(raw) as file:
            return _VERSION_ATTRIBUTE in file.attrs
    except OSError:  # a fit that was cut off may be saved again
        return h5py.is_hdf5(path)


FIT_FILE = FileKind("a topiczoo fit", _is_fit)


@_off_the_main_thread
def write(path: PathLike, header: dict[str, Any], traces: Any = None) -> Path:
    """The header is JSON, but for the arrays in its "content". `traces` is a tree for ArviZ."""
    load_xarray()
    from xarray import Dataset, DataTree

    path = checked_destination(path, FIT_FILE)
    arrays: dict[str, np.ndarray] = {}
    header = header | {"content": _without_arrays(header["content"], (), arrays)}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    tree = DataTree() if traces is None else traces.copy()
    tree[_GROUP] = Dataset(
        {
            name: ([f"{name}.{n}" for n in range(each.ndim)], _compact(each))
            for name, each in arrays.items()
        }
    )
    tree.attrs = {_VERSION_ATTRIBUTE: FORMAT_VERSION, "topiczoo_version": version("topiczoo")}
    checked = {"zlib": True, "shuffle": True, "complevel": 1, "fletcher32": True}
    encoding = {node.path: dict.fromkeys(node.data_vars, checked) for node in tree.subtree}
    # Built in memory, because HDF5 copes badly with a disk that fills up.
    with _away_from_any_cluster():
        written = tree.to_netcdf(engine="h5netcdf", encoding=encoding)
    return write_atomically(path, written)


@_off_the_main_thread
def read(path: Path) -> dict[str, Any]:
    import h5py

    content, foreign = path.read_bytes(), f"{str(path)!r} is not a topiczoo fit."
    if not _HDF5_SIGNATURE.startswith(content[: len(_HDF5_SIGNATURE)]):
        raise InputError(f"{foreign} Give a file that fit.save wrote.")
    with h5py.File(io.BytesIO(content)) as file:
        if _VERSION_ATTRIBUTE not in file.attrs:
            raise InputError(f"{foreign} It is another program's netCDF or HDF5 file.")
        if (found := file.attrs[_VERSION_ATTRIBUTE].item()) > FORMAT_VERSION:
            raise InputError(
                f"{str(path)!r} is from a newer topiczoo: its format is {found}, and this release "
                f"reads up to {FORMAT_VERSION}. Upgrade topiczoo."
            )
        arrays = {name: each[...] for name, each in file[_GROUP].items() if not each.is_scale}
    header = json.loads(arrays.pop("header").tobytes())
    return header | {"content": _with_arrays(header["content"], arrays)}


@contextmanager
def _away_from_any_cluster() -> Iterator[None]:
    """Under a default Dask client, xarray asks the cluster to lock the buffer, which fails."""
    dask = sys.modules.get("dask")
    with _DASK_SETTINGS, dask.config.set(scheduler="synchronous") if dask else nullcontext():
        yield


def _without_arrays(content: Any, path: tuple[str, ...], arrays: dict[str, np.ndarray]) -> Any:
    """Moves each array to `arrays`, and leaves its name, type and shape in a list."""
    if isinstance(content, dict):
        return {key: _without_arrays(each, (*path, key), arrays) for key, each in content.items()}
    if not isinstance(content, np.ndarray):
        return content
    # An array that two tables share, such as their masks, is written once.
    name = next((name for name, each in arrays.items() if each is content), ".".join(path))
    arrays[name] = np.atleast_1d(content)
    return [name, content.dtype.name, content.shape]


def _compact(array: np.ndarray) -> np.ndarray:
    """Sums of counts compress far better as integers. The header has the type to read them as."""
    if array.dtype != np.float64 or array.size < _FEWEST_TO_COMPACT or np.signbit(array).any():
        return array
    return array.astype(np.uint32) if (array < 2**32).all() and not (array % 1).any() else array


def _with_arrays(content: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(content, dict):
        return {key: _with_arrays(each, arrays) for key, each in content.items()}
    if not isinstance(content, list):
        return content
    name, dtype, shape = content
    return arrays[name].astype(dtype, copy=False).reshape(shape)
