import socket
from contextlib import ExitStack

import pytest

from tests.verify.sides.systems import Server


@pytest.fixture
def listen():
    """Starts a server of the user's: on a free port of a host, or at the path of a Unix socket."""
    with ExitStack() as stack:

        def start(place="127.0.0.1"):
            if str(place).startswith(("/", "\0")):
                return Server(stack.enter_context(socket.create_server(str(place), family=socket.AF_UNIX)))
            return Server(stack.enter_context(socket.create_server((place, 0))))

        yield start
