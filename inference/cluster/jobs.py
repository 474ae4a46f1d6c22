"""Independent jobs on a cluster. Dask itself runs a dead worker's jobs again."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...common.release import release
from ..workers import MOST_LOSSES, keep_dying
from . import link


def results_of[Job, Result](
    client: Any, work: Callable[[Any, Job], Result], shared: Any, jobs: Sequence[Job]
) -> Iterator[tuple[Job, Result]]:
    """Each job with `work(shared, job)`, as they finish. Check the client first."""
    left, losses = dict(enumerate(jobs)), 0
    while left:
        try:
            for number, result in _attempt(client, work, shared, dict(left)):
                yield left.pop(number), result
        except link.LOSSES as error:  # such as that of the only copy of `shared`
            if (losses := losses + 1) > MOST_LOSSES:
                raise keep_dying(error) from error


def _attempt(
    client: Any, work: Callable[..., Any], shared: Any, jobs: dict[int, Any]
) -> Iterator[tuple[int, Any]]:
    from distributed import as_completed

    link.threads_by_worker(client)
    common = client.scatter(link.packed(shared), hash=False)
    futures = {
        link.submitted(client, _run, release(), work, common, link.packed(job)): number
        for number, job in jobs.items()
    }
    try:
        for future in as_completed(futures, loop=client.loop):
            yield futures[future], future.result()
    finally:
        link.cancel(client, list(futures))


def _run(clients_release: str, work: Callable[..., Any], shared: bytes, job: bytes) -> Any:
    link.check_own_release(clients_release)
    return work(pickle.loads(shared), pickle.loads(job))
