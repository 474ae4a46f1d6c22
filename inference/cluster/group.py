"""A chain's shards, spread over the workers of a cluster."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

from ...common.release import release
from ...corpus.store import portable_part
from ..gibbs.context import RunContext
from ..gibbs.counts import Changes, Counts
from ..gibbs.group import ShardGroup, Work
from ..gibbs.shard import Progress
from . import link
from .host import Order, WorkerShards, carry_out, new_host


class ClusterGroup(ShardGroup):
    """Each sweep, a worker sends up its changes, and gets the sum of all with its next order."""

    can_lose_workers = True

    def __init__(self, client: Any, context: RunContext, bounds: list[int], chain: int) -> None:
        self.size, self._client, self._chain = len(bounds) - 1, client, chain
        self._family, self._corpus, self._bounds = context.family, context.corpus, bounds
        self._hosts: dict[str, Any] = {}
        self._shards: dict[str, list[int]] = {}
        self._news: Counts | Changes | None = None
        self._orders = 0

    def regroup(self) -> None:
        threads, self._shards = link.threads_by_worker(self._client), {}
        workers = list(threads)
        for number in range(self.size):
            worker = workers[(self._chain * self.size + number) % len(workers)]
            self._shards.setdefault(worker, []).append(number)
        self._hosts = {
            worker: self._submit(worker, new_host, WorkerShards, release())
            for worker in self._shards
        }
        self._news, self._orders, tokens = None, 0, self._corpus.tokens

        def own(worker: str) -> tuple[Any, ...]:
            parts = {
                n: portable_part(tokens, *self._bounds[n : n + 2]) for n in self._shards[worker]
            }
            return self._family, len(self._corpus.vocabulary), parts, threads[worker]

        self._order_each(WorkerShards.settle, own)

    def read(self, work: Work, *arguments: Any) -> list[Any]:
        return self._in_order(self._order_all(WorkerShards.read, work, *arguments))

    def change(self, work: Work, *arguments: Any) -> list[Any]:
        results, changes = zip(*self._order_all(WorkerShards.change, work, *arguments), strict=True)
        before = self.counts.copy()
        for each in changes:
            self.counts.apply(each)
        self._news = self.counts.changes_since(before, self._corpus.num_tokens)
        return self._in_order(results)

    def reset(self, counts: Counts) -> None:
        self.counts = self._news = counts

    def restore(self, progress: Sequence[Progress]) -> None:
        self._order_each(
            WorkerShards.restore, lambda own: ([progress[n] for n in self._shards[own]],)
        )

    def _order_all(self, method: Callable[..., Any], *arguments: Any) -> list[Any]:
        message = self._sent(next(iter(self._hosts)), method, arguments)
        return self._results([message] * len(self._hosts))

    def _order_each(self, method: Callable[..., Any], own: Callable[[str], tuple]) -> list[Any]:
        return self._results([self._sent(worker, method, own(worker)) for worker in self._hosts])

    def _sent(self, worker: str, method: Callable[..., Any], arguments: tuple) -> Any:
        order = Order(self._orders, self._news, method, arguments)
        return link.sent(self._client, link.packed(order), worker)

    def _results(self, messages: list[Any]) -> list[Any]:
        self._news, self._orders = None, self._orders + 1
        futures = [
            self._submit(worker, carry_out, host, message)
            for (worker, host), message in zip(self._hosts.items(), messages, strict=True)
        ]
        return list(map(pickle.loads, link.gathered(self._client, futures, self._hosts)))

    def _submit(self, worker: str, *call: Any) -> Any:
        return link.submitted(self._client, *call, workers=[worker])

    def _in_order(self, by_host: Sequence[list[Any]]) -> list[Any]:
        found: dict[int, Any] = {}
        for numbers, results in zip(self._shards.values(), by_host, strict=True):
            found |= zip(numbers, results, strict=True)
        return [found[number] for number in range(self.size)]
