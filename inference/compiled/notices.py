"""Telling a progress bar that the wait is for the compiler."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_Listener = tuple[Callable[[], None], Callable[[], None]]
_listeners: list[_Listener] = []


@contextmanager
def on_compiling(begin: Callable[[], None], end: Callable[[], None]) -> Iterator[None]:
    _listeners.append(listener := (begin, end))
    try:
        yield
    finally:
        _listeners.remove(listener)


def announce(has_ended: bool) -> None:
    for listener in _listeners[:]:
        listener[has_ended]()
