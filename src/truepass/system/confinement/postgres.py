"""Letting a command reach its own database on a PostgreSQL server, and no other.

Which database a client wants shows only in its first message. So the client is given a connection to us, and we pass
its bytes on once that message has been read.
"""

import os
import re
import select
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress

from truepass.system.confinement.addresses import Address
from truepass.system.confinement.rules import OwnDatabase

_ASKS_FOR_ENCRYPTION = (80877103, 80877104)
_VERSION_3 = 3
_LONGEST_GREETING = 10_000
_CONNECT_SECONDS = 30.0
_FOR_MAINTENANCE = ("postgres", "template1")
_HARMLESS_PROGRAMS = ("pg_dump", "pg_isready")
_ON_A_DATABASE = re.compile(
    rb"""(?isx)
    (?: (?-i:Q)\0.{3} | (?-i:P)\0.{3}\w*\0 )  # The head of a query, simple or prepared.
    \s* (?:--[^\n]*\n\s*)* (?:drop|alter) \s+ database \s+ (?:if\s+exists\s+)? "?([^\s";\0]+)
    """
)
"""A database can be dropped from a connection to any other."""


def may_use_any_database(command: Sequence[str], own: OwnDatabase) -> bool:
    """Whether a client only reads, or was started for the copy's database, as `createdb NAME` is."""
    program = os.path.basename(command[0])
    names_own = [word for word in command[1:] if own.name in word]
    if program == "psql":
        return any(re.match(r"(?i)\s*(create|drop) database [^;]*;?\s*$", word) for word in names_own)
    return (program in ("createdb", "dropdb") and bool(names_own)) or program in _HARMLESS_PROGRAMS


def _may_use(database: str, own: OwnDatabase) -> bool:
    """Frameworks add to a database's name, and connect to another one in order to create it."""
    return own.name in database or (database in _FOR_MAINTENANCE and database not in own.users_own)


def connected_pair(like: Address) -> tuple[socket.socket, socket.socket]:
    """Return our end and the client's end of a connection.

    It is of the kind that the client asked for, since the client will set that kind's options.
    """
    if like.path:
        return socket.socketpair()
    with socket.create_server(("127.0.0.1", 0)) as server:
        theirs = socket.create_connection(server.getsockname())
        ours, _ = server.accept()
    for end in (ours, theirs):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return ours, theirs


def relay(client: socket.socket, server: Address, own: OwnDatabase, refuse: Callable[[str], None]) -> None:
    """Serve one connection to its end, or until it goes for another database. `refuse` is then given that name."""

    def may_send(data: bytes) -> bool:
        others = [name for name in map(os.fsdecode, _ON_A_DATABASE.findall(data)) if own.name not in name]
        if others:
            refuse(others[0])
        return not others

    with client, suppress(OSError):
        greeting, database = _greeting(client)
        if database is not None and not _may_use(database, own):
            refuse(database)
            return
        with _connect(server) as upstream:
            upstream.sendall(greeting)
            _pass_on(client, upstream, may_send)


def _greeting(client: socket.socket) -> tuple[bytes, str | None]:
    """Read the client's first message, and return it with the database that it names.

    The name is empty for another protocol, and None for a request to cancel a query.
    """
    while True:
        head = _received(client, 8)
        size, code = struct.unpack("!II", head)
        if not len(head) <= size <= _LONGEST_GREETING:
            return head, ""
        body = _received(client, size - len(head))
        if code in _ASKS_FOR_ENCRYPTION:
            # The client then goes on in the clear, as with a server that has no certificate.
            client.sendall(b"N")
        elif code >> 16 != _VERSION_3:
            return head + body, None
        else:
            words = os.fsdecode(body).split("\0")
            options = dict(zip(words[::2], words[1::2], strict=False))
            return head + body, options.get("database") or options.get("user", "")


def _received(client: socket.socket, size: int) -> bytes:
    data = client.recv(size, socket.MSG_WAITALL) if size else b""
    if len(data) < size:
        raise ConnectionError("the client left")
    return data


def _connect(server: Address) -> socket.socket:
    if not server.path:
        connection = socket.create_connection((server.host, server.port), _CONNECT_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(server.path)
    return connection


def _pass_on(client: socket.socket, server: socket.socket, may_send: Callable[[bytes], bool]) -> None:
    """Copy bytes both ways. Neither way waits for the other, since a client may send while answers still come."""
    partner = {client: server, server: client}
    unsent = {client: b"", server: b""}
    for end in partner:
        end.setblocking(False)
    while True:
        waiting = select.poll()
        for end in partner:
            reading = 0 if unsent[partner[end]] else select.POLLIN
            if events := reading | (select.POLLOUT if unsent[end] else 0):
                waiting.register(end, events)
        waiting.poll()
        for end in partner:
            with suppress(BlockingIOError):
                if not unsent[partner[end]]:
                    data = end.recv(2**16)
                    if not data or (end is client and not may_send(data)):
                        return
                    unsent[partner[end]] = data
                sent = partner[end].send(unsent[partner[end]])
                unsent[partner[end]] = unsent[partner[end]][sent:]
