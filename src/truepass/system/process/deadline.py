"""A limit on the time of a block, whatever it waits for."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Overdue(BaseException):
    """The time is up. It is no Exception, so that no handler on the way takes it for a failure to carry on from."""


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raise Overdue in the block once the time is up. For the main thread; not nestable."""

    def ring(_number: int, _frame: object) -> None:
        # Imported here, because the hook loads this module for events about which it says nothing.
        from truepass.core.messages import say

        raise Overdue(say("errors.gave_up", seconds=seconds))

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
