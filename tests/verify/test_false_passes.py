"""Differences between the sides that look like a fix, and are none."""

import socket

import pytest

from tests.verify.shop import BUGGY, FIX, FIXED, NEW_TESTS, OLD_TESTS, PYTEST, names, verify, verify_here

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
    result = verify_here(shop, *PYTEST, "--reruns", "1", expect="code_defect")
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
    shop.write(FIX)
    result = verify_here(shop, "tox", "-e", "py", env={"VIRTUALENV_NO_SEED": "1"}, expect="pass")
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
