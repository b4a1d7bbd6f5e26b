"""A Python that has imported truepass and run none of it, and forks itself for each command line. See `forks.py`.

usage: fork_server.py CHANNEL_FD
"""

import atexit
import gc
import io
import marshal
import os
import pkgutil
import re
import socket
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from select import PIPE_BUF

import truepass
from truepass.__main__ import main
from truepass.core import messages

# A cluster's client would slow every fork for the sake of a few. What is injected belongs in other interpreters.
_LEFT_OUT = ("cluster", "inject")


class _Patterns:
    """Compiles once the regular expressions that forks have needed. They are half of what a short command costs."""

    def __init__(self):
        self._compile, self._compiled = re._compiler.compile, {}
        self._notes, self._note_to = os.pipe()
        os.set_blocking(self._notes, False)
        os.set_blocking(self._note_to, False)
        re._compiler.compile = self._look_up

    def _look_up(self, pattern, flags=0):
        if known := self._compiled.get((pattern, flags)):
            return known
        compiled = self._compile(pattern, flags)
        with suppress(OSError, ValueError):
            # A longer note could be written in part.
            if len(note := marshal.dumps((pattern, int(flags)))) <= PIPE_BUF:
                os.write(self._note_to, note)
        return compiled

    def learn(self):
        with io.FileIO(self._notes, closefd=False) as pipe:
            notes = io.BytesIO(pipe.readall() or b"")
        with suppress(EOFError):
            while key := marshal.load(notes):
                self._compiled[key] = self._compile(*key)


def _load(package):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if module.name.rpartition(".")[2] not in _LEFT_OUT:
            # An extra may be missing. The fork that needs the module then meets the error itself.
            with suppress(ImportError):
                loaded = import_module(module.name)
                if module.ispkg:
                    _load(loaded)


def _load_phrases():
    for file in Path(messages.__file__).parent.glob("*/*.toml"):
        messages.phrases(file.stem, file.parent.name)


def _serve(channel):
    """Return only in a fork, with its request and its three streams."""
    requests, patterns = Connection(os.dup(channel.fileno())), _Patterns()
    with channel, requests:
        while streams := socket.recv_fds(channel, 1, 3)[1]:
            request = requests.recv()
            gc.freeze()
            if not (child := os.fork()):
                return request, streams
            for stream in streams:
                os.close(stream)
            requests.send(child)
            requests.send(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            patterns.learn()
    os._exit(0)


def _become(request, streams):
    sys.argv, folder, env, constants = request
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    for dotted, value in constants.items():
        module, _, name = dotted.rpartition(".")
        assert hasattr(import_module(module), name), dotted
        setattr(import_module(module), name, value)


def _exit(code):
    """End as Python does, but leave the modules whole: to take them apart would copy every page of the server."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    gc.disable()
    _load(truepass)
    _load_phrases()
    gc.freeze()
    gc.enable()
    _become(*_serve(socket.socket(fileno=int(sys.argv[1]))))
    try:
        main()
    except SystemExit as end:
        _exit(end.code)
