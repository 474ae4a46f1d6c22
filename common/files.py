"""Writing a file so that neither a failure nor a slip costs what was there."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from .errors import InputError

PathLike = str | os.PathLike[str]

_INPUTS: set[Path] = set()


class FileKind(NamedTuple):
    """What a writer may replace."""

    name: str
    matches: Callable[[Path], bool]


def protect(path: PathLike) -> None:
    """Marks a file or a folder as an input, which this process will not write over or into."""
    _INPUTS.add(Path(path).expanduser().resolve())


def checked_destination(path: PathLike, kind: FileKind | None = None) -> Path:
    """Fails before minutes are spent on a result that could not, or should not, be written."""
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():
        raise IsADirectoryError(f"{str(path)!r} is a folder or a device. Give a file name.")
    check_parent(path)
    if not all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists()):
        raise PermissionError(f"Cannot write {str(path)!r}. Choose another place.")
    _check_not_an_input(path)
    if kind and path.exists() and path.stat().st_size and not kind.matches(path):
        raise InputError(
            f"{str(path)!r} is not {kind.name}, so it will not be overwritten. Choose another name."
        )
    return path


def check_parent(path: Path) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(path.parent)!r} to write in. Make it.")


def _check_not_an_input(path: Path) -> None:
    for source in [each for each in _INPUTS.copy() if each.exists()]:
        if path.exists() and path.samefile(source):
            raise InputError(f"That would overwrite the input {str(path)!r}. Choose another name.")
        if source.is_dir() and any(map(source.samefile, path.resolve().parents)):
            # Someone who works in the folder of the texts expects the results there too.
            is_home = path.parent.samefile(".") and source.samefile(".")
            if not is_home or path.suffix.lower() not in (".html", ".nc", ".csv", ".png"):
                raise InputError(
                    f"{str(path)!r} lies inside the input folder {source.name!r}. "
                    "Choose a place outside it."
                )


def write_atomically(
    path: PathLike, content: bytes | memoryview, kind: FileKind | None = None
) -> Path:
    """At every moment the path holds either its old content or all of the new."""
    path = checked_destination(path, kind)
    target = path.resolve()
    temporary = target.with_name(f".topiczoo-{uuid.uuid4().hex}.part")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        temporary.unlink(missing_ok=True)
    return path


def keep_older(path: Path) -> Path | None:
    """Moves a file out of the way, as model.nc to model.1.nc, and gives its new name."""
    if not path.is_file() or not path.stat().st_size:
        return None
    path = path.resolve() if path.is_symlink() else path
    names = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


@contextmanager
def keeping_older(path: Path) -> Iterator[Path | None]:
    """`keep_older` around a write. If that fails, the older file gets its name back."""
    target, older = path.resolve(), keep_older(path)
    try:
        yield older
    finally:
        if older is not None and not target.exists():
            older.rename(target)
        elif older is not None:
            shutil.copymode(older, target)
