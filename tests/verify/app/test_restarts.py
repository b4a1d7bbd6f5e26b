"""An app that is started again and again on one side."""

import pytest

from tests.verify.app.orders import SERVER, committed, here, shop

# It reads until the server hangs up, so the server's port is the one that stays blocked for a minute.
ASK = """
    import socket, sys

    with socket.create_connection(("127.0.0.1", int(sys.argv[1].rpartition(":")[2]))) as connection:
        connection.sendall(b"GET /api/total HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n")
        assert b'"total": 42' in connection.makefile("rb").read()
"""


# As a compiler would, the build takes in the port. Go's rule has it write to the temporary folder.
BUILT = """
    [app]
    build = 'cp server.py $TMPDIR/built.py'
    start = 'PYTHONPATH=. python -S $TMPDIR/built.py 2> /dev/null'
    port = 8123
"""


@pytest.mark.parametrize("is_built", [False, True])
def test_a_server_that_cannot_take_its_port_again_gets_a_new_one(project, is_built):
    """The server lacks SO_REUSEADDR. A side keeps its ports to spare a second set-up or build."""
    committed(project, "setup = 'true'\n", {"check_total.py": ASK})
    if is_built:
        project.witness(BUILT)
        project.commit({"server.py": SERVER.replace('int(os.environ["PORT"])', "(port := 8123)")})
    project.write(shop("6 * 7"))
    result = here(project, "verify", "--", 'python -S check_total.py "$APP"', expect="pass", confirmations=2)
    assert result["proof"] == "proven"
