"""An isolated sandbox, where a server of its own on loopback stands in for one that it may not reach."""

import errno
import socket

import pytest

from truepass.system.confinement import addresses, isolation
from truepass.system.confinement.journal import Journal
from truepass.system.confinement.probe import available
from truepass.system.confinement.rules import FileRules, RefusedOther, RefusedServer, Rules, ServerRules
from truepass.system.confinement.sandbox import Method, Sandbox

pytestmark = pytest.mark.skipif(not available().can_isolate, reason="runs cannot be kept off the network here")


def isolated(folder, method=Method.SECCOMP):
    rules = Rules(FileRules(own=(str(folder / "own"),)), ServerRules(is_isolated=True))
    (folder / "own").mkdir()
    return Sandbox(method, rules, Journal(folder / "journal"))


def tried(folder, server):
    """The error of a connection from inside, and the kinds of refusal."""
    with isolated(folder) as sandbox, socket.socket(server.family, server.type) as client:
        error = sandbox.inside(lambda: client.connect_ex(server.getsockname()))
        return error, [type(each) for each in sandbox.take_refusals(())]


@pytest.mark.parametrize(("kind", "refusals"), [(socket.SOCK_STREAM, [RefusedServer]), (socket.SOCK_DGRAM, [])])
def test_another_machine_is_out_of_reach(tmp_path, monkeypatch, kind, refusals):
    monkeypatch.setattr(addresses, "is_this_machine", lambda _host: False)
    with socket.socket(type=kind) as server:
        server.bind(("127.0.0.1", 0))
        assert tried(tmp_path, server) == (errno.ENETUNREACH, refusals)


def test_no_name_is_looked_up(tmp_path, monkeypatch):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        monkeypatch.setattr(isolation, "_NAME_SERVICE", server.getsockname()[1])
        assert tried(tmp_path, server) == (errno.ENETUNREACH, [RefusedOther])


@pytest.mark.parametrize(("name", "refusals"), [("app", [RefusedServer]), ("S.gpg-agent", []), ("", [])])
def test_a_socket_that_is_open_to_verify_is_closed_too(tmp_path_factory, name, refusals):
    folder = tmp_path_factory.mktemp("s")
    # An empty name gets one that is in no folder.
    with socket.create_server(name and str(folder / name), family=socket.AF_UNIX) as server:
        assert tried(folder, server) == (errno.ECONNREFUSED, refusals)


def test_a_server_gets_a_free_port_and_that_is_a_refusal_only_once_it_is_called(tmp_path):
    asked = ("127.0.0.1", 18473)
    with isolated(tmp_path) as sandbox, socket.socket() as server, socket.socket() as other:
        sandbox.inside(lambda: server.bind(asked))
        server.listen()
        host, port = server.getsockname()
        assert host == asked[0] and port >= 32768
        with pytest.raises(OSError, match="in use"):
            sandbox.inside(lambda: other.bind(asked))
        assert sandbox.take_refusals(()) == []
        assert sandbox.inside(lambda: other.connect_ex(asked)) == errno.ECONNREFUSED
        assert sandbox.take_refusals(()) == [RefusedOther("listen on port 18473")]


def test_a_method_that_cannot_isolate_starts_nothing(tmp_path):
    with pytest.raises(OSError, match="off the network"), isolated(tmp_path, Method.LANDLOCK):
        pass
