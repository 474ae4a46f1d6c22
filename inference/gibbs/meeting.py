"""Chains that share a core, and make each sweep together.

Each keeps a thread of its own, so the code of a chain reads as if it ran alone. They take turns.
One that comes to a sweep waits there, and the last to arrive sweeps them all as a bundle.
"""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..workers import Tick, run_jobs
from .state import Sampler, State

_thread = threading.local()


class _Request(NamedTuple):
    sampler: Sampler
    state: State
    key: np.uint64


class _Meeting:
    def __init__(self, size: int, tick: Tick) -> None:
        self._turn = threading.Condition()  # held by whichever chain is at work
        self._present, self._tick, self._rounds = size, tick, 0
        self._waiting: dict[int, _Request] = {}
        self.error: BaseException | None = None

    def attend(self, seat: int, work: Callable[[Tick], None]) -> None:
        _thread.seat = self, seat
        with self._turn:
            try:
                work(self._noted_tick)
                self._present -= 1
                self._sweep_if_all_wait()
            except BaseException as error:
                self._fail(error)

    def sweep(self, seat: int, request: _Request) -> None:
        self._waiting[seat], before = request, self._rounds
        self._sweep_if_all_wait()
        self._turn.wait_for(lambda: self._rounds > before or self.error is not None)
        if self._rounds == before:
            assert self.error is not None
            raise self.error

    def _noted_tick(self) -> None:
        """A stop takes effect at the next sweep, which leaves the chains level."""
        try:
            self._tick()
        except BaseException as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self.error = self.error or error
        self._turn.notify_all()

    def _sweep_if_all_wait(self) -> None:
        if self.error is not None or not 0 < len(self._waiting) == self._present:
            return
        requests, self._waiting = [self._waiting[seat] for seat in sorted(self._waiting)], {}
        while requests:
            sampler, state, _ = requests[0]
            most = min(len(requests), sampler.widest_bundle(state.counts.num_topics))
            size = 1 << (most.bit_length() - 1)
            _, states, keys = zip(*requests[:size], strict=True)
            sampler.sweep_bundle(states, keys)
            del requests[:size]
        self._rounds += 1
        self._turn.notify_all()


def run_together[Job](work: Callable[[Job, Tick], None], jobs: Sequence[Job], tick: Tick) -> None:
    """Each job must come to the same kinds of sweep in the same order, though it may end early."""
    meeting = _Meeting(len(jobs), tick)

    def attend(seat: int, _: Tick) -> None:
        meeting.attend(seat, lambda own_tick: work(jobs[seat], own_tick))

    run_jobs(attend, range(len(jobs)), len(jobs))
    if meeting.error is not None:
        raise meeting.error


def sweep_in_company(sampler: Sampler, state: State, key: np.uint64) -> dict | None:
    """With this thread's meeting, if it has one and the sampler can."""
    meeting, seat = getattr(_thread, "seat", (None, 0))
    if meeting and state.counts.lists is None and sampler.widest_bundle(state.counts.num_topics):
        return meeting.sweep(seat, _Request(sampler, state, key))
    return sampler.sweep(state, key)
