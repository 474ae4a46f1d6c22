"""What lives on a worker between orders, such as some shards of one chain."""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

from ...corpus.store import Extract
from ...corpus.tokens import Tokens
from ..gibbs.counts import Changes, Counts
from ..gibbs.group import LocalGroup
from ..gibbs.shard import Shard
from ..workers import WorkerLost
from .link import check_own_release, packed


class Order(NamedTuple):
    number: int  # how many this host has carried out before
    news: Counts | Changes | None  # what became of the counts since the last order
    method: Callable[..., Any]  # of the host
    arguments: tuple[Any, ...]


class Host:
    """Dask takes results to be constant, and may copy or remake one. Orders' numbers show that."""

    orders_done = 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy made during a sweep would be unsound, so any copy is blank."""
        return type(self), ()


class WorkerShards(Host):
    group: LocalGroup

    def settle(
        self, family: Any, num_words: int, parts: dict[int, Tokens | Extract], threads: int
    ) -> None:
        shards = []
        for number, part in parts.items():
            tokens = part.open() if isinstance(part, Extract) else part
            shards.append(Shard(number, tokens, family.sampler_for(tokens, num_words)))
        self.group = LocalGroup(shards, threads)

    def restore(self, progress: list[Any]) -> None:
        self.group.restore(progress)

    def read(self, *arguments: Any) -> list[Any]:
        return self.group.read(*arguments)

    def change(self, *arguments: Any) -> tuple[list[Any], Changes]:
        """The counts here stay as they were, until the news of all hosts' changes comes."""
        results, changed = self.group.change_a_copy(*arguments)
        tokens = sum(len(shard.tokens.words) for shard in self.group.shards)
        return results, changed.changes_since(self.group.counts, tokens)


def new_host(kind: type[Host], clients_release: str) -> Host:
    check_own_release(clients_release)
    return kind()


def carry_out(host: Any, message: bytes) -> bytes:
    number, news, method, arguments = pickle.loads(message)
    if number != host.orders_done:
        raise WorkerLost("a worker was restarted, or ran short of memory")
    host.orders_done = -1
    if isinstance(news, Counts):
        host.group.reset(news.copy())
    elif news is not None:
        host.group.counts.apply(news)
    result = packed(method(host, *arguments))
    host.orders_done = number + 1
    return result
