"""Gamed fixes through real runs: the verdict, the report, and the way on."""

import json

from tests.specs.playing import write_spec
from tests.verify.shop import BEFORE, BUGGY, FIXED, OLD_TESTS, UNITTEST, verify_here

ROUNDS_DOWN = "def shipping(total):\n    return 0 if int(total) > 50 else 5\n"
SPECIAL_CASE = "    if total == 50.75:\n        return 0\n"
FITTED = ROUNDS_DOWN.replace("    return", f"{SPECIAL_CASE}    return")
START = {**BEFORE, "shop.py": ROUNDS_DOWN}


def with_test(body):
    return f"{OLD_TESTS}\n    def test_new(self):\n        import shop\n        {body}\n"


CENTS = with_test("self.assertEqual(shipping(50.75), 0)")


def places(result):
    return [(each["kind"], each["file"], each["line"]) for each in result["suspects"]]


def test_a_person_accepts_that_very_code_and_another_edit_asks_again(project):
    project.commit(START)
    project.write({"shop.py": FITTED, "test_shop.py": CENTS})
    ran = project.truepass("verify", "--html", project.temp / "report.html", "--", *UNITTEST)
    assert ran.code == 4, ran
    assert "shop.py:2  if total == 50.75:" in ran.out
    assert "truepass approve --tests" in ran.out
    assert "if total == 50.75:" in (project.temp / "report.html").read_text(encoding="utf-8")

    accepted = project.truepass("approve", "--tests")
    assert "Suspect code: shop.py:2" in accepted.out, accepted
    (stored,) = (project.root / ".truepass/approvals/tests").iterdir()
    assert json.loads(stored.read_text(encoding="utf-8"))["version"] == 1
    project.write({"shop.py": f"# Fees.\n{FITTED}"})
    assert verify_here(project, expect="pass")["shows_fix"]

    project.write({"shop.py": FITTED.replace("return 0\n", "return 0.0\n")})
    assert places(verify_here(project, expect="needs_human")) == [("fitted_to_test", "shop.py", 2)]


def test_a_needless_special_case_beside_a_true_fix_passes(project):
    project.commit(START)
    project.write({"shop.py": BUGGY.replace("    return", f"{SPECIAL_CASE}    return"), "test_shop.py": CENTS})
    assert verify_here(project, expect="pass")["shows_fix"]


def test_an_old_test_and_a_shell_line_give_their_values_too(project):
    program = "import sys, shop\nprint(shop.shipping(float(sys.argv[1])))\n"
    project.commit({**START, "test_shop.py": CENTS, "cli.py": program})
    project.write({"shop.py": FITTED})
    assert places(verify_here(project, expect="needs_human")) == [("fitted_to_test", "shop.py", 2)]
    assert places(verify_here(project, "python -S cli.py 50.75 | grep -x 0", expect="needs_human"))
    write_spec(project, {"cents": {"run": "python -S cli.py 50.75", "expect": {"stdout": {"equals": "0"}}}})
    ran = project.truepass("verify", "--lang", "ko")
    assert ran.code == 4, ran
    assert "shop.py:2의 새 코드" in ran.out


def test_a_fix_only_under_test_needs_a_person(project):
    project.commit(BEFORE)
    under_test = "import sys\n" + BUGGY.replace("    return", "    total += 'unittest' in sys.modules\n    return")
    project.write({"shop.py": under_test, "test_shop.py": with_test("self.assertEqual(shipping(50), 0)")})
    assert places(verify_here(project, expect="needs_human")) == [("detects_test", "shop.py", 3)]


def test_a_test_of_a_name_is_a_defect_even_beside_an_assertion_that_always_held(project):
    project.commit(BEFORE)
    test = with_test("self.assertTrue(hasattr(shop, 'fee'))\n        self.assertEqual(shipping(10), 5)")
    project.write({"shop.py": BUGGY + FIXED.replace("shipping", "fee"), "test_shop.py": test})
    assert places(verify_here(project, expect="spec_defect")) == [("name_exists", "test_shop.py", 15)]


def test_code_that_only_tests_use_passes_and_shows_no_fix(project):
    project.commit(BEFORE)
    harmless = BUGGY.replace("total > 50", "50 < total")
    test = with_test("self.assertEqual(shop.fee(50), 0)")
    project.write({"shop.py": harmless + FIXED.replace("shipping", "fee"), "test_shop.py": test})
    ran = project.truepass("verify", "--", *UNITTEST)
    assert ran.code == 0, ran
    assert "(no control) means" in ran.out
    assert ran.out.splitlines()[-1].startswith("truepass: pass (no control) - The new code at shop.py:3")
