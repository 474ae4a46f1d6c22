"""Keeping a chain whole when workers die.

A chain is a function of its seed. So after a loss it goes back to a saved copy, or to its start,
and sweeps to the very state that it had.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..means.estimate import ChainEstimate
from ..methods import Gibbs
from ..warm_start import WarmStart
from ..workers import MOST_LOSSES, Tick, WorkerLost, check_not_stopped, keep_dying
from .chain import Chain, Saved
from .group import ShardGroup

# Copies are this far apart, and further if they would take over a twentieth of the time.
SECONDS_BETWEEN_COPIES = 60.0
_SPACING = 20


class Copies:
    """The last copy of what a cluster holds, and the losses since it was taken."""

    def __init__(self) -> None:
        self.last: Any = None
        self._due, self._losses = time.monotonic() + SECONDS_BETWEEN_COPIES, 0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def take(self, copy: Callable[[], Any]) -> None:
        began = time.monotonic()
        self.last, self._losses = copy(), 0
        ended = time.monotonic()
        self._due = ended + max(SECONDS_BETWEEN_COPIES, _SPACING * (ended - began))

    def try_to_take(self, copy: Callable[[], Any]) -> None:
        with suppress(WorkerLost, ConnectionError):
            self.take(copy)

    def note_loss(self, error: WorkerLost) -> None:
        self._losses += 1
        check_not_stopped()
        if self._losses > MOST_LOSSES:
            raise keep_dying(error) from error


class RecoverableChain:
    def __init__(self, chain: Chain) -> None:
        self.chain, self.sweeps = chain, 0
        self._copies, self._is_blank = Copies(), True
        self._init: WarmStart | None = None
        # Held for a whole sweep, so that nobody reads half of one.
        self._lock = threading.Lock()

    def start(self, init: WarmStart | None, tick: Tick) -> None:
        self._init = init
        self._surely(lambda: None, None, tick)

    def restore(self, saved: Saved) -> None:
        self._copies.last, self.sweeps = saved, saved.sweeps
        self._surely(lambda: None, None)

    def advance(self, method: Gibbs, end: int, tick: Tick) -> None:
        while self.sweeps < end:
            with self._lock:
                self._surely(lambda: self._step(method), method)
                self.sweeps += 1
                if self.chain.group.can_lose_workers and self._copies.is_due:
                    self._surely(lambda: self._copies.take(self.chain.saved), method)
            tick()

    def estimate(self, method: Gibbs) -> ChainEstimate:
        with self._lock:
            return self._surely(lambda: self.chain.estimate(method.keep_assignments), method)

    def move_to(self, group: ShardGroup) -> bool:
        """Leave a cluster, with the last copy if workers are lost. False if there is none."""
        if not self._is_blank:
            self._copies.try_to_take(self.chain.saved)
        if self._copies.last is None:
            return False
        self.chain.group, self._is_blank = group, True
        self.restore(self._copies.last)
        return True

    def _surely[Result](
        self, work: Callable[[], Result], method: Gibbs | None, tick: Tick = lambda: None
    ) -> Result:
        """Do the work on the chain as it stands after `self.sweeps`, whatever is lost meanwhile."""
        while True:
            try:
                if self._is_blank:
                    self._rebuild(tick)
                if method is not None:
                    self._catch_up(method)
                return work()
            except WorkerLost as error:
                self._is_blank, tick = True, lambda: None
                self._copies.note_loss(error)

    def _rebuild(self, tick: Tick) -> None:
        self.chain.group.regroup()
        if self._copies.last is None:
            self.chain.start(self._init, tick)
        else:
            self.chain.restore(self._copies.last)
        self._is_blank = False

    def _catch_up(self, method: Gibbs) -> None:
        # Any draws are from before the warm-up was lengthened.
        if self.chain.sweeps <= method.warmup and self.chain.averager.draws:
            self.chain.discard_draws()
        while self.chain.sweeps < self.sweeps:
            self._step(method)

    def _step(self, method: Gibbs) -> None:
        self.chain.sweep()
        since = self.chain.sweeps - method.warmup
        if since > 0 and since % method.thin == 0:
            self.chain.draw(method.keep_assignments)
