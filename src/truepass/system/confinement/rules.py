"""What a confined command may change and reach, and what it can be refused."""

import os
import re
from enum import Enum, auto
from typing import NamedTuple

from truepass.system.confinement.addresses import Address
from truepass.system.confinement.listeners import Listener

DATABASE_PORTS = frozenset({1433, 1521, 3306, 5432, 5672, 6379, 6432, 6543, 9042, 9092, 11211, 26257, 27017})
"""Whatever answers on these at another machine holds data, whether or not the configuration names it."""

_SYSTEM_SOCKETS = re.compile(
    r"""
    ^@?/tmp/\.(X11|ICE)-unix/ | ^@?/tmp/dbus-\w+$ | /\.cache/(ibus|at-spi)/[^/]+$ | ^/dev/log$
    | ^/run/user/\d+/(bus$ | wayland-[^/]*$ | pipewire-[^/]*$ | (at-spi|pulse|keyring)/[^/]+$)
    | ^(/var)?/run/(dbus/ | nscd/ | cups/ | avahi-daemon/ | systemd/(journal|resolve|userdb)/)
    | ^(/private)?/var/run/(mDNSResponder | syslog | cupsd)$ | ^(/private)?/(tmp|var/run)/com\.apple\.
    | ^/var/lib/sss/pipes/ | ^/nix/var/nix/daemon-socket/
    | /S\.(gpg-agent|keyboxd)[^/]*$ | /watchman/[^/]+-state/sock$ | /node-cdp\.[^/]*$
    """,
    re.VERBOSE,
)
"""The desktop, names, logs and keys, which programs ask in passing, and tools that hold none of a project's data."""
_ENGINE_SOCKETS = re.compile(r"/(docker|docker\.raw|docker-cli|podman|buildkitd)\.sock$")
_DISPENSABLE = re.compile(
    r"""
    /__pycache__(/|$) | \.py[co](\.\d+)?$
    | /fontconfig(/|$) | /\.uuid[^/]*$
    | /shims/ | ^/run/[^/]+\.pid$
    | /objects/(pack|[0-9a-f]{2})/[\w.-]+$  # Git touches an object that it borrows, or else writes one of its own.
    """,
    re.VERBOSE,
)


class Zone(Enum):
    OWN = auto()
    WRITABLE = auto()
    TEMPORARY = auto()
    """Other programs' files lie here too, so what is changed is put back where that can be done."""
    PROTECTED = auto()


class FileRules(NamedTuple):
    """Where a command may write, as real paths.

    The longest path that contains a file decides for it. A file that none contains is protected.
    """

    own: tuple[str, ...]
    writable: tuple[str, ...] = ()
    temporary: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    other_copies: tuple[str, ...] = ()
    """Protected too, but not worth closing the temporary folder for, where nothing finer can be had."""

    def zones(self) -> dict[str, Zone]:
        return (
            dict.fromkeys((*self.protected, *self.other_copies), Zone.PROTECTED)
            | dict.fromkeys(self.temporary, Zone.TEMPORARY)
            | dict.fromkeys(self.writable, Zone.WRITABLE)
            | dict.fromkeys(self.own, Zone.OWN)
        )


def zone_of(path: str, zones: dict[str, Zone]) -> Zone:
    while path and path not in zones:
        path = path.rpartition("/")[0]
    return zones.get(path or "/", Zone.PROTECTED)


class OwnDatabase(NamedTuple):
    """PostgreSQL servers on which the set-up makes a database for this copy."""

    name: str = ""
    servers: tuple[Address, ...] = ()
    users_own: frozenset[str] = frozenset()
    """The databases that the project's configuration names."""


class ServerRules(NamedTuple):
    up: tuple[Listener, ...] = ()
    """What listened on this machine before anything ran."""
    remote: tuple[Address, ...] = ()
    """The databases elsewhere that the configuration names."""
    open: tuple[Address, ...] = ()
    """Mirrors, proxies and the display, and servers on which a copy's data is apart by its name."""
    mirrors: tuple[Address, ...] = ()
    """Those of the open ones through which packages are fetched."""
    shared: tuple[Address, ...] = ()
    """Those that the user lets both sides use."""
    containers: bool = False
    """Whether the container engine may be asked."""
    own_database: OwnDatabase = OwnDatabase()
    is_isolated: bool = False
    """Only the commands' own servers may be reached, whatever the other fields say. It takes seccomp."""

    def admits(self, target: Address) -> bool:
        """Whether this server may be reached although it is not the command's own."""
        if target.path and (is_system_socket(target) or (self.containers and is_engine(target))):
            return True
        return any(server.covers(target) for server in (*self.open, *self.shared))

    def closed(self) -> list[Address]:
        """Return the known servers that may not be reached.

        This is for a sandbox that must be told beforehand, and that cannot tell one database on a server from another.
        """
        known = dict.fromkeys((*(listener.address for listener in self.up), *self.remote))
        own = self.own_database.servers
        return [each for each in known if not self.admits(each) and not any(server.covers(each) for server in own)]


def is_system_socket(address: Address) -> bool:
    return bool(_SYSTEM_SOCKETS.search(address.path))


def is_engine(address: Address) -> bool:
    """Whether the address is the socket of a container engine such as Docker."""
    return bool(_ENGINE_SOCKETS.search(address.path))


class Rules(NamedTuple):
    files: FileRules
    servers: ServerRules = ServerRules()


class RefusedWrite(NamedTuple):
    path: str


class RefusedServer(NamedTuple):
    address: Address
    database: str = ""
    """Where the server was open, and only this database of it was not."""


class RefusedOutside(NamedTuple):
    """A connection to another machine, by a command that was to stay on this one."""

    address: Address
    command: str


class RefusedOther(NamedTuple):
    what: str
    """A call, or the line in which a program complained."""


class CallInterrupted(RefusedOther):
    """A signal cut short a call while it was being held, which could not have happened by hand."""


Refusal = RefusedWrite | RefusedServer | RefusedOutside | RefusedOther


def would_be_allowed(path: str) -> bool:
    """Whether the user could change this file by hand. If not, a refusal is the system's and none of ours."""
    return any(os.access(each, os.W_OK) for each in (path, os.path.dirname(path)))


def is_dispensable(path: str) -> bool:
    """Whether programs write this only as a courtesy or to be quicker, and go on alike without it."""
    return bool(_DISPENSABLE.search(path))
