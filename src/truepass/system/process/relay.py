"""Running many commands one after another under one supervisor, and watching their output as it comes.

The supervisor is reused because a new interpreter for each run of an agent would cost more than all the rest.
"""

import marshal
import os
import select
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from truepass.system.process.output import DEFAULT_LIMIT
from truepass.system.process.signals import uninterrupted
from truepass.system.process.supervised import RUNNING, Finished, encoded, start_supervisor

_KEPT_OF_STDERR = 2**16
_IDLE: list["_Relay"] = []
"""They end by themselves when this process does, because their control pipes close."""


def run_watched(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str],
    env: Mapping[str, str],
    timeout: float,
    stdin: str | os.PathLike[str] = os.devnull,
    enough: Callable[[bytes], bool] | None = None,
) -> Finished:
    """Run a command that reads the file `stdin`, then end whatever it left running.

    `enough` is given each line of standard output, and ends the command by returning True. So does more output than
    the limit, which sets `cut`. The exit code is then None.
    """
    with _borrowed() as relay:
        return relay.run((*encoded(argv, env), os.fsencode(cwd), os.fsencode(stdin)), timeout, enough)


@contextmanager
def _borrowed() -> Iterator["_Relay"]:
    """Lend an idle supervisor, or a new one. It is used again only if nothing of its command is left."""
    try:
        relay = _IDLE.pop()
    except IndexError:
        relay = _Relay()
    RUNNING[relay] = threading.get_ident()
    try:
        yield relay
    finally:
        del RUNNING[relay]
        if relay.is_clear:
            _IDLE.append(relay)
        else:
            relay.close()


class _Relay:
    """A supervisor in the mode `serve`, with what it has sent about the current command."""

    def __init__(self) -> None:
        self._supervisor, self._control, self._status = start_supervisor("serve", cwd="/", split_stderr=True)
        self._pipes = [pipe for pipe in (self._supervisor.stdout, self._supervisor.stderr, self._status) if pipe]
        self._poll = select.poll()
        for pipe in self._pipes:
            self._poll.register(pipe, select.POLLIN)
        self._received = {pipe.fileno(): bytearray() for pipe in self._pipes}
        self._output, self._errors, self._reports = self._received.values()
        self._gone = False

    @property
    def is_clear(self) -> bool:
        return self._reports.endswith(b"clear\n") and not self._gone and not self._control.closed

    def run(self, request: Any, timeout: float, enough: Callable[[bytes], bool] | None) -> Finished:
        for buffer in self._received.values():
            buffer.clear()
        started = time.monotonic()
        self._send(marshal.dumps(request))
        stopped = self._watch(started + timeout, enough)
        seconds = time.monotonic() - started
        kind, _, detail = self._reports.decode().strip().partition(" ")
        timed_out = not (kind or stopped or self._gone)
        self._end_command()
        return Finished(
            exit_code=int(detail) if kind == "exit" else None,
            output=self._output[:DEFAULT_LIMIT].decode(errors="replace"),
            stderr=self._errors.decode(errors="replace"),
            seconds=seconds,
            timed_out=timed_out,
            cut=len(self._output) > DEFAULT_LIMIT,
            start_error=detail if kind == "error" else None,
        )

    def _watch(self, deadline: float, enough: Callable[[bytes], bool] | None) -> bool:
        """Gather output until the command ends or time is up. Returns True if the output says to stop it sooner."""
        watched = 0
        while not (self._reports or self._gone) and (left := deadline - time.monotonic()) > 0:
            self._receive(left)
            while enough and (end := self._output.find(b"\n", watched)) >= 0:
                if enough(bytes(self._output[watched:end])):
                    return True
                watched = end + 1
            if len(self._output) > DEFAULT_LIMIT:
                return True
        return False

    def _end_command(self) -> None:
        """Have the supervisor end all that is left, and empty the pipes for the next command."""
        self._send(b".")
        while not self._gone and not self._reports.endswith(b"clear\n"):
            self._receive(1)
        while not self._gone and self._receive(0):
            pass

    def release(self) -> None:
        with suppress(BrokenPipeError):
            self._control.close()

    def close(self) -> None:
        with uninterrupted():
            self.release()
            for pipe in self._pipes:
                pipe.close()
            self._supervisor.wait()

    def _send(self, data: bytes) -> None:
        # ValueError: another thread has released it. The supervisor then ends the command and leaves.
        with suppress(BrokenPipeError, ValueError):
            self._control.write(data)
            self._control.flush()

    def _receive(self, patience: float) -> bool:
        ready = self._poll.poll(min(patience, 3600) * 1000)
        for end, _event in ready:
            chunk = os.read(end, 2**16)
            self._gone = self._gone or not chunk
            if len(self._received[end]) <= DEFAULT_LIMIT:
                self._received[end] += chunk
        del self._errors[:-_KEPT_OF_STDERR]
        return bool(ready)
