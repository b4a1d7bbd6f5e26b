"""Starting commands under a set of rules, and keeping what they were refused."""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from typing import Any, Self

from truepass.system.confinement import complaints, landlock, seatbelt, seccomp
from truepass.system.confinement.journal import Journal
from truepass.system.confinement.rules import FileRules, Refusal, RefusedOutside, RefusedServer, Rules, Zone
from truepass.system.confinement.watcher import Watcher
from truepass.system.process.files import is_within

_MOST_REFUSALS = 200
_WEB_PORTS = (80, 443)
"""Landlock and macOS can close a remote port only for every host, so these two stay open."""


class Method(StrEnum):
    SECCOMP = "seccomp"
    """Each write and connection is ruled on as it happens. Landlock stands behind that, where the kernel has it."""
    BOTH = "seccomp and landlock"
    """Writes are left to Landlock, for a program whose signals would interrupt them while they are held."""
    LANDLOCK = "landlock"
    SEATBELT = "sandbox-exec"
    NONE = "none"


class Sandbox:
    """Starts commands under one set of rules, for as long as its `with` block lasts. Entering raises OSError.

    On Linux one thread confines itself and starts every command, so that they can signal and reach each other.
    `on_server` is called, from any thread, as soon as a server is refused.
    """

    def __init__(
        self, method: Method, rules: Rules, journal: Journal, *, on_server: Callable[[], None] = lambda: None
    ) -> None:
        self.rules = _for_landlock(rules) if method is Method.LANDLOCK else rules
        if method is Method.BOTH:
            self.rules = rules._replace(files=rules.files._replace(temporary=()))
        self.watcher: Watcher | None = None
        self._method, self._journal, self._on_server = method, journal, on_server
        self._refusals: list[Refusal] = []
        self._starter = ThreadPoolExecutor(max_workers=1)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if self.rules.servers.is_isolated and self._method not in (Method.SECCOMP, Method.BOTH):
            raise OSError(f"the method {self._method} cannot keep a command off the network")
        with ExitStack() as stack:
            stack.enter_context(self._journal)
            stack.enter_context(self._starter)
            if self._method in (Method.SECCOMP, Method.BOTH):
                listener = seccomp.CallListener(self.inside(self._hold_calls))
                self.watcher = Watcher(listener, self.rules, self._journal, self.report)
                stack.callback(self.watcher.stop)
            elif self._method is Method.LANDLOCK:
                self.inside(self._restrict)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_error: object) -> None:
        self._stack.close()

    @property
    def has_shared(self) -> bool:
        """Whether a command may have reached a server that the user shares."""
        return self.watcher.has_shared if self.watcher else bool(self.rules.servers.shared)

    def may_be_in_the_way(self, own_ports: Iterable[int]) -> bool:
        """Whether its commands may hold a path, or a port besides these, that those of another sandbox want."""
        if self.watcher is None or self._method is not Method.SECCOMP:
            return True
        return self.watcher.has_taken_place or not self.watcher.taken_ports.issubset(own_ports)

    @property
    def may_have_asked_outside(self) -> bool:
        return self.watcher is None or self.watcher.has_asked_outside

    def take_written(self) -> list[str] | None:
        """Return the paths written since the last call, or None where the sandbox does not see each write."""
        return self.watcher.take_written() if self.watcher and self._method is Method.SECCOMP else None

    @contextmanager
    def offline(self, command: str) -> Iterator[None]:
        """Refuse connections to other machines while this command runs. Only seccomp can, so others do nothing."""
        if self.watcher:
            self.watcher.offline_command = command
        try:
            yield
        finally:
            if self.watcher:
                self.watcher.offline_command = ""

    def inside(self, work: Callable[[], Any]) -> Any:
        """Do the work on the thread that starts the commands, which is confined on Linux, and return its result."""
        return self._starter.submit(work).result()

    def start(self, argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        """Start a confined command. The options are those of `subprocess.Popen`."""
        prefix = seatbelt.prefix(seatbelt_rules(self.rules)) if self._method is Method.SEATBELT else []
        started: subprocess.Popen[bytes] = self.inside(lambda: subprocess.Popen([*prefix, *argv], **options))
        if self.watcher:
            self.watcher.started.add(started.pid)
        return started

    def report(self, refusal: Refusal) -> None:
        is_server = isinstance(refusal, RefusedServer | RefusedOutside)
        if refusal not in self._refusals and (is_server or len(self._refusals) < _MOST_REFUSALS):
            self._refusals.append(refusal)
        if is_server:
            self._on_server()

    def take_refusals(self, failures: Sequence[str]) -> list[Refusal]:
        """Return the refusals since the last call. `failures` are the outputs of a run that failed meanwhile."""
        if self.watcher and self.watcher.fault:
            raise RuntimeError("a system call could not be ruled on") from self.watcher.fault
        found, self._refusals = self._refusals, []
        lines, closed = complaints.lines_of(failures), self.rules.servers.closed() if failures else []
        if self._method is Method.SECCOMP:
            found += complaints.unresolved_servers(lines, closed)
            found += complaints.interruptions(lines)
        elif self._method is not Method.NONE:
            found += complaints.unreached_servers(lines, [] if self.watcher else closed)
            found += complaints.denied_operations(lines, self.rules.files.zones())
        if self._method is not Method.NONE:
            found += complaints.lost_privileges(lines)
        return list(dict.fromkeys(found))

    def _hold_calls(self) -> int:
        files, is_isolated = self.rules.files, self.rules.servers.is_isolated
        if self._method is Method.BOTH:
            landlock.restrict((*files.own, *files.writable), own_signals_only=True)
            return seccomp.hold_calls(with_writes=False, with_messages=is_isolated)
        with suppress(OSError):
            outermost = (*files.own, *map(landlock.nearest_existing, files.writable), *files.temporary)
            landlock.restrict((*outermost, "/dev", "/proc"), own_signals_only=True)
        return seccomp.hold_calls(with_messages=is_isolated)

    def _restrict(self) -> None:
        files, servers = self.rules
        closed = servers.closed()
        sockets = (*(each.address for each in servers.up if each.address not in closed), *servers.open, *servers.shared)
        landlock.restrict(
            (*files.own, *files.writable, *files.temporary),
            closed_ports={server.port for server in closed if not server.path and server.port not in _WEB_PORTS}
            | {server.port for server in closed if not server.path and server.is_local},
            open_sockets=(*files.own, *(server.path for server in sockets if server.path)),
            own_signals_only=True,
        )


def confining_prefix(folders: Iterable[str]) -> list[str]:
    """Return the words that, put before a command, let it write only beneath these folders."""
    if sys.platform == "darwin":
        return seatbelt.prefix(map(seatbelt.allow_writes, folders))
    return [sys.executable, "-I", "-S", landlock.__file__, *folders, "--"]


def _for_landlock(rules: Rules) -> Rules:
    """Landlock cannot leave anything out of a folder, so a temporary one with the user's files in it stays closed."""
    files: FileRules = rules.files
    free = (top for top in files.temporary if not any(is_within(path, top) for path in files.protected))
    return rules._replace(files=files._replace(temporary=tuple(free)))


def seatbelt_rules(rules: Rules) -> list[str]:
    """Return the rules as lines of a macOS profile. Shorter paths come first, since the last match decides."""
    zones = rules.files.zones()
    found = [
        seatbelt.deny_writes(path) if zones[path] is Zone.PROTECTED else seatbelt.allow_writes(path)
        for path in sorted(zones, key=len)
    ]
    for server in rules.servers.closed():
        if server.path:
            found.append(seatbelt.deny_socket(server.path))
        elif server.is_local or server.port not in _WEB_PORTS:
            found.append(seatbelt.deny_port(server.port, local=server.is_local))
    return found
