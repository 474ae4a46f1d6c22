"""Errors of a segmentation against a reference. Both are given as segment lengths."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..analysis.segmenting.cuts import usual_window
from ..common.checks import check_integer
from ..common.errors import InputError
from ..corpus.tokens import offsets_of, owners


def pk(reference: Any, found: Any, window: int | None = None) -> float:
    """The share of sentence pairs, a window apart, that one parts and the other does not.

    By Beeferman, Berger and Lafferty (1999). Lower is better.

    Args:
        reference, found: The lengths of the segments in sentences, or results of `tz.segment`.
        window: By default half the reference's mean length, rounded, and at least 2. In a document
            too short for that, the first sentence is paired with the last.

    Returns:
        A share from 0 to 1, for which lower is better.

    Example:
        >>> tz.pk([4, 6], [5, 5])
    """
    true, own = _boundaries_by_window(reference, found, window)
    return float(np.mean((true > 0) != (own > 0)))


def window_diff(reference: Any, found: Any, window: int | None = None) -> float:
    """Like `pk`, but the numbers of boundaries in a window must match (Pevzner and Hearst 2002).

    Args:
        reference: The true segments' lengths, in sentences.
        found: The lengths of those that were found.
        window: In sentences, as in `pk`.

    Returns:
        A share from 0 to 1, for which lower is better.

    Example:
        >>> tz.window_diff([4, 6], [5, 5])
    """
    true, own = _boundaries_by_window(reference, found, window)
    return float(np.mean(true != own))


def checked_lengths(name: str, segmentation: Any) -> np.ndarray:
    given = getattr(segmentation, "lengths", segmentation)
    if isinstance(given, str | bytes | dict) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be segment lengths, such as [5, 3, 8], not {given!r:.60}.")
    lengths = list(given)
    for length in lengths:
        check_integer(f"Each segment length of {name}", length)
    return np.array(lengths, np.int64)


def _boundaries_by_window(reference: Any, found: Any, window: int | None) -> list[np.ndarray]:
    true, own = checked_lengths("reference", reference), checked_lengths("found", found)
    if (count := int(true.sum())) != own.sum():
        raise InputError(f"The reference has {count:,} sentences, but the other has {own.sum():,}.")
    if not count:
        raise InputError("There is nothing to compare: the document has no sentence.")
    if window is None:
        window = min(usual_window(count, len(true)), count - 1)
    else:
        check_integer("window", window, most=count - 1)
    labels = (owners(offsets_of(lengths)) for lengths in (true, own))
    return [each[window:] - each[: count - window] for each in labels]
