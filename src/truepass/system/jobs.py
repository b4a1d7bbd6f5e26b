"""Parallel work with a budget and cancellation."""

import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import ParamSpec, TypeVar

from truepass.system.process.signals import uninterrupted
from truepass.system.process.supervised import release_all

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
Arguments = ParamSpec("Arguments")


class InThisThread(Executor):
    """An executor that does the work at once, on the calling thread.

    A job already has a thread of its own, and an interrupt finds the job's commands through that thread.
    """

    def submit(
        self, fn: Callable[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


def run_jobs(
    work: Callable[[Job], Outcome],
    jobs: Iterable[Job],
    *,
    workers: int | Callable[[], int] = 1,
    budget: float = float("inf"),
    cancelled: threading.Event | None = None,
) -> Generator[tuple[Job, Outcome], None, None]:
    """Yield each job with its outcome, as it ends. Jobs start in order, and none but the first after `budget` seconds.

    `workers` is how many run at once, or a function that tells that number as it changes. Closing the iterator, or an
    interrupt, ends the commands that running jobs have started, and waits for the jobs. `cancelled` is set first, for
    jobs that would otherwise try again.
    """
    deadline = time.monotonic() + budget
    in_time = (job for place, job in enumerate(jobs) if place == 0 or time.monotonic() < deadline)
    if workers == 1:
        yield from ((job, work(job)) for job in in_time)
        return
    running: dict[Future[Outcome], Job] = {}
    threads: set[int] = set()

    def finished() -> Iterator[tuple[Job, Outcome]]:
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()

    width = workers if callable(workers) else lambda: workers
    # Threads are started only as they are needed.
    with ThreadPoolExecutor(sys.maxsize, initializer=lambda: threads.add(threading.get_ident())) as pool:
        try:
            for job in in_time:
                running[pool.submit(work, job)] = job
                while len(running) >= width():
                    yield from finished()
            while running:
                yield from finished()
        finally:
            with uninterrupted():
                if cancelled and running:
                    cancelled.set()
                while wait(running, timeout=0.05).not_done:
                    release_all(threads)
