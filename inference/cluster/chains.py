"""Whole chains on the workers of a cluster. They sweep there, and send back only their results."""

import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...common.release import release
from ...corpus.corpus import Corpus
from ...corpus.store import Extract, portable_part
from ..gibbs.chain import Saved
from ..gibbs.chain_set import ChainSet, LocalChains
from ..gibbs.context import RunContext
from ..gibbs.group import shard_bounds
from ..gibbs.recovery import Copies
from ..means.estimate import ChainEstimate
from ..methods import Gibbs
from ..warm_start import WarmStart
from ..workers import Tick, WorkerLost
from . import link
from .group import ClusterGroup
from .host import Host, Order, carry_out, new_host

_SECONDS_PER_ORDER = 2.0  # so that progress shows, and Ctrl-C need not wait long
_MOST_THREADS = 64  # here, where a chain whose shards are elsewhere mostly waits


def placed(client: Any, context: RunContext, method: Gibbs, seed: int) -> list[ChainSet]:
    """A chain's shards are spread over several workers only if some would otherwise be idle."""
    link.check_client(client)
    threads, numbers = list(link.threads_by_worker(client).values()), range(method.chains)
    if method.shards > 1 and method.chains < len(threads):
        bounds = shard_bounds(context.corpus.tokens, method.shards)
        groups = [ClusterGroup(client, context, bounds, number) for number in numbers]
        return [LocalChains(context, method, seed, numbers, _MOST_THREADS, groups)]
    # Each worker gets a chain before any gets two, and then they go by its threads.
    claims = [(turn / count, at) for at, count in enumerate(threads) for turn in numbers]
    owners = np.sort([at for _, at in sorted(claims)[: method.chains]])
    return [
        RemoteChains(client, context, method, seed, np.flatnonzero(owners == at).tolist(), at)
        for at in np.unique(owners).tolist()
    ]


class WorkerChains(Host):
    chains: LocalChains

    def settle(self, sent: tuple[Any, ...], *settings: Any) -> None:
        self.chains = LocalChains(_received(*sent), *settings)

    def start(self, init: WarmStart | None) -> int:
        """Gives the sweeps that this took."""
        ticks: list[None] = []
        self.chains.start(init, lambda: ticks.append(None))
        return len(ticks)

    def restore(self, saved: Sequence[Saved]) -> None:
        self.chains.restore(saved)

    def read(self, method: Gibbs, ends: Sequence[int], what: Callable[..., Any] | None) -> Any:
        """Sweep on to `ends`, and give `what` the chains then have."""
        self.chains.advance(method, ends, lambda: None)
        return what and what(self.chains, method)


class RemoteChains(ChainSet):
    """A chain is a function of its seed. So another worker can sweep to the state of a lost one."""

    def __init__(
        self,
        client: Any,
        context: RunContext,
        method: Gibbs,
        seed: int,
        numbers: list[int],
        place: int,
    ) -> None:
        self._client, self._context, self._place = client, context, place
        self._method, self._seed, self._numbers = method, seed, numbers
        self._sweeps, self._copies, self._stride = [0] * len(numbers), Copies(), 1
        self._init: WarmStart | None = None
        self._host: Any = None
        self._worker, self._orders = "", 0

    def start(self, init: WarmStart | None, tick: Tick) -> None:
        self._init = init
        for _ in range(self._surely(self._settle, is_settling=True)):
            tick()

    def restore(self, saved: Sequence[Saved]) -> None:
        self._copies.last, self._sweeps = saved, [each.sweeps for each in saved]
        self._surely(self._settle, is_settling=True)

    def advance(self, method: Gibbs, ends: Sequence[int], tick: Tick) -> None:
        self._method = method
        while (left := np.subtract(ends, self._sweeps).clip(0)).any():
            steps, began = np.minimum(left, self._stride), time.monotonic()
            self._read((reached := (self._sweeps + steps).tolist()), None)
            self._sweeps, pace = reached, (time.monotonic() - began) / steps.max()
            self._stride = int(_SECONDS_PER_ORDER / pace) + 1
            if self._copies.is_due:
                self._copies.take(lambda: self._read(self._sweeps, LocalChains.saved))
            for _ in range(steps.sum()):
                tick()

    def estimates(self, method: Gibbs) -> list[ChainEstimate]:
        self._method = method
        return self._read(self._sweeps, LocalChains.estimates)

    def log_joints(self, method: Gibbs) -> list[list[float]]:
        self._method = method
        return self._read(self._sweeps, LocalChains.log_joints)

    def sweeps_done(self) -> list[int]:
        return self._sweeps

    def come_home(self) -> ChainSet | None:
        if self._host is not None:
            arguments = self._method, self._sweeps, LocalChains.saved
            self._copies.try_to_take(lambda: self._order(WorkerChains.read, *arguments))
        if self._copies.last is None:
            return None
        home = LocalChains(self._context, self._method, self._seed, self._numbers, 1)
        home.restore(self._copies.last)
        return home

    def _read(self, ends: Sequence[int], what: Callable[..., Any] | None) -> Any:
        return self._surely(lambda: self._order(WorkerChains.read, self._method, ends, what))

    def _surely[Result](self, work: Callable[[], Result], is_settling: bool = False) -> Result:
        while True:
            try:
                if self._host is None and not is_settling:
                    self._settle()
                return work()
            except WorkerLost as error:
                self._host = None
                self._copies.note_loss(error)

    def _settle(self) -> int:
        """Put the chains on a worker, as they last were saved. Gives the sweeps of their start."""
        threads = link.threads_by_worker(self._client)
        self._worker, self._orders = list(threads)[self._place % len(threads)], 0
        self._host = self._submit(new_host, WorkerChains, release())
        settings = self._method, self._seed, self._numbers, threads[self._worker]
        self._order(
            WorkerChains.settle, _to_send(self._context, self._copies.last or self._init), *settings
        )
        if self._copies.last is None:
            return self._order(WorkerChains.start, self._init)
        self._order(WorkerChains.restore, self._copies.last)
        return 0

    def _order(self, method: Callable[..., Any], *arguments: Any) -> Any:
        order, self._orders = Order(self._orders, None, method, arguments), self._orders + 1
        message = link.sent(self._client, link.packed(order), self._worker)
        answer = self._submit(carry_out, self._host, message)
        return pickle.loads(link.gathered(self._client, [answer], [self._worker])[0])

    def _submit(self, *call: Any) -> Any:
        return link.submitted(self._client, *call, workers=[self._worker])


def _to_send(context: RunContext, has_start: Any) -> tuple[Any, ...]:
    """No text, id or metadata leaves this process. A stored corpus is mapped by the worker."""
    corpus = context.corpus
    tokens = portable_part(corpus.tokens, 0, len(corpus))
    start = (
        {} if has_start else {"passages": context.passages, "prefers_pilot": context.prefers_pilot}
    )
    words = tokens, corpus.vocabulary, corpus.has_order
    return replace(context, corpus=None), start, *words  # type: ignore[arg-type]


def _received(
    context: RunContext, start: Any, tokens: Any, vocabulary: tuple[str, ...], has_order: bool
) -> RunContext:
    tokens = tokens.open() if isinstance(tokens, Extract) else tokens
    ids = range(len(tokens.document_token_offsets) - 1)
    corpus = Corpus(tokens, vocabulary, tuple(ids), pd.DataFrame(index=ids), has_order=has_order)
    vars(context := replace(context, corpus=corpus)).update(start)
    return context
