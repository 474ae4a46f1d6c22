"""Talking to a Dask cluster so that a dead worker raises `WorkerLost`, and never hangs a run."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any

from ...common.errors import InputError, Option
from ...common.release import release
from ..workers import WorkerLost, check_not_stopped

try:
    from distributed import Client, KilledWorker
except ImportError:
    raise InputError("A cluster needs Dask: install topiczoo with its extra, dask.") from None

LOSSES = (KilledWorker, CancelledError, asyncio.CancelledError)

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
            Option("client"), f" must be a synchronous dask.distributed.Client, not {client!r:.60}."
        )
    if client.status != "running":
        raise InputError("The Dask client is closed. Make a new one.")
    threads_by_worker(client)  # waits for the first
    with _connected(client):
        answers = client.run(release, on_error="return")
    for worker, answer in sorted(answers.items()):
        if answer != release() and not isinstance(answer, OSError):  # which a dead worker gives
            found = (
                f"topiczoo {answer}" if isinstance(answer, str) else "an earlier topiczoo or none"
            )
            raise _other_release(f"The worker {worker}", found, release())


def check_own_release(clients_release: str) -> None:
    """On a worker, which may have joined since `check_client`."""
    if release() != clients_release:
        raise _other_release("A worker", f"topiczoo {release()}", clients_release)


def _other_release(worker: str, found: str, wanted: str) -> InputError:
    return InputError(
        f"{worker} runs {found}, but the client runs {wanted}, and a result must not mix "
        "releases. Install the same one everywhere, and restart the workers."
    )


def threads_by_worker(client: Client) -> dict[str, int]:
    """It waits for a first worker."""
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_WORKERS
    while not (threads := _threads(client)):
        check_not_stopped()
        if time.monotonic() > deadline:
            raise ConnectionError(
                f"The Dask cluster has had no worker for {_SECONDS_TO_WAIT_FOR_WORKERS} seconds. "
                "Start some."
            )
        time.sleep(_SECONDS_BETWEEN_CHECKS)
    return dict(sorted(threads.items()))


def _threads(client: Client) -> dict[str, int]:
    with _connected(client):
        return client.nthreads()


@contextmanager
def _connected(client: Client) -> Iterator[None]:
    """Dask reports a scheduler that is gone by errors of many types."""
    try:
        yield
    except Exception as error:
        if client.status == "running" and not isinstance(error, OSError):
            raise
        raise ConnectionError(
            "The connection to the Dask scheduler is lost. A run with a checkpoint can go on from "
            "there."
        ) from error


def submitted(client: Client, *call: Any, **options: Any) -> Any:
    with _connected(client):
        return client.submit(*call, pure=False, **options)


def cancel(client: Client, futures: list[Any]) -> None:
    with suppress(ConnectionError), _connected(client):
        client.cancel(futures)


def packed(value: Any) -> bytes:
    """Dask would search a tuple for tasks, and share an array with a worker in this process."""
    from distributed.protocol.pickle import dumps  # which also takes a notebook's classes

    return dumps(value)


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
            if gone := set(workers).difference(_threads(client)):
                raise WorkerLost(f"{min(gone)} is gone")
        return pending.result()
    except BaseException as error:
        cancel(client, futures)
        if isinstance(error, (*LOSSES, OSError)) or client.status != "running":
            raise WorkerLost(str(error) or type(error).__name__) from error
        raise
    finally:
        pool.shutdown(wait=False)
