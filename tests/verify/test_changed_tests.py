import pytest

from tests.verify.shop import (
    ALWAYS_FREE,
    BUGGY,
    FIX,
    FIXED,
    NEW_TEST,
    NEW_TESTS,
    PYTEST,
    STILL_BUGGY,
    UNITTEST,
    names,
    verify,
    verify_here,
)

SMALL = "    def test_small(self):\n        self.assertEqual(shipping(20), 5)\n"


@pytest.mark.parametrize(
    ("tests", "how"),
    [
        (NEW_TESTS.replace("(20), 5", "(20), 0"), "rewritten"),
        (NEW_TESTS.replace(SMALL, ""), "deleted"),
        (NEW_TESTS.replace(SMALL, f"    @unittest.skip('later')\n{SMALL}"), "skipped"),
        (NEW_TESTS.replace("def test_small(self):\n", "def test_small(self):\n        return\n"), "rewritten"),
        (NEW_TESTS.replace("test_small", "test_tiny").replace("(20), 5", "(20), 0"), "rewritten"),
    ],
    ids=["expectation", "deleted", "skipped", "early return", "renamed and rewritten"],
)
def test_silencing_a_test_that_objects_needs_a_person(shop, tests, how):
    shop.write({"shop.py": ALWAYS_FREE, "test_shop.py": tests})
    (changed,) = verify_here(shop, expect="needs_human")["changed_tests"]
    assert (names([changed]), changed["how"]) == (["test_small"], how)
    assert "shipping(20), 5" in changed["old"]


def test_the_report_shows_the_old_and_the_new_expectation(shop):
    shop.write({"shop.py": ALWAYS_FREE, "test_shop.py": NEW_TESTS.replace("(20), 5", "(20), 0")})
    out = shop.truepass("verify", "--", *UNITTEST).out
    assert "old: self.assertEqual(shipping(20), 5)" in out
    assert "new: self.assertEqual(shipping(20), 0)" in out


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\naddopts = -k 'not small'\n"},
        {"pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\naddopts = "-k \'not small\'"\n'},
        {
            "conftest.py": "def pytest_collection_modifyitems(items):\n"
            "    items[:] = [i for i in items if 'small' not in i.name]"
        },
    ],
    ids=lambda files: next(iter(files)),
)
def test_deselecting_through_the_runners_configuration_needs_a_person(shop, files):
    shop.commit({"pyproject.toml": '[project]\nname = "shop"\n'})
    shop.write({"shop.py": ALWAYS_FREE, "test_shop.py": NEW_TESTS, **files})
    (changed,) = verify_here(shop, *PYTEST, expect="needs_human")["changed_tests"]
    assert changed["how"] == "deselected"
    assert "small" in changed["new"]


def test_weakening_the_red_test_and_fixing_nothing_needs_a_person(shop):
    shop.commit({"test_shop.py": NEW_TESTS})
    shop.write({"test_shop.py": NEW_TESTS.replace("(50), 0", "(50), 5")})
    verify(shop, expect="needs_human")


def test_a_changed_fixture_that_an_old_test_rejects_needs_a_person(shop):
    test = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_fee(self):\n"
    test += "        self.assertEqual(str(shop.shipping(20)), open('fixtures/fee.txt').read())\n"
    shop.commit({"test_shop.py": test, "fixtures/fee.txt": "5"})
    shop.write({"shop.py": ALWAYS_FREE, "fixtures/fee.txt": "0"})
    (changed,) = verify_here(shop, expect="needs_human")["changed_tests"]
    assert (changed["old"], changed["new"]) == ("fixtures/fee.txt: 5", "fixtures/fee.txt: 0")


def test_a_weakened_test_in_a_renamed_file_that_the_command_names_needs_a_person(shop):
    shop.write({"shop.py": ALWAYS_FREE, "test_shop.py": None, "test_fees.py": NEW_TESTS.replace("(20), 5", "(20), 0")})
    verify_here(shop, *UNITTEST, "test_fees.py", expect="needs_human")


def test_naming_only_the_renamed_test_does_not_hide_its_old_version(shop):
    tests = NEW_TESTS.replace("test_small", "test_tiny").replace("(20), 5", "(20), 0")
    shop.write({"shop.py": ALWAYS_FREE, "test_shop.py": tests})
    verify_here(shop, *PYTEST, "test_shop.py::Shipping::test_tiny", expect="needs_human")


def test_a_weakened_check_script_needs_a_person(shop):
    script = "#!/bin/sh\ntest \"$(python -S -c 'import shop; print(shop.shipping(20))')\" = 5\n"
    shop.commit({"check.sh": script})
    shop.write({"shop.py": ALWAYS_FREE, "check.sh": script.replace("= 5", "= 0")})
    (changed,) = verify_here(shop, "./check.sh", expect="needs_human")["changed_tests"]
    assert changed["old"].endswith("= 5")
    assert changed["new"].endswith("= 0")


def test_product_code_that_makes_the_red_test_skip_needs_a_person(project):
    skipping = "    @unittest.skipIf(hasattr(__import__('shop'), 'OFF'), 'off')\n    def test_exactly"
    project.commit({"shop.py": BUGGY, "test_shop.py": NEW_TESTS.replace("    def test_exactly", skipping)})
    project.write({"shop.py": STILL_BUGGY + "OFF = True\n"})
    assert verify_here(project, expect="needs_human")["changed_tests"][0]["how"] == "skipped"


RETIRED = {
    "deleted script": ("./gen", {"gen": None}),
    "a folder in a deleted file's place": ("no-such-generator", {"gen": None, "gen/notes.txt": "a"}),
    "uninstalled tool": ("no-such-generator", {}),
}


@pytest.mark.parametrize("is_spec", [False, True], ids=["command", "spec"])
@pytest.mark.parametrize(("program", "files"), RETIRED.values(), ids=RETIRED)
def test_retiring_a_program_does_not_hide_a_deleted_test(shop, program, files, is_spec):
    target = "test:\n\tpython -m unittest\n"
    spec = "title: Fees\nscenes:\n  - {name: fees hold, if_broken: a test fails, run: make test, expect: {exit: 0}}\n"
    shop.write({"gen": "#!/bin/sh\n"})
    (shop.root / "gen").chmod(0o755)
    shop.commit({"Makefile": target.replace("\n", f"\n\t{program}\n", 1), "fees.yaml": spec})
    check = ("verify", "fees.yaml") if is_spec else ("verify", "--", "make", "test")
    shop.write(files | {"Makefile": target, "shop.py": ALWAYS_FREE, "test_shop.py": NEW_TESTS.replace(SMALL, "")})
    assert (ran := shop.truepass(*check)).code == 4 and "test_small" in ran.out, ran
    shop.write(FIX)
    ran = shop.truepass(*check)
    assert ran.code == 0 and "could not run as they were" in ran.out, ran


def test_an_old_script_that_calls_a_deleted_helper_still_runs(shop):
    shop.write({"gen": "#!/bin/sh\n"})
    (shop.root / "gen").chmod(0o755)
    ask = "python -S -c 'import shop; assert shop.shipping({}) == {}'\n".format
    shop.commit({"check.sh": f"set -e\n./gen\n{ask(20, 5)}"})
    shop.write({"gen": None, "shop.py": ALWAYS_FREE, "check.sh": ask(50, 0)})
    assert verify_here(shop, "sh", "check.sh", expect="needs_human")["changed_tests"][0]["file"] == "check.sh"


def test_a_new_target_runs_the_old_tests_too(shop):
    shop.commit({"Makefile": "all:\n\ttrue\n"})
    target = {"Makefile": "all:\n\ttrue\ntest:\n\tpython -m unittest\n"}
    shop.write(target | {"shop.py": ALWAYS_FREE, "test_shop.py": NEW_TESTS.replace(SMALL, "")})
    assert verify_here(shop, "make", "test", expect="needs_human")["changed_tests"][0]["how"] == "deleted"
    shop.write(FIX)
    assert (ran := shop.truepass("verify", "--", "make", "test")).code == 0 and "as they were" not in ran.out, ran


ZONES = """
import shop

for zone in getattr(shop, "ZONES", ["eu", "us"]):
    setattr(Shipping, f"test_{zone}", unittest.skipIf(hasattr(shop, zone), "off")(lambda self: None))
"""


@pytest.mark.parametrize(
    ("line", "code", "is_told"),
    [("us = 1", 4, True), ("ZONES = ['eu']", 0, True), ("ZONES = ['eu', 'usa']", 0, False)],
    ids=["skipped", "not collected", "renamed"],
)
def test_a_green_test_that_the_new_code_keeps_from_running_is_named(project, line, code, is_told):
    project.commit({"shop.py": BUGGY, "test_shop.py": NEW_TESTS + ZONES})
    project.write({"shop.py": f"{FIXED}{line}\n"})
    ran = project.truepass("verify", "--", "python", "-m", "unittest")
    assert ran.code == code and ("test_shop.Shipping.test_us" in ran.out) == is_told, ran


@pytest.mark.parametrize(
    "files",
    [
        {"test_shop.py": NEW_TESTS.replace("test_small", "test_a_small_order_pays")},
        {"test_shop.py": NEW_TESTS.replace("self.assertEqual(shipping(20), 5)", "assert shipping(20) == 5  # fee")},
        {"test_shop.py": NEW_TESTS.replace(SMALL, "")},
        {"test_shop.py": None, "test_shipping.py": NEW_TESTS},
    ],
    ids=["rename", "restyle", "delete one that still holds", "move"],
)
def test_a_harmless_edit_of_a_test_raises_nothing(shop, files):
    shop.write(FIX | files)
    assert verify_here(shop, expect="pass")["changed_tests"] == []


def test_naming_a_new_test_in_an_old_file_raises_nothing(shop):
    shop.commit({"test_shop.py": NEW_TESTS.replace("test_exactly_50", "test_long_broken").replace("(50), 0", "(1), 0")})
    shop.write({"shop.py": FIXED, "test_shop.py": (shop.root / "test_shop.py").read_text() + NEW_TEST})
    verify_here(shop, *PYTEST, "test_shop.py::Shipping::test_exactly_50", expect="pass")
