"""Where a server is, and whether two ways of saying so mean the same one."""

import ipaddress
import os
import re
import socket
from functools import lru_cache
from typing import NamedTuple

_MYSQL_PORT = 3306


class Address(NamedTuple):
    """A host with a port, or the path of a Unix socket. A path that starts with `@` is in no folder."""

    host: str = ""
    port: int = 0
    path: str = ""

    def __str__(self) -> str:
        if self.path:
            return self.path
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_local(self) -> bool:
        return bool(self.path) or is_this_machine(self.host)

    @property
    def is_known(self) -> bool:
        """Whether its name can be looked up."""
        return self.is_local or bool(_numbers_of(self.host))

    def covers(self, other: "Address") -> bool:
        """Whether a connection to `other` reaches this server. A local port also stands for the server's socket."""
        if self.path:
            return bool(other.path) and os.path.realpath(self.path) == os.path.realpath(other.path)
        if self.port != other.port:
            return False
        if self.is_local:
            return other.is_local
        return self.host == other.host or other.host in _numbers_of(self.host)


def socket_address(path: str) -> Address:
    """Return the address of a Unix socket, with the port that a database's socket name stands for."""
    name = os.path.basename(path)
    if found := re.fullmatch(r"\.s\.PGSQL\.(\d+)|mongodb-(\d+)\.sock", name):
        return Address(port=int(found[1] or found[2]), path=path)
    return Address(port=_MYSQL_PORT if name in ("mysql.sock", "mysqld.sock") else 0, path=path)


def number_address(packed: bytes, port: int) -> Address:
    """Return the address for an IP number as the kernel stores it. IPv4 inside IPv6 becomes plain IPv4."""
    number = ipaddress.ip_address(packed)
    return Address(str(getattr(number, "ipv4_mapped", None) or number), port)


@lru_cache(maxsize=1024)
def is_this_machine(host: str) -> bool:
    """Whether the host is this machine. The test looks up no name and sends nothing."""
    if host in ("", "localhost") or host.endswith(".localhost"):
        return True
    try:
        number = ipaddress.ip_address(host)
        if number.is_loopback or number.is_unspecified:
            return True
        # Connecting a UDP socket only picks a route, and the route to one's own address starts from that address.
        with socket.socket(socket.AF_INET6 if number.version == 6 else socket.AF_INET, socket.SOCK_DGRAM) as trial:
            trial.connect((host, 9))
            return bool(trial.getsockname()[0] == str(number))
    except (ValueError, OSError):
        return False


@lru_cache(maxsize=256)
def _numbers_of(host: str) -> frozenset[str]:
    try:
        return frozenset(str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        return frozenset()
