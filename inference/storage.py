"""A fit as one netCDF file. docs/saving.md describes the format."""

import io
import json
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus.checks import InputError, listing
from ..corpus.files import PathLike, write_atomically
from ..corpus.preprocess import Preprocess
from ..corpus.response import Response
from ..corpus.settings import (
    decoded,
    described,
    described_preprocess,
    encoded,
    encoded_ids,
    rebuilt,
    rebuilt_preprocess,
)
from ..models.base import Model
from ..models.transitions import TRANSITIONS
from ..models.zoo import ZOO, is_built_in
from .estimate import ChainEstimate, PhraseTables, Position
from .methods import METHODS
from .result import Fit
from .soundness import UnsoundFit, check_sound

FORMAT_VERSION = 4
_GROUP, _VERSION_ATTRIBUTE = "topiczoo", "topiczoo_format"
_DASK_SETTINGS = threading.Lock()
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_PLAIN_FIELDS = ("seed", "word_counts", "checksums", "step_offsets", "fingerprint", "warm_started")
_RECORDS: dict[str, Any] = {"position": Position, "phrases": PhraseTables}


def save(fit: Fit, path: PathLike) -> Path:
    from xarray import Dataset

    arrays: dict[str, np.ndarray] = {}
    content = {name: getattr(fit, name) for name in _PLAIN_FIELDS}
    content |= {f"chain{number}": _chain_content(chain) for number, chain in enumerate(fit.chains)}
    content["response"] = fit.response and fit.response._asdict() | {"classes": None}
    header = {
        "classes": fit.response and encoded_ids(fit.response.classes),
        "model": described(fit.model) | {"built_in": is_built_in(fit.model)},
        "method": described(fit.method),
        "preprocess": fit.preprocess and described_preprocess(fit.preprocess),
        "vocabulary": fit.vocabulary,
        "ids": encoded_ids(fit.ids),
        "content": _without_arrays(content, (), arrays),
    }
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    tree = fit.idata.copy()
    tree[_GROUP] = Dataset(
        {name: ([f"{name}.{n}" for n in range(each.ndim)], each) for name, each in arrays.items()}
    )
    tree.attrs = {_VERSION_ATTRIBUTE: FORMAT_VERSION, "topiczoo_version": version("topiczoo")}
    checked = {"zlib": True, "complevel": 1, "fletcher32": True}
    encoding = {node.path: dict.fromkeys(node.data_vars, checked) for node in tree.subtree}
    # Built in memory, because HDF5 copes badly with a disk that fills up.
    with _away_from_any_cluster():
        written = tree.to_netcdf(engine="h5netcdf", encoding=encoding)
    return write_atomically(path, written)


@contextmanager
def _away_from_any_cluster() -> Iterator[None]:
    """Under a default Dask client, xarray asks the cluster to lock the buffer, which fails."""
    dask = sys.modules.get("dask")
    with _DASK_SETTINGS, dask.config.set(scheduler="synchronous") if dask else nullcontext():
        yield


def load(
    path: PathLike,
    model: Model | type[Model] | None = None,
    *,
    tokenizer: Callable[[str], Iterable[str]] | None = None,
    sentence_splitter: Callable[[str], Iterable[Any]] | None = None,
) -> Fit:
    """Open a saved fit or a checkpoint.

    Args:
        model: For a model of your own, its class. Give the model itself if a setting, such as a
            function, could not be saved.
        tokenizer, sentence_splitter: The functions that the fit's `Preprocess` held, if any. A
            file holds no code, so it keeps only their names.
    """
    return open_fit(path, model, {"tokenizer": tokenizer, "sentence_splitter": sentence_splitter})


def open_fit(path: PathLike, model: Any, functions: dict[str, Any] | None) -> Fit:
    """With None for `functions`, the fit comes without its preprocessing."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {str(path)!r}. Check the path.")
    damaged = InputError(f"{str(path)!r} is cut off or damaged. Copy or save it again.")
    try:
        header, arrays = _read(path)
        preprocess, cure = None, "tz.load(path, {}=...)"
        if functions is not None:
            preprocess = rebuilt_preprocess(header["preprocess"], functions, path, cure)
        fit = _fit(header, arrays, _model(header["model"], model, path), preprocess)
        check_sound(fit)
    except UnsoundFit as error:
        raise damaged from error
    except (InputError, PermissionError):
        raise
    except (OSError, RuntimeError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged from error
    return fit


def _read(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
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
    return json.loads(arrays.pop("header").tobytes()), arrays


def _chain_content(chain: ChainEstimate) -> dict[str, Any]:
    content = {each.name: getattr(chain, each.name) for each in fields(chain)}
    if chain.transition is not None:
        content["transition"] = {type(chain.transition).__name__: chain.transition._asdict()}
    return content | {name: content[name] and content[name]._asdict() for name in _RECORDS}


def _chain(content: dict[str, Any]) -> ChainEstimate:
    if content["transition"] is not None:
        ((kind, arrays),) = content["transition"].items()
        content["transition"] = TRANSITIONS[kind](**arrays)
    for name, record in _RECORDS.items():  # formats 1 and 2 have no "phrases"
        content[name] = content.get(name) and record(**content[name])
    return ChainEstimate(**content)


def _without_arrays(content: Any, path: tuple[str, ...], arrays: dict[str, np.ndarray]) -> Any:
    """Moves each array to `arrays`, and leaves its name, type and shape in a list."""
    if isinstance(content, dict):
        return {key: _without_arrays(each, (*path, key), arrays) for key, each in content.items()}
    if not isinstance(content, np.ndarray):
        return content
    arrays[".".join(path)] = np.atleast_1d(content)
    return [".".join(path), content.dtype.name, content.shape]


def _with_arrays(content: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(content, dict):
        return {key: _with_arrays(each, arrays) for key, each in content.items()}
    if not isinstance(content, list):
        return content
    name, dtype, shape = content
    return arrays[name].astype(dtype, copy=False).reshape(shape)


def _model(description: dict[str, Any], given: Any, path: Path) -> Model:
    name = description["class"]
    if given is None and not description["built_in"]:
        raise InputError(
            f"{path.name} holds a {name}, which is not part of topiczoo. "
            f"Give its class: tz.load(path, model={name})."
        )
    kind = ZOO[name] if given is None else given if isinstance(given, type) else type(given)
    if not issubclass(kind, Model) or kind.__name__ != name:
        raise InputError(f"{path.name} holds a {name}, but model= gives a {kind.__name__}.")
    saved, own = description["settings"], {each.name for each in fields(kind) if each.init}
    if isinstance(given, Model):
        settings = described(given)["settings"]
        if wrong := [key for key in saved if key not in own or settings[key] != saved[key]]:
            raise InputError(f"model= differs from the saved {name} in {listing(wrong)}.")
        return given
    if gone := [key for key in saved if key not in own]:
        raise InputError(f"The saved {name} has settings that its class lacks: {listing(gone)}.")
    if lost := [key for key in saved if encoded(decoded(saved[key])) != saved[key]]:
        raise InputError(f"{listing(lost)} could not be saved. Give model= the {name} itself.")
    return rebuilt(kind, description)


def _fit(
    header: dict[str, Any],
    arrays: dict[str, np.ndarray],
    model: Model,
    preprocess: Preprocess | None,
) -> Fit:
    content, method = _with_arrays(header["content"], arrays), header["method"]
    method = rebuilt(METHODS[method["class"].lower()], method)
    response = content.get("response")  # formats 1 to 3 have none
    return Fit(
        response=response and Response(**response | {"classes": decoded(header["classes"])}),
        model=model,
        method=method,
        vocabulary=tuple(header["vocabulary"]),
        preprocess=preprocess,
        ids=decoded(header["ids"]),
        chains=tuple(_chain(content[f"chain{number}"]) for number in range(method.chains)),
        **{name: content[name] for name in _PLAIN_FIELDS},
    )
