"""Ruling on each write, connection and signal of the commands in a sandbox, as Linux holds them."""

import errno
import os
import re
import stat
import threading
from collections import deque
from collections.abc import Callable
from ipaddress import ip_address

from truepass.confinement import calls, listeners, postgres
from truepass.confinement.addresses import Address
from truepass.confinement.calls import Act, Change
from truepass.confinement.journal import Journal
from truepass.confinement.rules import (
    DATABASE_PORTS,
    Refusal,
    RefusedOther,
    RefusedServer,
    RefusedWrite,
    Rules,
    Zone,
    is_dispensable,
    is_engine,
    would_be_allowed,
    zone_of,
)
from truepass.process.seccomp import Call, Listener

_MAKING = (Act.MAKE, Act.PUT, Act.MOVE_HERE)
_OWN_PROCESS_FILE = re.compile(r"/proc/\d+/")


class Watcher:
    """Works on a thread of its own from its creation until `stop`."""

    def __init__(self, listener: Listener, rules: Rules, journal: Journal, report: Callable[[Refusal], None]) -> None:
        self.started: set[int] = set()
        """The processes that were started in the sandbox from outside."""
        self._written: deque[str] = deque()
        self._has_seen_all = True
        """False once a call could not be read, or a server was asked that may write for the command."""
        self.has_shared = False
        """Whether a server that the user shares was reached."""
        self.fault: Exception | None = None
        """A bug of ours, for the thread that owns the sandbox to raise."""
        self._listener, self._servers, self._journal, self._report = listener, rules.servers, journal, report
        self._zones = rules.files.zones()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._listener.stop()
        self._thread.join()
        self._listener.close()

    def take_written(self) -> list[str] | None:
        """The paths in the sandbox's own folders that commands have set out to change since this was last asked.

        None where there may be others.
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

    def _rule_on(self, call: Call) -> None:
        if call.name in ("connect", "sendto"):
            self._rule_on_connection(call)
        elif call.name == "mount":
            self._refuse(call, RefusedOther("mount"), errno.EPERM)
        elif call.name != "kill":
            self._rule_on_changes(call)
        elif target := calls.foreign_target(call, self.started):
            self._refuse(call, RefusedOther(f"kill {target}"), errno.EPERM)
        else:
            self._listener.allow(call)

    def _refuse(self, call: Call, refusal: Refusal, error: int = errno.EACCES) -> None:
        # Reported first, so that it is known by the time that the command has failed of it.
        self._report(refusal)
        self._listener.fail(call, error)

    def _rule_on_changes(self, call: Call) -> None:
        try:
            changes = calls.changes_of(call)
        except PermissionError:
            # Programs that hold keys hide their memory. Landlock still bounds them.
            self._has_seen_all, changes = False, []
        for change in changes:
            if self._allows(change):
                continue
            if change.act is Act.LINK_TO:
                # A write through the new name would reach the original. Programs copy when told of another disk.
                return self._listener.fail(call, errno.EXDEV)
            if would_be_allowed(change.path) and not is_dispensable(change.path):
                self._report(RefusedWrite(change.path))
            return self._listener.fail(call, errno.EACCES)
        return self._listener.allow(call)

    def _allows(self, change: Change) -> bool:
        zone = zone_of(change.path, self._zones)
        if zone is Zone.OWN:
            self._written.append(change.path)
            return True
        try:
            facts = os.lstat(change.path)
        except OSError:
            facts = None
        if change.act is Act.MAKE if facts else change.act not in _MAKING:
            # It will fail as it would by hand, with the error that its caller expects.
            return True
        if change.act is Act.LINK_TO:
            return self._journal.has_made(change.path)
        if zone is Zone.WRITABLE:
            return True
        if facts and change.act in (Act.PUT, Act.CHANGE) and _holds_no_data(change.path, facts):
            return True
        return zone is Zone.TEMPORARY and self._journal.note(change, facts)

    def _rule_on_connection(self, call: Call) -> None:
        try:
            target = calls.destination_of(call)
        except PermissionError:
            return self._refuse(call, RefusedOther(f"connect by {calls.command_of(call.thread)[0]}"))
        if target is None or not self._is_foreign(target):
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

    def _is_foreign(self, target: Address) -> bool:
        """Whether a server is there that the commands did not start. Where none is, they get the usual error."""
        up = self._servers.up
        if target.path.startswith("@"):
            return any(listener.address == target for listener in up)
        if target.path:
            is_own = zone_of(target.path, self._zones) is Zone.OWN or self._journal.has_made(target.path)
            return not is_own and os.path.exists(target.path)
        if not target.is_local:
            is_container = self._servers.containers and ip_address(target.host).is_private
            is_database = target.port in DATABASE_PORTS and not is_container
            return is_database or any(server.covers(target) for server in self._servers.remote)
        if not any(listener.answers(target) for listener in up):
            return False
        # A development server may have restarted since, or may have left its port to one of ours.
        answering = (listener for listener in listeners.tcp_listeners() if listener.answers(target))
        return any(listener in up or not self._is_ours(listener) for listener in answering)

    def _is_ours(self, listener: listeners.Listener) -> bool:
        return calls.descends_from(listeners.holder_of(listener.inode) or 0, self.started)

    def _relay(self, call: Call, server: Address) -> None:
        def admit(database: str) -> bool:
            if not (is_allowed := postgres.may_use(database, self._servers.own_database)):
                self._report(RefusedServer(server, database))
            return is_allowed

        descriptor = calls.signed(call.arguments[0])
        flags = calls.descriptor_flags(call.thread, descriptor)
        ours, theirs = postgres.connected_pair(server)
        with theirs:
            theirs.setblocking(not flags & os.O_NONBLOCK)
            self._listener.succeed_with(call, theirs.fileno(), descriptor, flags & os.O_CLOEXEC)
        threading.Thread(target=postgres.relay, args=(ours, server, admit), daemon=True).start()


def _holds_no_data(path: str, facts: os.stat_result) -> bool:
    """A terminal, a graphics card, or what a process tells the kernel about itself."""
    return stat.S_ISCHR(facts.st_mode) or bool(_OWN_PROCESS_FILE.match(path))
