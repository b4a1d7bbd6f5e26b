"""Working ahead in forked processes, for a caller that asks for the results one by one."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

Worked = TypeVar("Worked")

_AHEAD_FOR_EACH = 8
_work: list[Callable[[str], object]] = []
"""What this process does, if it is a fork. So the function need not be pickled."""


@contextmanager
def working_ahead(
    work: Callable[[str], Worked], coming: Iterable[str], processes: int
) -> Iterator[Callable[[str], Worked]]:
    """Yield a stand-in for `work` that has already begun on the arguments that are `coming`.

    To fork is safe only in a process without threads. The results and errors of `work` must be fit for pickle.
    """
    try:
        pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _take_up, (work,))
    except (OSError, NotImplementedError):
        # An agent's sandbox may allow no semaphores.
        pool = None
    if not pool:
        yield work
        return
    waiting = iter(coming)
    begun: dict[str, Future[Worked]] = {}

    def result(argument: str) -> Worked:
        running = sum(not future.done() for future in begun.values())
        for each in islice(waiting, max(processes * _AHEAD_FOR_EACH - running, 0)):
            begun[each] = pool.submit(_do, each)
        return begun.pop(argument).result() if argument in begun else work(argument)

    try:
        yield result
    finally:
        pool.shutdown(cancel_futures=True)


def _do(argument: str) -> Any:
    return _work[0](argument)


def _take_up(work: Callable[[str], object]) -> None:
    """Start a fork. It leaves an interrupt to its parent, and ends with that even if it is killed."""
    _work.append(work)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with, args=(multiprocessing.parent_process(),), daemon=True).start()
