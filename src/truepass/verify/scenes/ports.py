"""Free ports on this machine, and the variables that tell commands about them."""

import re
import socket
from collections.abc import Mapping
from contextlib import ExitStack, suppress

LOOPBACK = "127.0.0.1"


def free_ports(count: int) -> list[int]:
    """Different ones. Raises OSError where a sandbox refuses sockets."""
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def is_bindable(port: int) -> bool:
    """Even for a server that does not ask for SO_REUSEADDR, which connections just closed keep out for a minute."""
    with suppress(OSError), socket.socket() as probe:
        probe.bind((LOOPBACK, port))
        return True
    return False


def listening_host(port: int) -> str | None:
    """As a URL spells it. A server told to listen on `localhost` may take only the IPv6 address."""
    for address, host in ((LOOPBACK, LOOPBACK), ("::1", "[::1]")):
        with suppress(OSError), socket.create_connection((address, port), 1) as connection:
            # Now and then the kernel gives a client the very port that it asks for, and joins it to itself.
            if connection.getsockname() != connection.getpeername():
                return host
    return None


def variables(ports: Mapping[str, int], own: str | None) -> dict[str, str]:
    """`NAME_PORT` and `NAME_URL` of each service, and `PORT` of the one that is meant."""
    found = {"PORT": str(ports[own])} if own and own in ports else {}
    for name, port in ports.items():
        prefix = re.sub(r"[^A-Z0-9]", "_", name.upper())
        found |= {f"{prefix}_PORT": str(port), f"{prefix}_URL": f"http://{LOOPBACK}:{port}"}
    return found
