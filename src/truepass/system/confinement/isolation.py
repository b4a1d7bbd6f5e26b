"""The network of an isolated sandbox: its commands reach the servers that they started, and nothing else.

They also take no port that the user's own programs may want meanwhile. A server that asks for one gets a free port
instead, since many are started in passing and never called, as Vite's is under Vitest.
"""

import errno
import socket
from collections.abc import Callable
from typing import NamedTuple

from truepass.system.confinement import calls, listeners
from truepass.system.confinement.addresses import Address
from truepass.system.confinement.rules import Refusal, RefusedOther, RefusedServer, is_system_socket
from truepass.system.confinement.seccomp import HeldCall

_NAME_SERVICE = 53
_FIRST_UNCLAIMED_PORT = 32768
"""From here on Linux hands out ports to whoever asks, so no program counts on having one of them."""


class Denial(NamedTuple):
    error: int
    refusal: Refusal | None = None
    """None where programs try it in passing and go on alike, or would have failed anyway."""


class Isolation:
    """Rules on the calls that name an address. A method returns None for a call that may go ahead."""

    def __init__(self, is_ours: Callable[[listeners.Listener], bool], is_foreign_file: Callable[[Address], bool]):
        self._is_ours, self._is_foreign_file = is_ours, is_foreign_file
        self._own_listeners: set[listeners.Listener] = set()
        self._own_names: set[str] = set()
        self._moved: dict[Address, int] = {}
        """The port that each server got, by the address that it asked for."""

    def on_bind(self, call: HeldCall) -> Denial | socket.socket | None:
        """A socket in the answer is to take the place of the caller's."""
        address = calls.bound_address(call)
        if address and address.path.startswith("@"):
            self._own_names.add(address.path)
        if address and not address.path and 0 < address.port < _FIRST_UNCLAIMED_PORT:
            return self._on_free_port(call, address) if calls.is_on_tcp(call) else _no_listening(address, errno.EACCES)
        return None

    def _on_free_port(self, call: HeldCall, asked: Address) -> Denial | socket.socket:
        earlier = asked._replace(port=self._moved.get(asked, 0))
        if any(listener.address == earlier for listener in listeners.tcp_listeners()):
            # To listen twice may be the very fault that the tests show.
            return Denial(errno.EADDRINUSE)
        stand_in = socket.socket(socket.AF_INET6 if ":" in asked.host else socket.AF_INET)
        try:
            stand_in.bind((asked.host, 0))
        except OSError:
            stand_in.close()
            raise
        self._moved[asked] = stand_in.getsockname()[1]
        return stand_in

    def on_send(self, call: HeldCall) -> Denial | None:
        """For a `connect`, or a call that sends to an address. Raises PermissionError if that cannot be read."""
        addresses = calls.addresses_of(call)
        is_tcp = bool(addresses) and calls.is_on_tcp(call)
        denials = (self._on_socket(each) if each.path else self._on_port(each, is_tcp=is_tcp) for each in addresses)
        return next(filter(None, denials), None)

    def _on_socket(self, target: Address) -> Denial | None:
        is_named = target.path.startswith("@")
        if target.path in self._own_names or not (is_named or self._is_foreign_file(target)):
            return None
        is_harmless = is_named or is_system_socket(target)
        return Denial(errno.ECONNREFUSED, None if is_harmless else RefusedServer(target))

    def _on_port(self, target: Address, *, is_tcp: bool) -> Denial | None:
        if not is_tcp and target.port == _NAME_SERVICE:
            return Denial(errno.ENETUNREACH, RefusedOther("look up a name"))
        if not target.is_local:
            # Programs connect a UDP socket only to learn their own address.
            return Denial(errno.ENETUNREACH, RefusedServer(target) if is_tcp else None)
        found = listeners.tcp_listeners() if is_tcp else listeners.udp_listeners()
        answering = [listener for listener in found if listener.answers(target)]
        if not answering and is_tcp and any(asked.port == target.port for asked in self._moved):
            return _no_listening(target, errno.ECONNREFUSED)
        if not answering:
            # A firewall's rule may forward a port on which nothing listens, as a container engine's does.
            return Denial(errno.ECONNREFUSED) if is_tcp else None
        self._own_listeners.update(filter(self._is_ours, set(answering) - self._own_listeners))
        return None if self._own_listeners.issuperset(answering) else Denial(errno.EACCES, RefusedServer(target))


def _no_listening(address: Address, error: int) -> Denial:
    return Denial(error, RefusedOther(f"listen on port {address.port}"))
