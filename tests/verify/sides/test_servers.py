"""No run reaches a server that was up before it, unless that is a mirror, the display or declared as shared."""

import os
import socket
import tempfile
from pathlib import Path

import pytest

from tests.saved import SAVED_FORMS
from tests.verify.shop import ASK_FOR_50, FIX, UNITTEST, verify_here
from tests.verify.sides.systems import verify_on
from tests.verify.sides.test_files import NOTES, RESET, RESET_TEST, write
from truepass.system.confinement.addresses import Address
from truepass.system.confinement.listeners import from_netstat
from truepass.system.confinement.rules import FileRules, Rules, ServerRules
from truepass.system.confinement.sandbox import seatbelt_rules

NO_HOST = "192.0.2.1"
"""Set aside for documentation. The tests that name it run in a network of their own, which has only loopback."""


@pytest.fixture
def sockets():
    """A folder with a path that is short enough for them."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


@pytest.mark.parametrize("system", ["whole", "landlock"])
@pytest.mark.parametrize("kind", ["port", "socket"])
def test_a_running_server_is_not_reached_until_it_is_declared_as_shared(shop, listen, sockets, system, kind):
    server = listen(sockets / "app.sock" if kind == "socket" else "127.0.0.1")
    name = str(sockets / "app.sock") if kind == "socket" else f"127.0.0.1:{server.port}"
    shop.write(FIX)
    result = verify_on(system, shop, f"{server.client} && {ASK_FOR_50}", expect="cannot_run")
    assert not server.was_reached
    if system == "whole":
        assert name in result["reason"]
        assert result["advice"][-1].endswith(f'shared_servers = ["{name}"]')
    shop.write({"truepass.toml": f'shared_servers = ["{name}"]'})
    verify_on(system, shop, f"{server.client} && {ASK_FOR_50}", expect="pass")


def test_a_server_is_refused_whatever_its_address_looks_like(shop, listen, sockets):
    shop.write(FIX)
    abstract, everywhere = listen(f"\0truepass-test-{os.getpid()}"), listen("0.0.0.0")
    (sockets / "pulse").mkdir()
    verify_here(shop, listen(sockets / "pulse/native").client, expect="cannot_run")
    verify_here(shop, abstract.client.replace("\\x", "\\\\x"), expect="cannot_run")
    verify_here(shop, everywhere.client.replace("0.0.0.0", "127.0.0.2"), expect="cannot_run")
    assert (abstract.was_reached, everywhere.was_reached) == (False, False)


def test_a_check_that_skips_or_waits_without_the_server_gets_no_pass_and_ends_at_once(shop, listen):
    shop.write(FIX)
    server = listen()
    verify_here(shop, f"{server.client}; {ASK_FOR_50}", expect="cannot_run")
    result = verify_here(shop, f"until {server.client}; do sleep 1; done", expect="cannot_run")
    assert str(server.port) in result["reason"]


def test_a_server_that_the_side_starts_is_reached_and_a_closed_port_fails_as_by_hand(shop, listen):
    listen()
    serve = "import socket, time; s = socket.create_server('s', family=1); t = socket.create_server(('127.0.0.1', 0))"
    serve += "; print(t.getsockname()[1], flush=True); time.sleep(60)"
    ask = """
        import socket
        socket.socket(1).connect("s")
        socket.create_connection(("127.0.0.1", int(open("port").read())))
        assert socket.socket().connect_ex(("127.0.0.1", 1)) == 111
    """
    shop.write({**FIX, "check.py": ask})
    setup = f'python -S -c "{serve}" > port & until [ -s port ]; do sleep 0.02; done'
    verify_here(shop, f"python -S check.py && {ASK_FOR_50}", flags=["--setup", setup], expect="pass")


@pytest.mark.parametrize("way", ["https_proxy", "PIP_INDEX_URL", ".npmrc", "DISPLAY", "SSH_AUTH_SOCK"])
def test_mirrors_proxies_and_the_display_keep_working(shop, listen, sockets, way):
    server = listen(sockets / "agent" if way == "SSH_AUTH_SOCK" else "127.0.0.1")
    values = {"SSH_AUTH_SOCK": lambda: str(sockets / "agent"), "DISPLAY": lambda: f"localhost:{server.port - 6000}.0"}
    value = values.get(way, lambda: f"http://localhost:{server.port}/")()
    write(shop.home, {".npmrc": f"registry={value}" if way == ".npmrc" else ""})
    shop.write(FIX)
    verify_here(shop, f"{server.client} && {ASK_FOR_50}", env={} if way == ".npmrc" else {way: value}, expect="pass")


@pytest.mark.parametrize(
    ("files", "port", "verdict"),
    [
        ({".env": f"DATABASE_URL=postgres://me:hunter2x@{NO_HOST}:25060/shop"}, 25060, "cannot_run"),
        ({".env": f"DB_HOST={NO_HOST}\nDB_PORT=25060"}, 25060, "cannot_run"),
        ({".env": f"SUPABASE_URL=https://{NO_HOST}"}, 443, "cannot_run"),
        ({"config/database.yml": f"test:\n  host: {NO_HOST}\n  port: 25060\n"}, 25060, "cannot_run"),
        ({}, 5432, "cannot_run"),
        ({".env": f"WEATHER_URL=https://{NO_HOST}"}, 443, "pass"),
    ],
    ids=["url", "parts", "over https", "file", "usual port", "no database"],
)
def test_a_remote_database_is_refused(shop, files, port, verdict):
    if shop.run("unshare", "-rn", "true").code:
        pytest.skip("a network namespace cannot be made here")
    shop.write({**FIX, **files})
    ask = f"python -S -c \"import socket; socket.socket().connect_ex(('{NO_HOST}', {port}))\""
    ran = shop.run("unshare", "-rn", "truepass", "verify", "--json", "--", f"{ask} && {ASK_FOR_50}")
    assert ran.json["verdict"] == verdict, ran
    assert (f"{NO_HOST}:{port}" in ran.json["scenes"][0]["reason"]) == (verdict == "cannot_run")
    assert "hunter2x" not in ran.out


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_the_recipe_keeps_the_host_the_role_and_the_migration_in_any_saved_form(shop, listen, form):
    server = listen()
    variables = f"# 상점\nROLE=ann\nDATABASE_URL=postgresql://${{ROLE}}:hunter2x@localhost:{server.port}/shop?x=1\n"
    shop.write({**FIX, ".env": SAVED_FORMS[form](variables), "alembic.ini": ""})
    result = verify_here(shop, server.client, expect="cannot_run")
    assert "DATABASE_URL (.env)" in result["reason"]
    assert result["advice"][0].split("\n")[1:] == [
        f'setup = ["createdb -h localhost -p {server.port} -U ann $TRUEPASS_COPY", "alembic upgrade head"]',
        f'teardown = ["dropdb --force -h localhost -p {server.port} -U ann $TRUEPASS_COPY"]',
        "[env]",
        f'DATABASE_URL = "postgresql://ann@localhost:{server.port}/$TRUEPASS_COPY?x=1"',
    ]


def test_the_recipe_takes_over_a_migration_from_the_command_line(shop, listen):
    server = listen()
    shop.write({**FIX, "alembic.ini": "", ".env": f"DATABASE_URL=postgresql://localhost:{server.port}/shop"})
    advice = verify_here(shop, server.client, flags=["--setup", "echo migrate"], expect="cannot_run")["advice"][0]
    assert "Leave out --setup" in advice
    assert advice.split("\n")[1].endswith('$TRUEPASS_COPY", "echo migrate"]')


def test_without_confinement_a_named_server_that_is_up_stops_the_run_before_it_starts(shop, listen):
    server, seen = listen(), shop.witness()
    shop.write({**FIX, ".env": f"DATABASE_URL=postgres://localhost:{server.port}/shop"})
    result = verify_on("none", shop, f"touch $SEEN/ran; {ASK_FOR_50}", expect="cannot_run")
    assert (f":{server.port}" in result["reason"], list(seen.iterdir())) == (True, [])
    server.socket.close()
    verify_on("none", shop, ASK_FOR_50, expect="pass")


def test_no_mutant_runs_unasked_against_a_shared_server(project, listen):
    server = listen()
    project.commit({"store.py": "", "truepass.toml": f"shared_servers = {server.port}"})
    project.write({"store.py": RESET.format(next(iter(NOTES))), "test_store.py": RESET_TEST})
    assert verify_here(project, f"{server.client} && python -m unittest", expect="pass")["sabotage"] is None
    assert verify_here(project, *UNITTEST, expect="pass")["sabotage"]["noticed"] == 1


DOCKER = "#!/bin/sh\npython -S -c \"import socket, sys; socket.socket(1).connect('${DOCKER_HOST#unix://}')\"\n"


@pytest.mark.parametrize(
    ("setup", "compose", "words"),
    [
        ("docker compose up -d --build --wait", "volumes:\n  data:\n", None),
        ("docker run -d --name db-$TRUEPASS_COPY postgres && docker exec db-$TRUEPASS_COPY true", "", None),
        ("docker exec db pytest", "", "docker exec"),
        ("docker compose -p shop up -d", "", "-p shop"),
        ("docker compose up -d", "volumes:\n  data:\n    name: shop-data\n", "shop-data"),
    ],
)
def test_the_container_engine_is_open_only_for_containers_of_the_copys_own(
    shop, listen, sockets, setup, compose, words
):
    engine = listen(sockets / "docker.sock")
    shop.commit({"compose.yml": compose, "bin/docker": DOCKER})
    shop.write(FIX)
    env = {"DOCKER_HOST": f"unix://{sockets}/docker.sock", "PATH": f"{shop.root}/bin:{shop.env['PATH']}"}
    result = verify_here(shop, flags=["--setup", setup], env=env, expect="cannot_run" if words else "pass")
    assert (engine.was_reached, (words or "") in result["reason"]) == (not words, True)


def test_the_engine_is_closed_to_a_check_that_shows_no_use_for_it(shop, listen, sockets):
    shop.write(FIX)
    result = verify_here(
        shop, listen(sockets / "docker.sock").client.replace("docker", "doc''ker"), expect="cannot_run"
    )
    assert result["advice"][-1].endswith('shared_servers = ["docker"]')


def test_a_page_does_not_reach_a_running_server(project, listen):
    server = listen()
    page = f"<p>Total: {{}}</p><script>fetch('http://localhost:{server.port}/orders', {{{{method: 'POST'}}}})</script>"
    spec = """
        title: Totals
        scenes:
          - name: the total is shown
            if_broken: another total is shown
            page: {path: index.html}
            expect: {text: {contains: "Total: 12"}}
    """
    project.commit({"index.html": page.format(7)})
    project.write({"index.html": page.format(12), "spec.yaml": spec})
    ran = project.truepass("verify", "spec.yaml")
    assert (ran.code, f"localhost:{server.port}" in ran.out, server.was_reached) == (5, True, False), ran


@pytest.mark.parametrize("value", ['"localhost"', "70000", '"http://localhost:80"', "true"])
def test_a_shared_server_must_be_an_address(shop, value):
    shop.write({**FIX, "truepass.toml": f"shared_servers = {value}"})
    ran = shop.truepass("verify", "--", "true")
    assert (ran.code, "shared_servers" in ran.err) == (2, True), ran


NETSTAT = """\
Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50123        127.0.0.1.3000         ESTABLISHED
Active LOCAL (UNIX) domain sockets
Address          Type   Recv-Q Send-Q            Inode             Conn             Refs          Nextref Addr
6f1c2a9be01d3c41 stream      0      0 6f1c2a9be3a7f0d9        0        0        0 /s/.s.PGSQL.5432
6f1c2a9be01d3d09 stream      0      0        0 6f1c2a9be01d3dd1        0        0 /var/run/mDNSResponder
"""


def test_the_profile_for_macos_closes_what_listens_and_lets_the_longest_path_decide():
    files = FileRules(own=("/t/a/copy",), temporary=("/t",), protected=("/t/a", '/t/"b"'))
    servers = ServerRules(tuple(from_netstat(NETSTAT)), (Address("db.example", 25060),), shared=(Address("", 3000),))
    assert seatbelt_rules(Rules(files, servers)) == [
        '(allow file-write* (subpath "/t"))',
        '(deny file-write* (subpath "/t/a"))',
        '(deny file-write* (subpath "/t/\\"b\\""))',
        '(allow file-write* (subpath "/t/a/copy"))',
        '(deny network-outbound (remote tcp "localhost:5432"))',
        '(deny network-outbound (remote unix-socket (path-literal "/s/.s.PGSQL.5432")))',
        '(deny network-outbound (remote tcp "*:25060"))',
    ]


def test_a_socket_fits_into_the_copys_temporary_folder(shop):
    (long := shop.temp / ("t" * 60)).mkdir()
    shop.write(FIX)
    bind = (
        f"import os, socket; socket.socket({int(socket.AF_UNIX)}).bind(os.environ['TMPDIR'] + f'/{{os.getpid():060}}')"
    )
    verify_here(shop, f'python -S -c "{bind}" && {ASK_FOR_50}', env={"TMPDIR": str(long)}, expect="pass")
