"""How much more memory this process may take."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class _GroupFiles(NamedTuple):
    """Where one version of Linux's control groups gives a group's memory."""

    limit: str
    used: str
    cached: tuple[str, str]  # rows of memory.stat, for copies of files that the kernel can drop


# By controller, which is also the name of its folder. Version 2 names none.
_VERSIONS = {
    "memory": _GroupFiles(
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
    "": _GroupFiles("memory.max", "memory.current", ("active_file", "inactive_file")),
}


def free_memory(with_limits: bool = True) -> int:
    """In bytes: the least that the machine, a container or batch job, and `ulimit` leave."""
    rooms = [psutil.virtual_memory().available]
    if psutil.LINUX and with_limits:
        rooms += [*_room_in_groups(), *_room_under_ulimit()]
    return max(min(rooms), 0)


def _room_under_ulimit() -> Iterator[int]:
    process = psutil.Process()
    used = process.memory_info()
    for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
            yield limit - size


def _room_in_groups() -> Iterator[int]:
    for folder, names in _own_groups():
        with suppress(OSError, ValueError):  # the group is hidden, or its limit is "max"
            limit, used = (int((folder / name).read_text()) for name in (names.limit, names.used))
            rows = map(str.split, (folder / "memory.stat").read_text().splitlines())
            yield limit - used + sum(int(size) for name, size in rows if name in names.cached)


def _own_groups() -> Iterator[tuple[Path, _GroupFiles]]:
    """With all above them, whose limits bind too. A container sees its own group as the top."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = PurePosixPath(path.lstrip("/"))
            for controller in _VERSIONS.keys() & controllers.split(","):
                for group in (own, *own.parents):
                    yield _GROUPS / controller / group, _VERSIONS[controller]
