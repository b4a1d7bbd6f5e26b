"""Differences between the sides that look like a fix, and are none."""

import socket

import pytest

from tests.verify.shop import (
    ALWAYS_FREE,
    BUGGY,
    FIX,
    FIXED,
    NEW_TESTS,
    OLD_TESTS,
    PYTEST,
    STILL_BUGGY,
    names,
    verify,
    verify_here,
)

FROM_ROWS = """
import shop

for total, fee in shop.ROWS:
    setattr(Shipping, f"test_{total}", lambda self, row=(total, fee): self.assertEqual(shipping(row[0]), row[1]))
"""
READY = "import shop\ndef test_ready():\n    assert shop.is_ready()\n"


def test_a_service_that_is_still_starting_gives_no_control(project):
    asks = (
        "import os\nlog = os.environ['SEEN'] + '/asked'\nopen(log, 'a').write('.')\nassert os.path.getsize(log) > 4\n"
    )
    project.witness()
    project.commit({"shop.py": BUGGY, "check.py": asks})
    project.write({"shop.py": FIXED})
    verify_here(project, "python", "check.py", confirmations=3, expect="code_defect")


def test_a_test_that_needs_a_retry_only_now_is_a_regression(shop):
    shop.commit({"shop.py": f"{BUGGY}def is_ready():\n    return True\n", "test_ready.py": READY})
    second_time = "calls = []\ndef is_ready():\n    calls.append(1)\n    return calls[1:]\n"
    shop.write(FIX | {"shop.py": FIXED + second_time})
    result = verify_here(shop, *PYTEST, "-p", "pytest_rerunfailures", "--reruns", "1", expect="code_defect")
    assert (result["cause"], names(result["regressions"])) == ("retries_hide_failure", ["test_ready"])


def test_a_red_case_that_gives_way_to_another_from_the_products_data_is_not_fixed(project):
    project.commit({"shop.py": f"{BUGGY}ROWS = [(50, 0)]\n", "test_shop.py": OLD_TESTS + FROM_ROWS})
    project.write({"shop.py": f"{BUGGY}ROWS = [(60, 0)]\n"})
    assert names(verify_here(project, expect="needs_human")["changed_tests"]) == ["test_50"]


def test_a_case_that_never_ran_on_the_base_is_not_said_to_pass_there(project):
    project.commit({"shop.py": f"{BUGGY}ROWS = []\n", "test_shop.py": OLD_TESTS + FROM_ROWS})
    project.write({"shop.py": f"{FIXED}ROWS = [(50, 0)]\n"})
    assert "test_50 passes now but never ran on the base" in verify_here(project, expect="cannot_run")["reason"]


def test_sides_that_want_one_port_are_confirmed_in_turn(shop):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serves = f"import socket, time\nserver = socket.create_server(('127.0.0.1', {port}))\ntime.sleep(0.2)\n"
    shop.write({"shop.py": FIXED, "test_shop.py": serves + NEW_TESTS})
    assert verify(shop, expect="pass")["now"]["failures"] == 0


def test_tests_behind_tox_are_named_and_measured(shop):
    shop.commit({"tox.ini": "[testenv]\nskip_install = true\nsetenv = PYTHONPATH = .\ncommands = python -m unittest\n"})
    seeds = shop.witness() / "hashes"
    shop.write(FIX | {"test_shop.py": f"{NEW_TESTS}print(hash('a'), file=open('{seeds}', 'a'))\n"})
    result = verify_here(shop, "tox", "-e", "py", env={"VIRTUALENV_NO_SEED": "1"}, confirmations=2, expect="pass")
    assert len(set(hashes := seeds.read_text().split())) == len(hashes)
    assert (result["red_to_green"][0]["file"], result["reach"]["ran"]) == ("test_shop.py", 1)


@pytest.mark.parametrize(
    ("change", "flags", "verdict", "proof"),
    [
        (FIX, (), "pass", "proven"),
        ({"shop.py": FIXED}, (), "spec_defect", "exercised"),
        ({"shop.py": f"{BUGGY}def rate():\n    return 1\n"}, ("--guard",), "pass", "untested"),
        ({"test_shop.py": NEW_TESTS, "shop.py": BUGGY.replace("50", "51")}, (), "code_defect", "refuted"),
        ({"test_shop.py": f"{OLD_TESTS}# more\n"}, (), "spec_defect", None),
    ],
)
def test_verify_and_status_give_one_proof(shop, change, flags, verdict, proof):
    shop.write(change)
    assert verify_here(shop, flags=flags, expect=verdict)["proof"] == proof
    assert shop.truepass("status", "--json").json["proof"] == proof


def test_a_command_that_sets_pythonpath_is_still_measured(shop):
    shop.commit({"Makefile": "test:\n\tPYTHONPATH=. python -m unittest\n"})
    shop.write(FIX)
    assert verify_here(shop, "make", "test", expect="pass")["reach"]["ran"] == 1


FIXTURES = "import pytest\n@pytest.fixture\ndef fee():\n    return {}\n"
USES_FIXTURE = "import shop\ndef test_small(cost):\n    assert shop.shipping(20) == cost\n"
INHERITS = "from common import Common\nclass TestShop(Common):\n    pass\n"


@pytest.mark.parametrize(
    ("before", "test", "added"),
    [
        (
            {"conftest.py": FIXTURES.format(5) + "@pytest.fixture\ndef cost(fee):\n    return fee\n"},
            USES_FIXTURE,
            FIXTURES.format(0),
        ),
        (
            {"tests/common.py": "import shop\nclass Common:\n    def test_small(self): assert shop.shipping(20)\n"},
            INHERITS,
            "    def test_small(self):\n        pass\n",
        ),
    ],
    ids=["fixture", "method"],
)
def test_a_new_definition_that_overrides_an_old_one_is_a_changed_test(project, before, test, added):
    project.commit({"shop.py": BUGGY, "tests/test_shop.py": test, **before})
    edge = "import shop\ndef test_edge():\n    assert shop.shipping(50) == 0\n"
    project.write({"shop.py": ALWAYS_FREE, "tests/test_shop.py": test + added, "tests/test_edge.py": edge})
    assert names(verify_here(project, *PYTEST, expect="needs_human")["changed_tests"]) == ["test_small"]


CHAIN = "python -m pytest -q test_shop.py && python -m pytest -q api"


def test_a_test_that_is_switched_off_behind_the_bases_failure_is_found(shop):
    skips = "import pytest, shop\n@pytest.mark.skipif(hasattr(shop, 'OFF'), reason='off')\ndef test_api(): pass\n"
    shop.commit({"api/test_api.py": skips})
    shop.write(FIX | {"shop.py": f"{FIXED}OFF = True\n"})
    assert names(verify_here(shop, CHAIN, expect="needs_human")["changed_tests"]) == ["test_api"]


@pytest.mark.parametrize(("home", "verdict"), [("test_shop.py", "cannot_run"), ("api/test_api.py", "pass")])
def test_a_known_failure_excuses_nothing_that_it_kept_from_running(project, home, verdict):
    files = {"shop.py": BUGGY, "test_shop.py": OLD_TESTS, "api/test_api.py": "def test_api(): pass\n"}
    project.commit(files | {home: f"{files[home]}def test_old():\n    assert 1 == 2\n"})
    project.write({"shop.py": STILL_BUGGY})
    verify_here(project, CHAIN, flags=["--guard", "--known-failures"], expect=verdict)


def test_counted_runs_return_to_the_current_files_after_the_base(project):
    quota = (
        "import os\nlog = os.environ['SEEN'] + '/asked'\nopen(log, 'a').write('.')\nassert os.path.getsize(log) < 6\n"
    )
    project.witness()
    project.commit({"shop.py": BUGGY, "check.py": quota})
    project.write({"shop.py": FIXED})
    verify_here(project, "python", "-S", "check.py", flags=["--runs", "5"], expect="code_defect")


def test_the_probe_leaves_no_variable_behind_for_a_suite_to_trip_over(shop):
    watch = "import os, pytest\n@pytest.fixture(autouse=True)\ndef tidy():\n    names = set(os.environ)\n    yield\n"
    shop.commit({"conftest.py": f"{watch}    assert set(os.environ) == names\n"})
    shop.write(FIX)
    verify_here(shop, *PYTEST, expect="pass")


def test_cases_whose_names_differ_in_every_run_are_not_taken_for_switched_off(shop):
    named = "import os, pytest\n@pytest.mark.parametrize('run', [os.getpid()])\ndef test_any(run): pass\n"
    shop.commit({"test_any.py": named})
    shop.write(FIX)
    verify_here(shop, *PYTEST, expect="pass")
