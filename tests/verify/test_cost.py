"""What runs on each side of a slow suite. Every test notes its name and its side, so nothing here is timed."""

from collections import Counter

import pytest

from tests.verify.shop import BUGGY, FIXED, PYTEST, STILL_BUGGY, UNITTEST, names, verify_here

NOTE = """\
import os, unittest
import shop

class Noted(unittest.TestCase):
    def setUp(self):
        with open(os.environ["SEEN"] + "/ran", "a") as log:
            print(self._testMethodName, "base" if "(total > 50)" in open("shop.py").read() else "now", file=log)
"""
OLD_SHOP = BUGGY.replace("total > 50", "(total > 50)")
HEAD = "import unittest\nimport shop\nfrom tests.note import Noted\n\nclass T(Noted):\n"
OTHERS = HEAD + "".join(f"    def test_other_{number}(self): pass\n" for number in range(40))
SMALL = "    def test_small(self):\n        self.assertEqual(shop.shipping(20), 5)\n"
EDGE = "    def test_edge(self):\n        self.assertEqual(shop.shipping(50), 0)\n"


@pytest.fixture
def slow(project, monkeypatch):
    monkeypatch.setattr("truepass.verify.narrowing.SLOW_SECONDS", 0)
    monkeypatch.setattr("truepass.testruns.cases.CaseBuilder.seconds", lambda _builder, _tests: {})
    log = project.witness() / "ran"
    files = {"shop.py": OLD_SHOP, "tests/__init__.py": "", "tests/note.py": NOTE, "tests/test_others.py": OTHERS}
    project.commit(files | {"tests/test_shop.py": HEAD + SMALL})
    project.ran = lambda: Counter(line.removeprefix("test_") for line in log.read_text().splitlines())
    return project


def others_ran_once(ran):
    return {(name.split()[1], times) for name, times in ran.items() if name.startswith("other")} == {("now", 1)}


@pytest.mark.parametrize("command", [UNITTEST, PYTEST], ids=["unittest", "pytest"])
def test_a_pass_runs_the_suite_once_and_the_new_test_four_times_a_side(slow, command):
    slow.write({"shop.py": FIXED, "tests/test_shop.py": HEAD + SMALL + EDGE})
    result, ran = verify_here(slow, *command, confirmations=3, expect="pass"), slow.ran()
    assert (ran["edge now"], ran["edge base"], ran["small now"], ran["small base"]) == (4, 4, 1, 1)
    assert others_ran_once(ran) and result["before"]["narrowed"]


def test_a_failure_costs_one_run_of_that_test_on_the_base(slow):
    slow.write({"shop.py": STILL_BUGGY, "tests/test_shop.py": HEAD + SMALL + EDGE})
    assert names(verify_here(slow, expect="code_defect")["already_failing"]) == ["test_edge"]
    assert (slow.ran()["edge now"], slow.ran()["edge base"]) == (1, 1) and others_ran_once(slow.ran())


def test_an_old_red_test_is_found_among_those_that_ran_the_change(slow):
    slow.commit({"tests/test_shop.py": HEAD + SMALL + EDGE})
    slow.write({"shop.py": FIXED, "tests/test_new.py": HEAD + SMALL.replace("small", "idle")})
    assert names(verify_here(slow, expect="pass")["red_to_green"]) == ["test_edge"]
    assert others_ran_once(slow.ran())


def test_a_test_that_shows_nothing_is_refused_without_a_whole_base(slow):
    slow.write({"shop.py": FIXED, "tests/test_shop.py": HEAD + SMALL + SMALL.replace("small", "idle")})
    verify_here(slow, expect="spec_defect")
    assert slow.ran()["small base"] == 1 and others_ran_once(slow.ran())


def test_a_change_that_any_test_may_depend_on_has_the_whole_base_searched(slow):
    last = "    def test_zz(self):\n        self.assertEqual(shop.LIMIT, 2)\n"
    slow.commit({"shop.py": f"{OLD_SHOP}LIMIT = 1\n", "tests/test_others.py": OTHERS + last})
    slow.write({"shop.py": f"{OLD_SHOP}LIMIT = 2\n"})
    assert names(verify_here(slow, expect="pass")["red_to_green"]) == ["test_zz"]


def test_only_the_rewritten_test_runs_in_its_old_form(slow):
    slow.commit({"tests/test_shop.py": HEAD + SMALL + EDGE.replace(", 0)", ", 5)")})
    slow.write({"shop.py": FIXED, "tests/test_shop.py": HEAD + SMALL + EDGE})
    assert names(verify_here(slow, expect="needs_human")["changed_tests"]) == ["test_edge"]
    assert slow.ran()["small now"] == 1 and others_ran_once(slow.ran())


def test_a_deleted_test_is_still_tried(slow):
    slow.write({"shop.py": "def shipping(total):\n    return 0\n", "tests/test_shop.py": HEAD + EDGE})
    (changed,) = verify_here(slow, expect="needs_human")["changed_tests"]
    assert changed["id"].endswith("test_small") and others_ran_once(slow.ran())


@pytest.mark.parametrize(
    "switch",
    ["    @unittest.skipIf(hasattr(shop, 'OFF'), 'off')\n    def", "    if not hasattr(shop, 'OFF'):\n      def"],
)
def test_a_green_test_that_the_product_switches_off_is_found_in_a_file_that_did_not_change(slow, switch):
    slow.commit({"tests/test_tax.py": f"{HEAD}{SMALL.replace('small', 'tax_rate')}{switch} test_tax(self): pass\n"})
    slow.write({"shop.py": f"{FIXED}OFF = True\n", "tests/test_shop.py": HEAD + SMALL + EDGE})
    assert names(verify_here(slow, expect="needs_human")["changed_tests"]) == ["test_tax"]
    assert others_ran_once(slow.ran())


def test_a_new_test_that_fails_only_because_it_ran_alone_is_no_control(slow):
    first = "    def test_a(self):\n        shop.is_warm = True\n"
    second = (
        "    def test_b(self):\n        self.assertEqual((vars(shop).get('is_warm'), shop.shipping(1)), (True, 5))\n"
    )
    slow.commit({"tests/test_shop.py": HEAD + first})
    slow.write({"shop.py": STILL_BUGGY, "tests/test_shop.py": HEAD + first + second})
    verify_here(slow, expect="spec_defect")


def test_a_test_that_leaves_a_file_in_its_own_way_is_confirmed_on_fresh_files(slow):
    untidy = EDGE.replace("self.assert", "__import__('os').mkdir('made'); self.assert")
    slow.write({"shop.py": FIXED, "tests/test_shop.py": HEAD + untidy + SMALL})
    assert verify_here(slow, confirmations=3, expect="pass")["now"]["failures"] == 0


def test_of_many_failures_only_some_are_compared_with_the_base(slow):
    slow.commit({"tests/test_others.py": OTHERS.replace("pass", "shop.shipping(1)")})
    slow.write({"shop.py": "def shipping(total):\n    raise KeyError\n"})
    result = verify_here(slow, expect="code_defect")
    assert (len(result["regressions"]), len(result["not_compared"]), result["newly_failing"]) == (8, 33, [])


def test_a_later_step_that_fails_on_the_base_is_still_a_control(slow):
    slow.write({"shop.py": FIXED, "tests/test_shop.py": HEAD + SMALL + SMALL.replace("small", "idle")})
    line = "python -m unittest && python -c 'import shop; assert shop.shipping(50) == 0'"
    assert not verify_here(slow, line, expect="pass")["before"]["narrowed"]


CART = "items = []\ndef add():\n    items.append({})\n"
IN_ORDER = f"import cart\n{HEAD}    def test_a(self):\n        cart.add()\n"
IN_ORDER += "    def test_b(self):\n        assert 1 in cart.items\n"


@pytest.mark.parametrize(
    ("before", "now", "flags", "verdict"),
    [
        (1, 2, ["--guard", "--known-failures"], "code_defect"),
        (2, 1, [], "pass"),
        (1, "3 - 2", ["--guard"], "pass"),
    ],
    ids=["broken", "mended", "kept"],
)
def test_a_test_that_depends_on_the_change_through_another_is_judged_beside_it(slow, before, now, flags, verdict):
    slow.commit({"cart.py": CART.format(before), "tests/test_cart.py": IN_ORDER})
    slow.write({"cart.py": CART.format(now)})
    verify_here(slow, flags=flags, expect=verdict)


@pytest.mark.parametrize(("flags", "shop"), [([], FIXED), (["--guard"], OLD_SHOP + "rate = 1\n")])
def test_a_stricter_test_that_needs_its_neighbour_is_neither_broken_nor_red_on_the_base(slow, flags, shop):
    slow.commit({"cart.py": CART.format(1), "tests/test_cart.py": IN_ORDER})
    slow.write({"shop.py": shop, "tests/test_cart.py": f"{IN_ORDER}        assert cart.items\n"})
    slow.write({} if flags else {"tests/test_shop.py": HEAD + SMALL + EDGE})
    verify_here(slow, flags=flags, expect="pass")
