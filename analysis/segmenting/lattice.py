"""Sums over all the ways to cut a run of sentences into segments, in time linear in its length."""

import math
from typing import NamedTuple

import numpy as np

from ...common.sums import running_totals
from ...inference.compiled.jit import inlined, kernel

# With more segments, the number is imposed on average, which keeps the time linear.
MOST_EXACT = 64
_NEGLIGIBLE = -36.0  # the logarithm of a share that a sum in double precision loses


class Lattice(NamedTuple):
    """Each segment's log weight. One from s to e that is longer than the table has head + foot."""

    ending: np.ndarray  # (sentences + 1, longest) by its end, and its length less 1
    head: np.ndarray  # (sentences + 1,)
    foot: np.ndarray

    @classmethod
    def of(cls, gains: np.ndarray) -> "Lattice":
        """From what each sentence adds at each place in a segment. The last serves later places."""
        count, longest = gains.shape
        ending = np.full((count + 1, longest), -np.inf)
        ending[1:, 0] = gains[:, 0]
        for place in range(1, longest):
            ending[1:, place] = ending[:-1, place - 1] + gains[:, place]
        foot, head = running_totals(gains[:, -1]), np.zeros(count + 1)
        head[: max(count + 1 - longest, 0)] = ending[longest:, -1] - foot[longest:]
        return cls(ending, head, foot)

    @property
    def sentences(self) -> int:
        return len(self.head) - 1

    def mirrored(self) -> "Lattice":
        ending = np.full(self.ending.shape, -np.inf)
        for place in range(ending.shape[1]):
            ending[place + 1 :, place] = self.ending[:place:-1, place]
        return Lattice(ending, self.foot[::-1].copy(), self.head[::-1].copy())

    def by_number(self, segments: int) -> np.ndarray:
        """(segments + 1, sentences + 1) the log weight of so many segments up to each place."""
        sums = np.full((segments + 1, self.sentences + 1), -np.inf)
        sums[0, 0] = 0
        for number in range(segments):
            _extend(self, sums[number], sums[number + 1], 0.0)
        return sums

    def in_any_number(self, log_odds: float) -> np.ndarray:
        """The same for any number of them, where each adds `log_odds`."""
        sums = np.zeros(self.sentences + 1)
        _extend(self, sums, sums, log_odds)
        return sums


class Boundaries:
    """The probability that each sentence but the first opens a segment."""

    def __init__(self, lattice: Lattice) -> None:
        self._forward, self._backward = lattice, lattice.mirrored()

    def at_odds(self, log_odds: float) -> np.ndarray:
        before, after = (each.in_any_number(log_odds) for each in (self._forward, self._backward))
        return np.exp(before + after[::-1] - before[-1])[1:-1].clip(max=1)

    def given(self, segments: int) -> np.ndarray:
        gaps = self._forward.sentences - 1
        if segments in (1, gaps + 1):
            return np.full(gaps, float(segments > 1))
        if segments > MOST_EXACT:
            return self._on_average(segments)
        before, after = (each.by_number(segments) for each in (self._forward, self._backward))
        return np.exp(before + after[::-1, ::-1] - before[-1, -1]).sum(0)[1:-1].clip(max=1)

    def _on_average(self, segments: int) -> np.ndarray:
        from scipy.optimize import brentq

        def excess(log_odds: float) -> float:
            return self.at_odds(log_odds).sum() + 1 - segments

        reach = 8.0
        while excess(-reach) > 0 or excess(reach) < 0:
            reach *= 4
        return self.at_odds(brentq(excess, -reach, reach, xtol=1e-7))


@inlined
def _log_add(left: float, right: float) -> float:
    top = max(left, right)
    return top if top == -math.inf else top + math.log1p(math.exp(-abs(left - right)))


@kernel
def _extend(lattice: Lattice, before: np.ndarray, after: np.ndarray, log_odds: float) -> None:
    """One more segment. If `after` is `before`, it builds on its own results."""
    (ending, head, foot), opened = lattice, -math.inf
    longest = ending.shape[1]
    for end in range(1, len(after)):
        if end > longest:
            opened = _log_add(opened, before[end - longest - 1] + head[end - longest - 1])
        top = opened + foot[end]
        for place in range(min(end, longest)):
            top = max(top, before[end - place - 1] + ending[end, place])
        if top == -math.inf:
            continue
        total = math.exp(opened + foot[end] - top)
        for place in range(min(end, longest)):
            share = before[end - place - 1] + ending[end, place] - top
            total += math.exp(share) if share > _NEGLIGIBLE else 0.0
        after[end] = top + math.log(total) + log_odds
