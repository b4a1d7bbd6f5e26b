"""Finding, by trial, the best way to confine a command here. A container or another sandbox can forbid any."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from truepass.system.confinement.addresses import Address
from truepass.system.confinement.journal import Journal
from truepass.system.confinement.listeners import all_listeners
from truepass.system.confinement.rules import FileRules, Rules, ServerRules
from truepass.system.confinement.sandbox import Method, Sandbox

_PATIENCE = 20.0
_WRITES = 'echo > "$0/file"; echo > "$1/file"'
_CONNECTS = """
import socket, sys
socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1])))
socket.socket(socket.AF_UNIX).connect_ex(sys.argv[2])
"""


class Confinement(NamedTuple):
    method: Method
    holds_servers: bool = False

    @property
    def holds_files(self) -> bool:
        return self.method is not Method.NONE

    @property
    def is_whole(self) -> bool:
        return self.holds_files and self.holds_servers


@cache
def available() -> Confinement:
    methods = (Method.SEATBELT,) if sys.platform == "darwin" else (Method.SECCOMP, Method.LANDLOCK)
    return next(filter(None, map(_tried, methods)), Confinement(Method.NONE))


def without_held_writes() -> Confinement | None:
    return _tried(Method.BOTH)


def _tried(method: Method) -> Confinement | None:
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory(prefix="tp") as folder:
        return _tried_in(method, Path(folder).resolve())
    return None


def _tried_in(method: Method, folder: Path) -> Confinement | None:
    inside, outside = folder / "in", folder / "out"
    inside.mkdir()
    outside.mkdir()
    with ExitStack() as stack:
        servers = _listening(stack, outside)
        ours = {_address_of(server) for server in servers}
        up = tuple(listener for listener in all_listeners() if any(each.covers(listener.address) for each in ours))
        rules = Rules(FileRules(own=(str(inside),)), ServerRules(up=up))
        sandbox = stack.enter_context(Sandbox(method, rules, Journal(folder / "journal")))
        _run(sandbox, ["/bin/sh", "-c", _WRITES, str(inside), str(outside)])
        if not (inside / "file").exists() or (outside / "file").exists():
            return None
        if method is Method.SECCOMP and not sandbox.take_refusals(()):
            return None
        _connect(sandbox, method, servers)
        return Confinement(method, holds_servers=not any(map(_was_reached, servers)))


def _listening(stack: ExitStack, folder: Path) -> list[socket.socket]:
    """A port and a Unix socket. Where an outer sandbox refuses sockets, there is nothing left to hold."""
    servers = []
    with suppress(OSError):
        servers.append(stack.enter_context(socket.create_server(("127.0.0.1", 0))))
        servers.append(stack.enter_context(socket.create_server(str(folder / "s"), family=socket.AF_UNIX)))
    return servers


def _address_of(server: socket.socket) -> Address:
    name = server.getsockname()
    return Address(path=name) if isinstance(name, str) else Address(*name)


def _connect(sandbox: Sandbox, method: Method, servers: list[socket.socket]) -> None:
    def from_this_thread() -> None:
        for server in servers:
            with socket.socket(server.family) as client:
                client.connect_ex(server.getsockname())

    if method is not Method.SEATBELT:
        sandbox.inside(from_this_thread)
    elif addresses := [_address_of(server) for server in servers]:
        _run(sandbox, [sys.executable, "-I", "-S", "-c", _CONNECTS, str(addresses[0].port), addresses[-1].path])


def _was_reached(server: socket.socket) -> bool:
    server.setblocking(False)
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def _run(sandbox: Sandbox, argv: list[str]) -> None:
    with open(os.devnull, "r+b") as nothing:
        process = sandbox.start(argv, stdin=nothing, stdout=nothing, stderr=nothing)
    try:
        process.wait(_PATIENCE)
    finally:
        process.kill()
