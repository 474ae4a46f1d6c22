"""Writing a file so that a failure never costs the one that was there."""

import os
import shutil
import uuid
from pathlib import Path

PathLike = str | os.PathLike[str]


def checked_destination(path: PathLike) -> Path:
    """Fails before minutes are spent on a result that could not be written."""
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():
        raise IsADirectoryError(f"{str(path)!r} is a folder or a device. Give a file name.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(path.parent)!r} to write in. Make it.")
    if not all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists()):
        raise PermissionError(f"Cannot write {str(path)!r}. Choose another place.")
    return path


def write_atomically(path: PathLike, content: bytes | memoryview) -> Path:
    """At every moment the path holds either its old content or all of the new."""
    path = checked_destination(path)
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
    finally:
        temporary.unlink(missing_ok=True)
    return path
