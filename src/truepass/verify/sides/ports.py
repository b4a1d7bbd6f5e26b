"""Free ports on this machine, and the variables that tell commands about them."""

import errno
import random
import re
import socket
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from itertools import islice

LOOPBACK = "127.0.0.1"

_LASTING = range(20_000, 32_000)
_LONGEST_BLOCK = 70.0
_given: set[int] = set()


def free_ports(count: int) -> list[int]:
    """Return so many different ports. Raises OSError where a sandbox refuses sockets."""
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def lasting_ports(count: int) -> list[int]:
    """Return free ports from below the range that the system hands out, so that they stay free while nothing listens.

    Raises OSError where a sandbox refuses sockets.
    """
    free_ports(1)
    candidates = (port for port in random.SystemRandom().sample(_LASTING, 1000) if port not in _given)
    found = list(islice(filter(is_bindable, candidates), count))
    _given.update(found)
    return found


def is_bindable(port: int) -> bool:
    """Whether a server could take the port without SO_REUSEADDR. A connection just closed can prevent that."""
    try:
        with socket.socket() as probe:
            probe.bind((LOOPBACK, port))
    except OSError:
        return False
    try:
        with socket.socket(socket.AF_INET6) as probe:
            probe.bind(("::1", port))
    except OSError as error:
        # A machine may have no IPv6.
        return error.errno != errno.EADDRINUSE
    return True


def becomes_bindable(port: int, seconds: float) -> bool:
    """Wait for the closed connections that block a port to expire, which takes a minute on Linux."""
    deadline = time.monotonic() + min(seconds, _LONGEST_BLOCK)
    while not is_bindable(port):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def listening_host(port: int, *, only_ipv6: bool = False) -> str | None:
    """Return the host at which the port is open, as a URL spells it. `localhost` may mean the IPv6 address alone."""
    for address, host in ((LOOPBACK, LOOPBACK), ("::1", "[::1]"))[only_ipv6:]:
        with suppress(OSError), socket.create_connection((address, port), 1) as connection:
            # Now and then the kernel gives a client the very port that it asks for, and joins it to itself.
            if connection.getsockname() != connection.getpeername():
                return host
    return None


def variables(ports: Mapping[str, int], own: str | None, *, host: str = LOOPBACK) -> dict[str, str]:
    """Return `NAME_PORT` and `NAME_URL` of each service, and `PORT` of the service `own`."""
    found = {"PORT": str(ports[own])} if own and own in ports else {}
    for name, port in ports.items():
        prefix = re.sub(r"[^A-Z0-9]", "_", name.upper())
        found |= {f"{prefix}_PORT": str(port), f"{prefix}_URL": f"http://{host}:{port}"}
    return found
