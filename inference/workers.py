"""Running jobs on threads, with a progress bar. The kernels release the GIL."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from joblib import cpu_count

from ..common.checks import check_integer
from .compiled.notices import on_compiling

Tick = Callable[[], None]

# A job may run jobs of its own, which must stop when it is told to.
_thread = threading.local()

MOST_LOSSES = 5  # in a row, with no progress kept between them


class WorkerLost(Exception):
    """A cluster's worker died, and what it held is gone."""


def keep_dying(error: BaseException) -> ConnectionError:
    return ConnectionError(
        f"The cluster's workers keep dying ({error}). Check their logs and their memory limit. "
        "A run with a checkpoint can go on from there."
    )


@contextmanager
def progress_bar(total: int, label: str, unit: str, shown: bool, **options: Any) -> Iterator[Any]:
    # The text bar works in terminals and in Jupyter alike, with no widget extension.
    from tqdm import tqdm

    options |= {"desc": label, "unit": f" {unit}", "disable": not shown, "mininterval": 0.5}
    if not total:
        options |= {"bar_format": "{desc}{postfix}"}
    with tqdm(total=total, **options) as bar:
        notice = partial(bar.set_postfix_str, "compiling for this machine, once")
        with (
            on_compiling(notice, partial(bar.set_postfix_str, "", False))
            if shown
            else nullcontext()
        ):
            yield bar


def check_not_stopped() -> None:
    if any(stop.is_set() for stop in getattr(_thread, "stops", ())):
        raise CancelledError


def run_jobs[Job, Result](
    work: Callable[[Job, Tick], Result], jobs: Sequence[Job], workers: int | None, bar: Any = None
) -> list[Result]:
    """The results in the jobs' order. `work` calls its `tick` often, and is stopped there."""
    stopped, lock = threading.Event(), threading.Lock()
    stops = (*getattr(_thread, "stops", ()), stopped)

    def tick() -> None:
        check_not_stopped()
        if bar is not None:
            with lock:
                bar.update()

    def run(job: Job) -> Result:
        _thread.stops = stops
        return work(job, tick)

    with ThreadPoolExecutor(count_workers(workers)) as pool:
        try:
            futures = [pool.submit(run, job) for job in jobs]
            for future in as_completed(futures):
                future.result()
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def count_workers(workers: int | None) -> int:
    if workers is not None:
        check_integer("workers", workers)
        return workers
    return cpu_count()
