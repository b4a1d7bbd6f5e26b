"""A migration or a seed that truepass found by itself calls no real service."""

import socket
from unittest.mock import patch

import pytest

from tests.init.test_init import SERVER, WITH_SQLITE, written
from tests.project import need_program
from truepass.init.api import init_project
from truepass.system.confinement.addresses import Address
from truepass.system.confinement.offline import fetches_packages, leaves_the_machine
from truepass.system.confinement.probe import Confinement, available
from truepass.system.confinement.rules import ServerRules
from truepass.system.confinement.sandbox import Method

APP = {**WITH_SQLITE, "test_prices.py": "", "server.py": SERVER}
# It swallows the error, so it would pass for a seed that works.
SEED = "import socket\nsocket.socket().connect_ex(('{}', {}))"

isolating = pytest.mark.skipif(not available().can_isolate, reason="it takes seccomp")


@isolating
def test_a_seed_that_calls_out_through_a_proxy_is_stopped_and_left_out(project):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        project.env["HTTPS_PROXY"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        project.commit({**APP, "seed.py": SEED.format(*proxy.getsockname())})
        project.write({"server.py": SERVER.replace("password", "text")})
        ran = project.truepass("look", "--", 'curl -s "$APP/enter"')
        assert (ran.code, "`python seed.py` tried to reach" in ran.out) == (5, True), ran

        ran = project.truepass("init", "--yes")
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert written(project)["app"]["setup"] == ["python migrate.py"], ran
    assert "`python seed.py` tried to reach" in ran.out
    first, *named = ran.err.splitlines()
    assert "can reach the network" in first
    assert {"  $ python seed.py  (offline)", "  $ python server.py"} <= set(named)


@isolating
def test_so_is_one_that_connects_to_another_machine(project):
    # In a network of its own, nothing could leave even if the refusal failed.
    if project.run(need_program("unshare"), "-rn", "true").code:
        pytest.skip("namespaces are forbidden here")
    project.commit({**APP, "seed.py": SEED.format("192.0.2.1", 443)})
    ran = project.run("unshare", "-rn", "truepass", "init", "--yes")
    assert "tried to reach the network (192.0.2.1:443)" in ran.out, ran


def test_where_the_network_cannot_be_closed_the_user_is_asked_first(project):
    seen = project.witness()
    project.commit({**APP, "migrate.py": f"open('{seen}/ran', 'w')"})
    asked = []
    with patch("truepass.init.announcing.available", return_value=Confinement(Method.LANDLOCK)):
        init_project(cwd=project.root, write=False, confirm=lambda question: bool(asked.append(str(question))))
    assert (len(asked), "migrate.py" in asked[0], (seen / "ran").exists()) == (1, True, False)


def test_package_managers_and_shared_servers_stay_in_reach():
    managers = (["npm exec tsx", ""], ["node", "/a/pnpm.cjs", "seed"], ["python3", "-m", "pip"], ["/bin/uv", "run"])
    scripts = (["node", "prisma/seed.js"], ["python", "-m", "seed", "pip"], ["bun", "seed.ts"], [""])
    assert [argv for argv in (*managers, *scripts) if fetches_packages(argv)] == list(managers)
    proxy = Address("localhost", 3128)
    assert not leaves_the_machine(proxy, ServerRules(mirrors=(proxy,), shared=(proxy,)))
