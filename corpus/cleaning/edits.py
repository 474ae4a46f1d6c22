"""A text under edits, which remembers where each of its characters came from."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ..words import Span


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str
    example: str  # how the summary shows it


class _Places(NamedTuple):
    """Where the edits of one pass stand, either before it or after it."""

    starts: list[int]
    ends: list[int]


class EditedText:
    def __init__(self, source: str) -> None:
        self.text = source
        self._passes: list[tuple[_Places, _Places]] = []

    def apply(self, edits: Sequence[Edit]) -> None:
        """The edits are in order, and do not overlap."""
        before, after = _Places([], []), _Places([], [])
        parts: list[str] = []
        done = length = 0
        for start, end, replacement, _ in edits:
            parts += self.text[done:start], replacement
            before.starts.append(start)
            before.ends.append(end)
            after.starts.append(length := length + start - done)
            after.ends.append(length := length + len(replacement))
            done = end
        self.text = "".join([*parts, self.text[done:]])
        self._passes.append((before, after))

    def to_source(self, span: Span) -> Span:
        for before, after in reversed(self._passes):
            span = _moved(span, after, before)
        return span

    def from_source(self, span: Span) -> Span:
        for before, after in self._passes:
            span = _moved(span, before, after)
        return span


def _moved(span: Span, old: _Places, new: _Places) -> Span:
    """An end that lies inside an edit moves outward, to take in all of that edit."""
    start, end = span
    if (edit := bisect_right(old.starts, start) - 1) >= 0:
        past = start - old.ends[edit]
        start = new.starts[edit] if past < 0 else new.ends[edit] + past
    if (edit := bisect_left(old.starts, end) - 1) >= 0:
        end = new.ends[edit] + max(end - old.ends[edit], 0)
    return start, max(start, end)
