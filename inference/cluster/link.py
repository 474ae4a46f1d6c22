"""Talking to a Dask cluster so that a dead worker raises `WorkerLost`, and never hangs a run."""

import asyncio
import pickle
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import Any

from ...corpus.checks import InputError
from ..workers import WorkerLost

try:
    from distributed import Client, KilledWorker
except ImportError:
    raise InputError("A cluster needs Dask: install topiczoo with its extra, dask.") from None

LOSSES = (KilledWorker, CancelledError, asyncio.CancelledError, OSError)

_SECONDS_BETWEEN_CHECKS, _SECONDS_TO_WAIT_FOR_WORKERS = 0.5, 120
_LARGEST_IN_A_TASK = 2**20  # bytes


def connect(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). Give it as tcp://host:port."
        ) from None


def check_client(client: Any) -> None:
    if not isinstance(client, Client) or client.asynchronous:
        raise InputError(
            f"client must be a synchronous dask.distributed.Client, not {client!r:.60}."
        )
    if client.status != "running":
        raise InputError("The Dask client is closed. Make a new one.")


def threads_by_worker(client: Client) -> dict[str, int]:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT_FOR_WORKERS)
    except TimeoutError:
        raise ConnectionError(
            f"The Dask cluster has had no worker for {_SECONDS_TO_WAIT_FOR_WORKERS} seconds. "
            "Start some."
        ) from None
    if not (threads := client.nthreads()):
        raise WorkerLost("the last one left")
    return dict(sorted(threads.items()))


def packed(value: Any) -> bytes:
    """Dask would search a tuple for tasks, and share an array with a worker in this process."""
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def sent(client: Client, message: bytes, worker: str) -> Any:
    """An argument for tasks. A large one goes up once, and the workers pass it on."""
    if len(message) <= _LARGEST_IN_A_TASK:
        return message
    return _watched(client, [worker], lambda: client.scatter(message, [worker], hash=False), [])


def gathered(client: Client, futures: list[Any], workers: Collection[str]) -> list[Any]:
    """The results of tasks that are tied to these workers."""
    return _watched(client, workers, lambda: client.gather(futures), futures)


def _watched(
    client: Client, workers: Collection[str], call: Callable[[], Any], futures: list[Any]
) -> Any:
    # A task that is tied to a dead worker waits for ever, so another thread does the waiting.
    pool = ThreadPoolExecutor(1)
    try:
        pending = pool.submit(call)
        while not wait([pending], _SECONDS_BETWEEN_CHECKS).done:
            if gone := set(workers).difference(client.nthreads()):
                raise WorkerLost(f"{min(gone)} is gone")
        return pending.result()
    except BaseException as error:
        client.cancel(futures)
        if isinstance(error, LOSSES):
            raise WorkerLost(str(error) or type(error).__name__) from error
        raise
    finally:
        pool.shutdown(wait=False)
