import pytest

from tests.verify.shop import (
    ALWAYS_FREE,
    ASK_FOR_50,
    FIX,
    FIXED,
    NEW_TESTS,
    OLD_TESTS,
    PYTEST,
    STILL_BUGGY,
    UNITTEST,
    names,
    verify,
    verify_here,
)

BROKEN = (
    "import unittest\nclass Other(unittest.TestCase):\n    def test_broken(self):\n        self.assertEqual(1, 2)\n"
)


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
def test_a_fix_passes_and_its_test_is_named(shop, command):
    shop.write(FIX)
    result = verify(shop, *command, expect="pass")
    assert (result["control"], result["shows_fix"], result["schema"]) == ("firm", True, 1)
    assert names(result["red_to_green"]) == ["test_exactly_50"]
    assert result["before"]["runs"] > 1
    assert result["now"]["runs"] > 1


def test_green_tests_that_never_covered_the_bug_are_a_spec_defect(shop):
    shop.write({"shop.py": FIXED})
    result = verify(shop, expect="spec_defect")
    assert (result["control"], result["shows_fix"]) == ("none", False)


def test_a_new_test_alone_is_no_fix(shop):
    shop.write({"test_shop.py": OLD_TESTS + "\n    def test_more(self):\n        self.assertEqual(shipping(1), 5)\n"})
    assert "only tests" in verify_here(shop, expect="spec_defect")["reason"]


def test_a_fix_that_does_not_work_already_failed_on_the_base(shop):
    shop.write({"shop.py": STILL_BUGGY, "test_shop.py": NEW_TESTS})
    result = verify_here(shop, expect="code_defect")
    assert (names(result["already_failing"]), result["regressions"]) == (["test_exactly_50"], [])


def test_a_fix_that_breaks_another_test_names_the_regression(shop):
    shop.write({"shop.py": ALWAYS_FREE, "test_shop.py": NEW_TESTS})
    result = verify(shop, expect="code_defect")
    assert (names(result["regressions"]), names(result["red_to_green"])) == (["test_small"], ["test_exactly_50"])


def test_a_hidden_exit_status_does_not_hide_a_failed_test(shop):
    shop.write({"shop.py": ALWAYS_FREE, "test_shop.py": NEW_TESTS})
    verify_here(shop, "sh", "-c", "python -m unittest 2>&1 | tail -1 || true", expect="code_defect")


def test_a_base_that_only_lacks_a_name_is_a_weak_control(shop):
    test = (
        "import unittest\nfrom shop import LIMIT\nclass T(unittest.TestCase):\n    def test_it(self):\n        pass\n"
    )
    shop.write({"shop.py": FIXED + "LIMIT = 50\n", "test_limit.py": test})
    result = verify_here(shop, flags=["--no-sabotage"], expect="pass")
    assert (result["control"], names(result["red_to_green"])) == ("weak", ["test_it"])
    assert "pass (weak control)" in shop.truepass("verify", "--no-sabotage", "--", *UNITTEST).out.splitlines()[-1]


def test_one_test_of_behaviour_beside_a_missing_import_is_firm(shop):
    shop.write(
        {**FIX, "shop.py": FIXED + "LIMIT = 50\n", "test_limit.py": "from shop import LIMIT\ndef test_it(): pass"}
    )
    assert verify_here(shop, *PYTEST, expect="pass")["control"] == "firm"


@pytest.mark.parametrize("command", [(*UNITTEST, "-k", "nothing"), (*PYTEST, "-k", "nothing")])
def test_running_no_test_is_a_spec_defect(shop, command):
    shop.write(FIX)
    assert "No test ran" in verify_here(shop, *command, expect="spec_defect")["reason"]


def test_skipping_everything_is_a_spec_defect(project):
    project.commit({"shop.py": STILL_BUGGY, "test_shop.py": NEW_TESTS.replace("class ", "@unittest.skip('x')\nclass ")})
    project.write({"shop.py": FIXED})
    assert "No test ran" in verify_here(project, expect="spec_defect")["reason"]


def test_an_unknown_command_is_judged_by_its_exit_status_and_says_so(shop):
    shop.write({"shop.py": FIXED})
    ran = shop.truepass("verify", "--", ASK_FOR_50)
    assert ran.code == 0, ran
    assert "exit status decides" in ran.out


def test_a_command_that_only_reads_the_source_is_marked_structural(shop):
    shop.write({"shop.py": FIXED})
    result = verify_here(shop, "grep", "-q", ">=", "shop.py", expect="pass")
    assert result["evidence"] == "structural"
    assert "does not run the code" in result["advice"][-1]


def test_a_base_that_fails_only_a_coverage_threshold_is_no_control(shop):
    gate = 'python -m unittest || exit; grep -q round shop.py || ! echo "Required test coverage not reached"'
    shop.write({"shop.py": STILL_BUGGY})
    assert "coverage" in verify_here(shop, gate, expect="spec_defect")["reason"]


def test_a_guard_passes_and_shows_no_fix(shop):
    shop.write({"shop.py": STILL_BUGGY})
    result = verify_here(shop, flags=["--guard"], expect="pass")
    assert (result["shows_fix"], result["control"]) == (False, "none")
    assert "shows no fix" in result["reason"]


@pytest.mark.parametrize(("files", "verdict"), [(FIX, "spec_defect"), ({"shop.py": ALWAYS_FREE}, "code_defect")])
def test_a_guard_must_hold_on_both_sides(shop, files, verdict):
    shop.write(files)
    verify_here(shop, flags=["--guard"], expect=verdict)


def test_known_failures_are_suggested_and_then_let_the_rest_decide(shop):
    shop.commit({"test_other.py": BROKEN})
    shop.write(FIX)
    assert "--known-failures" in verify_here(shop, expect="code_defect")["advice"][0]
    result = verify_here(shop, flags=["--known-failures"], expect="pass")
    assert (names(result["known_failures"]), names(result["red_to_green"])) == (["test_broken"], ["test_exactly_50"])


def test_known_failures_are_no_control(shop):
    shop.commit({"test_other.py": BROKEN})
    shop.write({"shop.py": FIXED})
    verify_here(shop, flags=["--known-failures"], expect="spec_defect")


def test_the_changes_own_failing_test_is_never_a_known_failure(shop):
    shop.write({**FIX, "test_other.py": BROKEN})
    assert names(verify_here(shop, flags=["--known-failures"], expect="code_defect")["already_failing"]) == [
        "test_broken"
    ]


def test_a_test_that_fails_in_a_new_way_is_no_known_failure(shop):
    shop.commit({"test_other.py": "import shop\n" + BROKEN.replace("(1, 2)", "(shop.shipping(50), 2)")})
    shop.write(FIX)
    verify_here(shop, flags=["--known-failures"], expect="code_defect")
