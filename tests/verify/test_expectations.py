"""What a person is shown of a changed test: each changed expectation once, old beside new."""

import pytest

from tests.verify.shop import BUGGY, FIXED, NEW_TESTS, PYTEST, verify_here
from tests.verify.test_readers import overlay_of
from truepass.render.terminal import plain_text
from truepass.repo.project import open_project
from truepass.system.process.supervised import Finished
from truepass.testruns.records import CaseOutcome, RanTest, Results
from truepass.verify.changed_tests.finder import ChangedTestFinder
from truepass.verify.report.command import changed_tests
from truepass.verify.runs import CommandRun


def run_of(cases):
    blank = dict.fromkeys(Finished._fields, 0) | {"output": "", "stderr": ""}
    return CommandRun(Finished(**blank), Results(cases=tuple(cases)))


def broken(project, before, after, ids, **facts):
    """What the finder says where the tests with these ids fail in their old form, and pass in their new one."""
    project.commit(before)
    project.write(after)
    file, overlay = next(iter(before)), overlay_of(project)
    old = run_of(RanTest(each, CaseOutcome.FAILED, file, **facts) for each in ids)
    now = run_of(RanTest(each, CaseOutcome.PASSED, file) for each in ids)
    with open_project(project.root) as opened:
        return ChangedTestFinder(opened.store, overlay).broken([old], now, name="")


def shown(tests):
    return [" ".join(plain_text(line).split()) for line in changed_tests(tests, "en", spaced=False)]


def test_unrelated_edits_in_the_same_test_are_left_out(project):
    old = "def test_fee():\n    o = order('a', 1)\n    assert o.name == 'a'\n    assert o.fee == 5\n"
    new = 'def test_fee():\n    # Free.\n    cart = order("a", 1)\n    assert cart.name == "a"\n'
    new += "    assert cart.is_open\n    assert cart.fee == 0\n"
    tests = broken(project, {"test_a.py": old}, {"test_a.py": new}, ["test_a.py::test_fee"])
    assert shown(tests) == ["Rewritten: test_a.py::test_fee", "old: assert o.fee == 5", "new: assert cart.fee == 0"]


def test_what_silences_an_assertion_is_shown_beside_a_changed_one(project):
    old = "def test_fee():\n    assert fee(50) == 5\n    assert fee(20) == 5\n"
    new = "def test_fee():\n    assert fee(50) == 0\n    return\n    assert fee(20) == 5\n"
    assert "return" in broken(project, {"test_a.py": old}, {"test_a.py": new}, ["test_a.py::test_fee"])[0].new


def test_an_assertion_that_takes_the_place_of_others_is_shown(project):
    old = "def test_fee():\n    got = fee(-1)\n    assert got == 5\n"
    new = "def test_fee():\n    with pytest.raises(ValueError):\n        fee(-1)\n"
    (test,) = broken(project, {"test_a.py": old}, {"test_a.py": new}, ["test_a.py::test_fee"])
    assert "assert got == 5" in test.old and "pytest.raises(ValueError)" in test.new


def test_a_value_on_its_own_line_comes_with_the_start_of_its_assertion(project):
    old = "it('fees', () => {\n  expect(bill(50)).toEqual({\n    fee: 5,\n  });\n});\n"
    tests = broken(project, {"a.test.js": old}, {"a.test.js": old.replace(": 5", ": 0")}, ["a.test.js > fees"])
    assert shown(tests)[1:] == ["expect(bill(50)).toEqual({", "old: fee: 5,", "new: fee: 0,"]


def test_each_row_of_a_parametrised_test_is_shown_under_its_own_name(project):
    test = "import pytest, shop\n@pytest.mark.parametrize('total, fee', [\n"
    test += "    (20, 5),\n    (50, 5),\n    (50.0, 5),\n])\n"
    test += "def test_fee(total, fee):\n    assert shop.shipping(total) == fee\n"
    project.commit({"shop.py": BUGGY, "test_shop.py": test})
    project.write({"shop.py": FIXED, "test_shop.py": test.replace("0, 5),\n    (50.0, 5", "0, 0),\n    (50.0, 0")})
    changed = verify_here(project, *PYTEST, expect="needs_human")["changed_tests"]
    assert [(each["how"], each["old"], each["new"]) for each in changed] == [
        ("rewritten", "(50, 5),", "(50, 0),"),
        ("rewritten", "(50.0, 5),", "(50.0, 0),"),
    ]


def test_a_row_of_a_table_is_found_by_its_name(project):
    row = '\t\t{{\n\t\t\tname: "{}",\n\t\t\twant: {},\n\t\t}},\n'.format
    old, new = (f"func TestFee() {{\n{row('at limit', a)}{row('abroad', b)}}}\n" for a, b in ((5, 7), (0, 9)))
    tests = broken(project, {"a_test.go": old}, {"a_test.go": new}, ["TestFee/at_limit", "TestFee/abroad"])
    assert [(each.old, each.new) for each in tests] == [("want: 5,", "want: 0,"), ("want: 7,", "want: 9,")]


@pytest.mark.parametrize(
    ("file", "snapshots", "entry", "test_id"),
    [
        ("a.test.js", "__snapshots__/a.test.js.snap", "exports[`bill {} 1`] = `\nBill\n{}\n`;\n\n", "bill {}"),
        (
            "a.test.ts",
            "__snapshots__/a.test.ts.snap",
            "exports[`bill > {} > hint 2`] = `{}`;\n",
            "a.test.ts > bill > {}",
        ),
        ("test_a.py", "__snapshots__/test_a.ambr", "# name: T.test_b[{}].1\n  {}\n# ---\n", "test_a.py::T::test_b[{}]"),
    ],
    ids=["jest", "vitest", "syrupy"],
)
def test_each_test_is_shown_its_own_entry_of_a_snapshot_file(project, file, snapshots, entry, test_id):
    old, new = (entry.format("home", f"{word} 5") + entry.format("abroad", f"{word} 7") for word in ("fee", "cost"))
    ids = [test_id.format("home"), test_id.format("abroad")]
    tests = broken(project, {file: "", snapshots: old}, {snapshots: new}, ids)
    assert [(each.old, each.new) for each in tests] == [
        (f"{snapshots}: fee {fee}", f"{snapshots}: cost {fee}") for fee in (5, 7)
    ]


def test_each_test_is_shown_its_own_golden_file(project):
    golden = {f"tests/golden/{name}.txt": f"fee of {name}" for name in ("abroad", "bulk", "club", "home")}
    after = {path: text.replace("fee", "cost") for path, text in golden.items()}
    (test,) = broken(project, {"tests/test_a.py": "", **golden}, after, ["tests/test_a.py::test_bill[home]"])
    assert test.new == "tests/golden/home.txt: cost of home"


def test_an_edit_that_changes_several_tests_is_shown_once(project):
    before = {"test_a.py": "", "tests/bill.txt": "Bill\nfee five\nDue\ntax five\n"}
    tests = broken(project, before, {"tests/bill.txt": "Bill\nfee nine\nDue\ntax nine\n"}, ["test_x", "test_y"])
    assert shown(tests) == [
        *("Rewritten: test_x", "Rewritten: test_y", "tests/bill.txt:"),
        *("old: fee five", "new: fee nine", "old: tax five", "new: tax nine"),
    ]


def test_long_lines_are_shown_where_they_differ(project):
    line = "word " * 100 + "five"
    before, after = {"test_a.py": "", "tests/bill.txt": line}, {"tests/bill.txt": line.replace("five", "nine")}
    assert broken(project, before, after, ["test_x"])[0].new.endswith("word nine")


MARKED = NEW_TESTS.replace("    def test_exactly", "    @unittest.expectedFailure\n    def test_exactly")


def test_removing_an_expected_failure_marker_needs_no_person(project):
    before, after = {"test_shop.py": MARKED}, {"test_shop.py": NEW_TESTS}
    assert not broken(project, before, after, ["test_shop.Shipping.test_exactly_50"], is_unexpected_pass=True)


def test_adding_an_expected_failure_marker_silences_the_test(project):
    project.commit({"shop.py": FIXED, "test_shop.py": NEW_TESTS})
    project.write({"shop.py": BUGGY, "test_shop.py": MARKED})
    (changed,) = verify_here(project, expect="needs_human")["changed_tests"]
    assert (changed["how"], changed["new"]) == ("skipped", "@unittest.expectedFailure")
