import pytest

from tests.mishaps import started
from tests.project import need_program
from tests.verify.shop import ASK_FOR_50, BUGGY, FIX, FIXED, NEW_TESTS, STILL_BUGGY, UNITTEST, verify, verify_here
from truepass.core.messages import say
from truepass.render.terminal import plain_text
from truepass.verify.records import Sabotage, Survivor
from truepass.verify.report.sabotage import lines
from truepass.verify.sabotage.mutations import mutations

TAX = "\n\ndef tax(total):\n    return total // 10\n"
TAX_TEST = "import unittest\nfrom shop import tax\nclass T(unittest.TestCase):\n    def test_tax(self):\n        {}\n"


def survivors(result):
    return [(survivor["file"], survivor["line"]) for survivor in result["sabotage"]["survivors"]]


def test_a_change_that_the_checks_cover_has_no_survivor(shop):
    shop.write({**FIX, "shop.py": "# Fees.\n" + FIXED, "README.md": "Shop"})
    result = verify(shop, flags=["--sabotage"], expect="pass")
    assert (survivors(result), result["sabotage"]["noticed"]) == ([], 6)


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_what_no_check_notices_is_listed_as_a_risk_with_file_and_line(shop, jobs):
    shop.commit({"fees.yaml": "small: 5\nlarge: 0\n"})
    shop.write({**FIX, "shop.py": FIXED + TAX, "fees.yaml": "small: 5\nlarge: 1\n"})
    result = verify_here(shop, flags=["--sabotage", "--jobs", jobs], expect="pass")
    assert set(survivors(result)) == {("fees.yaml", 2), ("shop.py", 6)}


def test_the_report_says_how_each_survivor_was_broken(shop):
    shop.write({"shop.py": FIXED})
    out = shop.truepass("verify", "--sabotage", "--", ASK_FOR_50).out
    assert "  shop.py:2  `5` to `6`" in out.splitlines()


def test_a_guard_that_notices_nothing_is_a_spec_defect(shop):
    shop.write({"shop.py": STILL_BUGGY})
    verify_here(shop, "python -S -c 'import shop'", flags=["--guard", "--sabotage"], expect="spec_defect")
    assert verify_here(shop, flags=["--guard", "--sabotage"], expect="pass")["sabotage"]["noticed"]


def test_a_weak_control_becomes_firm_when_a_check_notices_broken_code(shop):
    shop.commit({"till.py": "import shop\nprint(shop.tax(50))\n"})
    shop.write({"shop.py": BUGGY + TAX, "test_tax.py": TAX_TEST.format("assert tax(50) == 5")})
    result = verify_here(shop, expect="pass")
    assert (result["control"], result["sabotage"]["noticed"]) == ("firm", 1)


@pytest.mark.parametrize("caller", ["", "import shop\nprint(shop.tax(50))\n"])
def test_a_weak_control_that_notices_nothing_is_a_spec_defect(shop, caller):
    shop.commit({"till.py": caller})
    shop.write({"shop.py": BUGGY + TAX, "test_tax.py": TAX_TEST.format("tax(50)")})
    assert verify_here(shop, expect="spec_defect")["sabotage"]["not_built"] == 1


def test_a_test_that_never_calls_the_new_code_needs_no_sabotage(shop):
    shop.write({"shop.py": BUGGY + TAX, "test_tax.py": TAX_TEST.format("assert callable(tax)")})
    assert verify_here(shop, expect="spec_defect")["sabotage"] is None


def test_a_weak_control_stays_weak_where_no_mutant_builds(project):
    project.commit({"shop.py": "def shipping(total):\n    return floor(total < 50) * 5\n"})
    project.write({"shop.py": "from math import floor\ndef shipping(total):\n    return floor(total < 50) * 5\n"})
    assert verify_here(project, ASK_FOR_50, expect="pass")["control"] == "weak"


def test_an_undefined_name_that_was_the_bug_is_not_held_against_the_check(project):
    project.commit({"shop.py": "def shipping(total):\n    return floor(total < 50) * 5\n"})
    project.write({"shop.py": "from math import floor\ndef shipping(total):\n    return floor(total < 50) * 5\n" + TAX})
    verify_here(project, ASK_FOR_50, expect="pass")


def test_a_mutant_that_hangs_is_counted_apart(project):
    project.commit({"wait.py": "n = 1\nassert n == 0\n", "check.py": "import wait"})
    project.write({"wait.py": "n = 1\nwhile n:\n    n -= 1\nassert n == 0\n"})
    result = verify_here(project, "python", "-S", "check.py", flags=["--sabotage", "--timeout", "1s"], expect="pass")
    assert result["sabotage"]["timed_out"] == 2


def test_the_budget_ends_a_sabotage_and_what_was_left_is_named(shop):
    shop.write(FIX)
    ran = shop.truepass("verify", "--sabotage", "--budget", "1ms", "--", *UNITTEST)
    assert ran.code == 0, ran
    assert "5 untried, in shop.py (5)" in ran.out


def test_a_sabotage_that_tried_none_does_not_say_that_there_were_none():
    untried = (Survivor(file="shop.py", line=1, change=say("sabotage.mutant.file_back")),)
    stopped = Sabotage(complete=True, noticed=0, survivors=(), not_built=0, timed_out=0, untried=untried)
    assert "Sabotage: 0 noticed" in map(plain_text, lines(stopped, "en"))


def test_a_mutant_stops_at_its_first_failure(shop):
    last = "\n    def test_zz(self):\n"
    last += "        open(__import__('os').environ['SEEN'] + '/last', 'a').write(str(shipping(20)))\n"
    shop.write({"shop.py": FIXED, "test_shop.py": NEW_TESTS + last})
    seen = shop.witness()
    verify_here(shop, flags=["--sabotage"], expect="pass")
    assert set((seen / "last").read_text()) == {"5"}


def test_javascript_is_mutated_too(project):
    need_program("node")
    project.commit({"shop.js": "exports.free = (total) => total > 50;\n"})
    project.write({"shop.js": "exports.free = (total) => total >= 50;\n\nexports.tax = (total) => total / 10;\n"})
    result = verify_here(
        project, "node", "-e", "process.exit(+!require('./shop').free(50))", flags=["--sabotage"], expect="pass"
    )
    assert set(survivors(result)) == {("shop.js", 3)}


def test_an_interrupt_ends_the_parallel_mutants(shop):
    shop.write({"shop.py": FIXED})
    hang = f"grep -q '0 if total >=* 50 else 5' shop.py || {{ echo $$ >> $SEEN/pids; exec sleep 300; }}; {ASK_FOR_50}"
    with started(
        shop, "verify", "--sabotage", "--jobs", "2", "--", hang, until=(shop.witness() / "pids").exists
    ) as run:
        assert run.interrupt().code == 130
    assert list(shop.temp.iterdir()) == []


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        (
            "a.py",
            "if a is not b and 한글 in c:\n    save(1.5)",
            ["is not>is", "and>or", "in>not in", "save(1.5)>pass", "1.5>2.5"],
        ),
        ("a.py", 'def f(x: "T" = True):\n    "Doc."\n    log.info("x")\n    raise E("no")', ["True>False"]),
        ("a.py", "import os\nx = rb'a' + y", ["rb'a'>rb'XXa'"]),
        ("a.ts", "import a from 'a';\ntype T = 1;\nconst f = (n: 2) => n !== <T>3;", ["!==>===", "3>4"]),
        (
            "a.jsx",
            "'use strict';\nasync function f() { if (ok) await go(); return <b/>; }",
            ["(ok)>(!(ok))", "await go();>;", "<b/>>undefined"],
        ),
        ("a.go", "x := 1", []),
    ],
)
def test_mutations_leave_docs_types_imports_and_logging_alone(path, source, expected):
    found = mutations(path, source.encode(), range(1, 9))
    assert sorted(f"{mutation.old}>{mutation.new}" for mutation in found) == sorted(expected)
