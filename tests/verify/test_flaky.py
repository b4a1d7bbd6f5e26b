"""The sequence of failures is scripted through a counter outside the copies, one for each version of the code."""

import pytest

from tests.verify.shop import FIXED, NEW_TESTS, PYTEST, STILL_BUGGY, names, verify, verify_here

ROLL = """\
import os, sys
def fails():
    side = "before" if "round" not in open("shop.py").read() else "now"
    path = os.path.join(os.environ["HOME"], side)
    with open(path, "a") as counter:
        counter.write(".")
    pattern = os.environ[side]
    return pattern[(os.path.getsize(path) - 1) % len(pattern)] == "F"
if __name__ == "__main__":
    sys.exit(fails())
"""
FLAKY_TEST = (
    "import unittest, roll\nclass T(unittest.TestCase):\n    def test_luck(self):\n        assert not roll.fails()\n"
)
SCRIPT = ("python", "-S", "roll.py")


@pytest.fixture
def dice(shop):
    shop.commit({"roll.py": ROLL, "test_luck.py": FLAKY_TEST})
    shop.write({"shop.py": STILL_BUGGY})
    return shop


@pytest.mark.parametrize(("before", "now"), [("F.", "."), ("F", ".F"), ("FFF.", "."), ("F", "...F")])
@pytest.mark.parametrize("command", [SCRIPT, ()], ids=["script", "unittest"])
def test_one_lucky_red_and_green_is_not_a_pass(dice, before, now, command):
    result = verify_here(dice, *command, env={"before": before, "now": now}, confirmations=3, expect="cannot_run")
    assert "--runs" in result["advice"][0]


def test_a_flaky_test_on_the_base_does_not_spoil_a_steady_control(dice):
    dice.write({"shop.py": FIXED + "# round\n", "test_shop.py": NEW_TESTS})
    result = verify_here(dice, env={"before": "F.", "now": "."}, confirmations=3, expect="pass")
    assert (names(result["red_to_green"]), names(result["flaky"])) == (["test_exactly_50"], ["test_luck"])


def test_runs_pass_with_enough_failures_before_and_none_now(dice):
    result = verify(dice, *SCRIPT, flags=["--runs", "10"], env={"before": ".F", "now": "."}, expect="pass")
    assert [(result[side]["failures"], result[side]["runs"]) for side in ("before", "now")] == [(5, 10), (0, 10)]
    assert "p = 0.016" in result["reason"]


def test_one_failure_now_is_a_code_defect(dice):
    result = verify_here(
        dice, *SCRIPT, flags=["--runs", "6"], env={"before": "F", "now": ".....F"}, expect="code_defect"
    )
    assert "1 of 6 runs now, and 6 of 6" in result["reason"]


@pytest.mark.parametrize(("runs", "before", "needed"), [(10, "F....", 33), (3, "F", 4)])
def test_too_few_failures_on_the_base_say_how_many_runs_are_needed(dice, runs, before, needed):
    result = verify_here(dice, *SCRIPT, flags=["--runs", runs], env={"before": before, "now": "."}, expect="cannot_run")
    assert f"--runs {needed}." in result["advice"][0]


def test_a_base_that_never_fails_is_a_spec_defect(dice):
    verify_here(dice, *SCRIPT, flags=["--runs", "4"], env={"before": ".", "now": "."}, expect="spec_defect")


def test_what_one_run_leaves_behind_does_not_reach_the_next(shop):
    shop.commit({".gitignore": "*.db\n", "count.txt": "0\n"})
    shop.write({"shop.py": FIXED, "app.db": "0\n"})
    check = "mkdir made && echo 1 >> count.txt && echo 1 >> app.db && test $(cat count.txt app.db | wc -l) = 4"
    verify_here(shop, f"{check} && grep -q '>=' shop.py", expect="pass")


def test_a_slow_suite_is_confirmed_on_its_red_tests_alone(shop):
    slow = (
        "import os, time\ndef test_slow():\n    open(os.environ['SEEN'] + '/slow', 'a').write('.')\n    time.sleep(1.5)"
    )
    seen = shop.witness()
    shop.commit({"test_slow.py": slow})
    shop.write({"shop.py": FIXED, "test_50.py": "import shop\ndef test_50(): assert shop.shipping(50) == 0"})
    verify(shop, *PYTEST, expect="pass")
    assert (seen / "slow").read_text() == ".."


def test_a_failure_that_needs_the_other_tests_is_confirmed_with_them(project):
    tests = """
        import unittest, cart
        class T(unittest.TestCase):
            def test_a(self):
                cart.add(1)
            def test_b(self):
                assert cart.add(2) == [2]
    """
    project.commit({"cart.py": "def add(x, to=[]):\n    to.append(x)\n    return to", "test_cart.py": tests})
    project.write({"cart.py": "def add(x, to=()):\n    return [*to, x]"})
    assert names(verify_here(project, expect="pass")["red_to_green"]) == ["test_b"]
