"""Running a user's command with a time limit, bounded output and no process left behind."""

import marshal
import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import IO, Literal, NamedTuple, Protocol, Self

from truepass.system.process.output import DEFAULT_LIMIT, Output
from truepass.system.process.signals import uninterrupted

_SUPERVISOR = os.path.join(os.path.dirname(__file__), "supervisor.py")
_LONGEST_WAIT = 10**8
"""Seconds. `select` refuses much more."""

Starter = Callable[..., "subprocess.Popen[bytes]"]
"""`subprocess.Popen`, or what does the same inside a sandbox."""


class Releasable(Protocol):
    def release(self) -> None: ...


RUNNING: dict[Releasable, int] = {}
"""Each process that has not been stopped, with the thread that started it."""


class Finished(NamedTuple):
    """How a command ended, and what it printed."""

    exit_code: int | None
    """Negative for a signal; None if the command did not start or did not end in time."""
    output: str
    """Standard output, with standard error in it unless the two were kept apart."""
    stderr: str = ""
    seconds: float = 0.0
    timed_out: bool = False
    cut: bool = False
    """The middle of the output was dropped."""
    start_error: str | None = None


def start_supervisor(
    mode: Literal["once", "serve", "attached"],
    *,
    cwd: str | os.PathLike[str],
    split_stderr: bool,
    starter: Starter = subprocess.Popen,
) -> tuple["subprocess.Popen[bytes]", IO[bytes], IO[bytes]]:
    """Start `supervisor.py`, and return it with the pipe that controls it and the pipe on which it reports."""
    control, control_end = os.pipe()
    status_end, status = os.pipe()
    ours = os.fdopen(control_end, "wb"), os.fdopen(status_end, "rb")
    try:
        supervisor = starter(
            [sys.executable, "-I", "-S", _SUPERVISOR, str(control), str(status), mode],
            cwd=cwd,
            stdin=None if mode == "attached" else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if split_stderr else subprocess.STDOUT,
            pass_fds=(control, status),
            start_new_session=mode != "attached",
        )
    finally:
        os.close(control)
        os.close(status)
    return supervisor, *ours


def encoded(argv: Sequence[str], env: Mapping[str, str]) -> tuple[list[bytes], dict[bytes, bytes]]:
    """Return the arguments and the variables as bytes, which is how the supervisor takes them."""
    return [os.fsencode(word) for word in argv], {os.fsencode(name): os.fsencode(value) for name, value in env.items()}


def read_outcome(status: IO[bytes]) -> str:
    """Wait for `exit CODE` or `error CAUSE`."""
    return status.readline().decode().strip() or "error its supervisor was killed"


class Process:
    """A running command with no input. Leaving the `with` block, or `stop`, ends it and all that it started."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: str | os.PathLike[str],
        env: Mapping[str, str],
        split_stderr: bool = False,
        limit: int = DEFAULT_LIMIT,
        starter: Starter = subprocess.Popen,
    ) -> None:
        request = encoded(argv, env)
        self._started = time.monotonic()
        self._seconds: float | None = None
        self._outcome = ""
        self._supervisor, self._control, self._status = start_supervisor(
            "once", cwd=cwd, split_stderr=split_stderr, starter=starter
        )
        pipes = (self._supervisor.stdout, self._supervisor.stderr)
        self._outputs = [Output(pipe, limit=limit) for pipe in pipes if pipe]
        self._control.write(marshal.dumps(request))
        self._control.flush()
        RUNNING[self] = threading.get_ident()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.stop()

    @property
    def output_size(self) -> int:
        return sum(output.size for output in self._outputs)

    @property
    def is_running(self) -> bool:
        """Whether it, or anything that it started, may still be there."""
        return self in RUNNING

    def wait(self, timeout: float | None) -> bool:
        """Whether the command itself ended within `timeout`. What it started in the background lives until `stop`."""
        patience = timeout and min(timeout, _LONGEST_WAIT)
        if self._seconds is None and not self._status.closed and select.select([self._status], [], [], patience)[0]:
            self._outcome = read_outcome(self._status)
            self._seconds = time.monotonic() - self._started
        return self._seconds is not None

    def release(self) -> None:
        """Have the command ended, without waiting for it. Any thread may call this."""
        with suppress(BrokenPipeError):
            self._control.close()

    def stop(self) -> None:
        with uninterrupted():
            self.release()
            self._supervisor.wait()
            RUNNING.pop(self, None)
            self._status.close()

    def result(self) -> Finished:
        """Return the outcome so far. A command that `wait` did not see end counts as timed out."""
        patience = 2.0 if self._status.closed else 0.05
        output, *stderr = (output.text(patience=patience) for output in self._outputs)
        kind, _, detail = self._outcome.partition(" ")
        return Finished(
            exit_code=int(detail) if kind == "exit" else None,
            output=output,
            stderr="".join(stderr),
            seconds=time.monotonic() - self._started if self._seconds is None else self._seconds,
            timed_out=self._seconds is None,
            cut=any(output.cut for output in self._outputs),
            start_error=detail if kind == "error" else None,
        )


def release_all(threads: Collection[int]) -> None:
    """End the commands that these threads started, which no signal to truepass reaches."""
    for process, thread in list(RUNNING.items()):
        if thread in threads:
            process.release()


def run(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str],
    env: Mapping[str, str],
    timeout: float | None,
    split_stderr: bool = False,
    limit: int = DEFAULT_LIMIT,
) -> Finished:
    """Run a command to its end or its time limit, then end whatever it left running."""
    with Process(argv, cwd=cwd, env=env, split_stderr=split_stderr, limit=limit) as process:
        process.wait(timeout)
    return process.result()
