"""Reach in the result of `verify`, and the verdict on a check that ran none of the change."""

import pytest

from tests.specs.playing import verify as verify_spec
from tests.specs.playing import write_spec
from tests.verify.shop import BUGGY, FIXED, NEW_TESTS, PYTEST, verify_here

GUARDED = FIXED.replace("    return", "    if total < 0:\n        raise ValueError(total)\n    return")
REACH = {"changed": 3, "ran": 2, "missed": [{"file": "shop.py", "line": 3}]}

SERVICE = """
    import os, socket, shop
    server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
    while True:
        with server.accept()[0] as client:
            if client.recv(9999):
                client.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n%d" % shop.shipping(50))
"""


def with_test(body):
    head = "import subprocess, sys, unittest\nimport shop\nclass Shop(unittest.TestCase):\n"
    return {"test_shop.py": f"{head}    def test_new(self):\n        {body}\n"}


def test_the_reports_name_the_missed_lines(shop):
    shop.write({"shop.py": GUARDED, "test_shop.py": NEW_TESTS, "CHANGELOG.md": "Fixed."})
    page = shop.temp / "report.html"
    assert verify_here(shop, *PYTEST, flags=["--html", page], expect="pass")["reach"] == REACH
    assert "Ran 2 of 3 changed lines." in page.read_text() and "shop.py:3" in page.read_text()


def test_a_service_and_the_steps_of_all_scenes_count(project):
    project.commit({"shop.py": BUGGY, "serve.py": SERVICE})
    project.write({"shop.py": GUARDED})
    refuses = "python -c 'import shop; shop.shipping(-1)'"
    scenes = {
        "free": {"http": {"service": "app"}, "expect": {"body": {"equals": "0"}}},
        "negative": {"run": refuses, "expect": {"exit": 1, "stderr": {"contains": "ValueError"}}},
    }
    write_spec(project, scenes, services={"app": {"start": "python serve.py", "ready": "/"}})
    result = verify_spec(project, expect="pass")
    assert result["reach"] == {"changed": 3, "ran": 3, "missed": []}
    assert result["scenes"]["free"]["reach"] == REACH


@pytest.mark.parametrize("code", [FIXED, f"{BUGGY}# total >= 50\n"], ids=["code", "comment"])
def test_a_test_that_runs_none_of_the_change_proves_nothing(project, code):
    project.commit({"shop.py": BUGGY})
    project.write({"shop.py": code, **with_test("assert '>= 50' in open('shop.py').read()")})
    result = verify_here(project, expect="spec_defect")
    assert result["cause"] in ("change_not_run", "hollow_test")
    assert result["reach"] == (
        {"changed": 1, "ran": 0, "missed": [{"file": "shop.py", "line": 2}]} if code is FIXED else None
    )


def test_a_run_that_could_not_be_seen_is_found_by_experiment(project):
    project.commit({"shop.py": BUGGY})
    asks = "subprocess.check_call([sys.executable, '-E', '-c', 'import shop; assert shop.shipping(50) == 0'])"
    project.write({"shop.py": FIXED, **with_test(asks)})
    assert verify_here(project, expect="pass")["reach"] is None


@pytest.mark.parametrize(
    ("old", "new", "asks"),
    [
        ({"shop.py": "LIMIT = 51\n"}, {"shop.py": "LIMIT = 50\n"}, "assert shop.LIMIT == 50"),
        (
            {"shop.py": BUGGY, "till.py": "FEE = open('fee').read()\n", "fee": "5"},
            {"shop.py": FIXED, "fee": "0"},
            "import till; assert till.FEE == '0'",
        ),
        (
            {"shop.py": "sold = 0\ndef sell():\n    sold = 1\n"},
            {"shop.py": "sold = 0\ndef sell():\n    global sold\n    sold = 1\n"},
            "shop.sell(); assert shop.sold == 1",
        ),
        (
            {"shop.py": "", "templates/app.py": BUGGY},
            {"templates/app.py": FIXED},
            "assert subprocess.check_output(['grep', '-r', '>=', 'templates'])",
        ),
    ],
    ids=["constant", "data", "global", "template"],
)
def test_a_fix_may_work_without_a_changed_function_line_running(project, old, new, asks):
    project.commit(old)
    project.write(new | with_test(asks))
    verify_here(project, expect="pass")


def test_a_mended_syntax_error_is_left_to_the_sabotage(project):
    project.commit({"shop.py": BUGGY.replace(">", "=>")})
    project.write({"shop.py": "def shipping(total):\n    pass\n", **with_test("assert shop.__name__ == 'shop'")})
    assert verify_here(project, expect="pass")["control"] == "weak"
