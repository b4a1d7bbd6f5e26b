"""Running truepass without the cost of its imports, in a fork of a server that has done nothing else.

The fork has its own folder, environment and pipes, and enters through `main`, as the installed program does. Agents,
shell lines and `Project.run` start that program itself.
"""

import atexit
import io
import os
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from select import PIPE_BUF

PROGRAM = Path(sys.executable).with_name("truepass")
LOCALE = {"LANG": "C.UTF-8"}
TIMEOUT = 300

_READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_")
# They take turns. Each has its own hash seed, so a result that depends on the seed differs between two runs.
_SERVERS = 2


def run(arguments, folder, env, stdin, constants):
    """Return the exit code and both outputs, or None where only a new interpreter will do."""
    if {name: value for name, value in env.items() if name.startswith(_READ_AT_START)} != LOCALE:
        return None
    idle = _idle_servers()
    try:
        server = idle.popleft()
    except IndexError:
        return None
    request = [str(word) for word in (PROGRAM, *arguments)], os.path.abspath(folder), env, constants
    try:
        return server.run(request, stdin.encode(errors="replace"))
    except BaseException:
        server.stop()
        server = _Server()
        raise
    finally:
        idle.append(server)


@cache
def _idle_servers():
    return deque(_Server() for _ in range(_SERVERS))


class _Server:
    def __init__(self):
        self._channel, theirs = socket.socketpair()
        self._answers = Connection(os.dup(self._channel.fileno()))
        self._child = None
        with theirs:
            argv = [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), str(theirs.fileno())]
            # Python sets up its streams for what they are at its start, and a fork's are pipes.
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self._process = subprocess.Popen(argv, env=LOCALE, cwd="/", pass_fds=[theirs.fileno()], **pipes)
        atexit.register(self.stop)

    def run(self, request, stdin):
        deadline = time.monotonic() + TIMEOUT
        (their_in, our_in), (our_out, their_out), (our_err, their_err) = (_pipe() for _ in range(3))
        with our_in, our_out, our_err:
            with their_in, their_out, their_err:
                self._start(request, [their_in.fileno(), their_out.fileno(), their_err.fileno()])
            outputs = _communicate(our_in, stdin, (our_out, our_err), deadline)
        if not self._answers.poll(deadline - time.monotonic()):
            raise TimeoutError("truepass has not ended")
        code, self._child = self._answers.recv(), None
        return code, *(io.TextIOWrapper(io.BytesIO(output), "utf-8", "replace").read() for output in outputs)

    def stop(self):
        if self._child:
            with suppress(ProcessLookupError):
                os.kill(self._child, signal.SIGKILL)
        atexit.unregister(self.stop)
        self._channel.close()
        self._answers.close()
        self._process.communicate()

    def _start(self, request, streams):
        try:
            socket.send_fds(self._channel, [b"."], streams)
            self._answers.send(request)
            self._child = self._answers.recv()
        except (EOFError, ConnectionError):
            raise RuntimeError(f"the fork server has ended:\n{self._process.stderr.read().decode()}") from None


def _pipe():
    reading, writing = os.pipe()
    return io.FileIO(reading, "r"), io.FileIO(writing, "w")


def _communicate(entrance, data, exits, deadline):
    """As `Popen.communicate`: write the data, and read until no process holds the pipes any more."""
    outputs, unsent = {pipe: bytearray() for pipe in exits}, memoryview(data)
    with selectors.DefaultSelector() as waiting:
        waiting.register(entrance, selectors.EVENT_WRITE)
        for pipe in exits:
            waiting.register(pipe, selectors.EVENT_READ)
        while waiting.get_map():
            if time.monotonic() > deadline:
                raise TimeoutError(f"truepass has not closed its output: {list(outputs.values())}")
            for key, _ in waiting.select(deadline - time.monotonic()):
                pipe = key.fileobj
                if pipe is entrance:
                    unsent = _rest_after_writing(pipe, unsent)
                    goes_on = bool(unsent)
                else:
                    chunk = pipe.read(2**16)
                    outputs[pipe] += chunk
                    goes_on = bool(chunk)
                if not goes_on:
                    waiting.unregister(pipe)
                    pipe.close()
    return outputs.values()


def _rest_after_writing(pipe, data):
    try:
        return data[pipe.write(data[:PIPE_BUF]) :]
    except BrokenPipeError:
        return b""
