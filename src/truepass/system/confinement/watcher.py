"""Ruling on each write, connection and signal of the commands in a sandbox, as Linux holds them."""

import errno
import os
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path

from truepass.system.confinement import calls, listeners, offline, postgres
from truepass.system.confinement.addresses import Address
from truepass.system.confinement.calls import Act, FileOperation
from truepass.system.confinement.isolation import Denial, Isolation
from truepass.system.confinement.journal import Journal
from truepass.system.confinement.rules import (
    DATABASE_PORTS,
    Refusal,
    RefusedOther,
    RefusedOutside,
    RefusedServer,
    RefusedWrite,
    Rules,
    Zone,
    is_dispensable,
    is_engine,
    would_be_allowed,
    zone_of,
)
from truepass.system.confinement.seccomp import CallListener, HeldCall
from truepass.system.process.files import is_real_folder

_LOOK_SECONDS = 1.0
_WITH_ADDRESS = ("bind", "connect", "sendto", "sendmsg", "sendmmsg")
_OWN_PROCESS_FILE = re.compile(r"/proc/\d+/")


class Watcher:
    """Answers the held calls of one sandbox by its rules, on a thread of its own, from its creation until `stop`."""

    def __init__(
        self, listener: CallListener, rules: Rules, journal: Journal, report: Callable[[Refusal], None]
    ) -> None:
        self.started: set[int] = set()
        """The processes that were started in the sandbox from outside."""
        self._written: deque[str] = deque()
        self._has_seen_all = True
        """False once a call could not be read, or a server was asked that may write for the command."""
        self.has_shared = False
        """Whether a server that the user shares was reached."""
        self.has_taken_place = False
        """Whether a command has taken what another sandbox may want too, other than a port: a path in `/tmp`, say."""
        self.taken_ports: set[int] = set()
        self.has_asked_outside = False
        """Whether a command has connected to a server that it did not start."""
        self.offline_command = ""
        """While this command runs, only package managers may connect to another machine."""
        self.fault: Exception | None = None
        """A bug of ours, for the thread that owns the sandbox to raise."""
        self._listener, self._servers, self._journal, self._report = listener, rules.servers, journal, report
        self._own_sockets: set[str] = set()
        self._in_use: set[str] = set()
        self._looked_at = -_LOOK_SECONDS
        self._zones = rules.files.zones()
        self._isolation = Isolation(self._is_ours, self._is_foreign_socket)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._listener.stop()
        self._thread.join()
        self._listener.close()

    def take_written(self) -> list[str] | None:
        """Return the paths in the sandbox's own folders that commands set out to change since the last call.

        Returns None where some changes may have gone unseen.
        """
        taken = [self._written.popleft() for _ in range(len(self._written))]
        return taken if self._has_seen_all else None

    def _serve(self) -> None:
        while call := self._listener.next_call():
            try:
                self._rule_on(call)
            except Exception as error:
                self.fault = error
                self._listener.fail(call, errno.EIO)

    def _rule_on(self, call: HeldCall) -> None:
        if self._servers.is_isolated and call.name in _WITH_ADDRESS:
            self._rule_in_isolation(call)
        elif call.name in ("connect", "sendto"):
            self._rule_on_connection(call)
        elif call.name == "mount":
            self._refuse(call, RefusedOther("mount"), errno.EPERM)
        elif call.name == "kill":
            self._rule_on_signal(call)
        else:
            self._rule_on_changes(call)

    def _rule_in_isolation(self, call: HeldCall) -> None:
        is_bind = call.name == "bind"
        try:
            denial = self._isolation.on_bind(call) if is_bind else self._isolation.on_send(call)
        except PermissionError:
            denial = Denial(errno.EACCES, RefusedOther(f"{call.name} by {calls.command_of(call.thread)[0]}"))
        except OSError as error:
            # The caller is gone, or its arguments are bad.
            denial = Denial(error.errno or errno.EINVAL)
        if isinstance(denial, socket.socket):
            return self._swap_socket(call, denial)
        if not denial:
            return self._rule_on_changes(call) if is_bind else self._listener.allow(call)
        if denial.refusal:
            self._report(denial.refusal)
        return self._listener.fail(call, denial.error)

    def _rule_on_signal(self, call: HeldCall) -> None:
        if not (target := calls.foreign_target(call, self.started)):
            return self._listener.allow(call)
        if calls.signed(call.arguments[1]):
            return self._refuse(call, RefusedOther(f"kill {target}"), errno.EPERM)
        # Signal 0 only asks whether a process is there. Landlock would refuse that too, so we ask for the caller.
        try:
            os.kill(target, 0)
        except OSError as error:
            return self._listener.fail(call, error.errno or errno.ESRCH)
        return self._listener.succeed(call)

    def _refuse(self, call: HeldCall, refusal: Refusal, error: int = errno.EACCES) -> None:
        # Reported first, so that it is known by the time that the command has failed of it.
        self._report(refusal)
        self._listener.fail(call, error)

    def _rule_on_changes(self, call: HeldCall) -> None:
        try:
            changes = calls.changes_of(call)
        except PermissionError:
            # Programs that hold keys hide their memory. Landlock still bounds them.
            self._has_seen_all, changes = False, []
        for change in changes:
            if change.act is Act.LINK_HERE and not self._may_link(change):
                # Programs copy a file when they are told that it is on another disk.
                return self._listener.fail(call, errno.EXDEV)
            if not self._allows(change):
                if _matters(change):
                    self._report(RefusedWrite(change.path))
                return self._listener.fail(call, errno.EACCES)
        if call.name == "bind":
            port = 0 if changes else calls.port_taken_by(call)
            self.has_taken_place |= port is None
            self.taken_ports.update([port] if port else [])
            self._own_sockets.update(change.path for change in changes if not os.path.lexists(change.path))
        return self._listener.allow(call)

    def _may_link(self, change: FileOperation) -> bool:
        """A write through the new name reaches the original, which a package cache may share with the user's files."""
        source, here = (zone_of(path, self._zones) for path in (change.source, change.path))
        if source is Zone.OWN:
            self._written.append(change.source)
            return True
        is_nobodys = not os.path.lexists(change.source) or self._journal.has_made(change.source)
        return is_nobodys or source is here is Zone.WRITABLE

    def _allows(self, change: FileOperation) -> bool:
        zone = zone_of(change.path, self._zones)
        if zone is Zone.OWN:
            self._written.append(change.path)
            return True
        if zone is Zone.WRITABLE or _must_fail(change) or _holds_no_data(change):
            return True
        self.has_taken_place |= zone is Zone.TEMPORARY
        return zone is Zone.TEMPORARY and self._journal.note(change, self._is_in_use)

    def _is_in_use(self, path: str) -> bool:
        # One look at all processes serves the many files of a folder that is being removed.
        if time.monotonic() > self._looked_at + _LOOK_SECONDS:
            others = {each for each in listeners.open_files() if zone_of(each[1], self._zones) is Zone.TEMPORARY}
            self._in_use = {name for process, name in others if not calls.descends_from(process, self.started)}
            self._looked_at = time.monotonic()
        return path in self._in_use or any(listener.address.path == path for listener in self._servers.up)

    def _rule_on_connection(self, call: HeldCall) -> None:
        try:
            target = calls.destination_of(call)
        except PermissionError:
            return self._refuse(call, RefusedOther(f"connect by {calls.command_of(call.thread)[0]}"))
        if target and self._is_closed_offline(call, target):
            return self._refuse(call, RefusedOutside(target, self.offline_command))
        is_foreign = target is not None and self._is_foreign(target)
        self.has_asked_outside |= is_foreign or (target is not None and not target.is_local)
        if target is None or not is_foreign:
            return self._listener.allow(call)
        if self._servers.admits(target):
            self.has_shared |= any(server.covers(target) for server in self._servers.shared)
            self._has_seen_all &= not (self.has_shared or is_engine(target))
            return self._listener.allow(call)
        own = self._servers.own_database
        if not any(server.covers(target) for server in own.servers):
            return self._refuse(call, RefusedServer(target))
        if postgres.may_use_any_database(calls.command_of(call.thread), own):
            return self._listener.allow(call)
        return self._relay(call, target)

    def _is_closed_offline(self, call: HeldCall, target: Address) -> bool:
        if not self.offline_command or not offline.leaves_the_machine(target, self._servers):
            return False
        return not offline.fetches_packages(calls.command_of(call.thread))

    def _is_foreign(self, target: Address) -> bool:
        """Whether a server is there that the commands did not start. Where none is, they get the usual error."""
        if target.path:
            return self._is_foreign_socket(target)
        return self._is_foreign_port(target) if target.is_local else self._is_remote_database(target)

    def _is_foreign_socket(self, target: Address) -> bool:
        if target.path.startswith("@"):
            return any(listener.address == target for listener in self._servers.up)
        is_own = zone_of(target.path, self._zones) is Zone.OWN or target.path in self._own_sockets
        return not is_own and os.path.exists(target.path)

    def _is_foreign_port(self, target: Address) -> bool:
        up = self._servers.up
        if not any(listener.answers(target) for listener in up):
            return False
        # A development server may have restarted since, or may have left its port to one of ours.
        answering = (listener for listener in listeners.tcp_listeners() if listener.answers(target))
        return any(listener in up or not self._is_ours(listener) for listener in answering)

    def _is_remote_database(self, target: Address) -> bool:
        is_container = self._servers.containers and ip_address(target.host).is_private
        is_database = target.port in DATABASE_PORTS and not is_container
        return is_database or any(server.covers(target) for server in self._servers.remote)

    def _is_ours(self, listener: listeners.Listener) -> bool:
        holders = (process for process, name in listeners.open_files() if name == f"socket:[{listener.inode}]")
        return any(calls.descends_from(process, self.started) for process in holders)

    def _swap_socket(self, call: HeldCall, theirs: socket.socket) -> None:
        """Have the call succeed, with this socket in the place of the caller's. Our hold on it is closed."""
        descriptor = calls.signed(call.arguments[0])
        flags = calls.descriptor_flags(call.thread, descriptor)
        with theirs:
            theirs.setblocking(not flags & os.O_NONBLOCK)
            self._listener.succeed_with(call, theirs.fileno(), descriptor, flags & os.O_CLOEXEC)

    def _relay(self, call: HeldCall, server: Address) -> None:
        """Swap the caller's socket for a connection to `postgres.relay`, which checks the database's name."""

        def refuse(database: str) -> None:
            self._report(RefusedServer(server, database))

        ours, theirs = postgres.connected_pair(server)
        self._swap_socket(call, theirs)
        threading.Thread(
            target=postgres.relay, args=(ours, server, self._servers.own_database, refuse), daemon=True
        ).start()


def _must_fail(change: FileOperation) -> bool:
    """Whether the call will fail as it would by hand. Its caller then gets the error that it expects."""
    if not os.path.lexists(change.path):
        return change.act in (Act.CHANGE, Act.REMOVE, Act.MOVE_AWAY) or change.path.startswith(("/proc/", "/sys/"))
    if change.act is Act.MOVE_HERE:
        # `mv FILE FOLDER` first tries to rename the file onto the folder.
        return is_real_folder(change.path) and not is_real_folder(change.source)
    return change.act in (Act.MAKE, Act.LINK_HERE) or (change.act is Act.PUT and is_real_folder(change.path))


def _matters(change: FileOperation) -> bool:
    """Whether a refusal can make a difference to the run. Git shrugs off a failed touch, and `rm` no failed removal."""
    is_removal = change.act is Act.REMOVE and "/objects/" in change.path
    return would_be_allowed(change.path) and (is_removal or not is_dispensable(change.path))


def _holds_no_data(change: FileOperation) -> bool:
    """Whether the write goes to a terminal, a graphics card or a process's own entries in /proc."""
    is_device = Path(change.path).is_char_device() and not os.path.islink(change.path)
    return change.act in (Act.PUT, Act.CHANGE) and (is_device or bool(_OWN_PROCESS_FILE.match(change.path)))
