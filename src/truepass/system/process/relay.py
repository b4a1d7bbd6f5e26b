"""Running many commands one after another under one supervisor, and watching their output as it comes."""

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
        started, watched, stopped = time.monotonic(), 0, False
        self._send(marshal.dumps(request))
        while not (self._reports or self._gone or stopped) and (left := started + timeout - time.monotonic()) > 0:
            self._receive(left)
            while enough and not stopped and (end := self._output.find(b"\n", watched)) >= 0:
                stopped, watched = enough(bytes(self._output[watched:end])), end + 1
            stopped = stopped or len(self._output) > DEFAULT_LIMIT
        seconds = time.monotonic() - started
        kind, _, detail = self._reports.decode().strip().partition(" ")
        timed_out = not (kind or stopped or self._gone)
        self._send(b".")
        while not self._gone and not self._reports.endswith(b"clear\n"):
            self._receive(1)
        while not self._gone and self._receive(0):
            pass
        return Finished(
            exit_code=int(detail) if kind == "exit" else None,
            output=self._output[:DEFAULT_LIMIT].decode(errors="replace"),
            stderr=self._errors.decode(errors="replace"),
            seconds=seconds,
            timed_out=timed_out,
            cut=len(self._output) > DEFAULT_LIMIT,
            start_error=detail if kind == "error" else None,
        )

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
