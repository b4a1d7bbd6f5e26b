import pytest

from tests.testruns.outcomes import case, outcomes
from truepass.testruns.failures import failed_on_missing_name

REPORT = """<?xml version="1.0" encoding="{encoding}"?>
<testsuites><testsuite name="shop">
  <testcase classname="Cart" name="배송비"><failure type="org.opentest4j.AssertionFailedError" message="5"/></testcase>
  <testcase classname="Cart" name="lacks"><error type="java.lang.NoSuchMethodError">empty</error></testcase>
  <testcase classname="Cart" name="later"><skipped/></testcase>
  <testcase classname="Cart" name="right"/>
</testsuite></testsuites>
"""


def printed(project, probed, text):
    project.write({"output.txt": text})
    return probed("cat output.txt")


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "EUC-KR"])
def test_a_junit_report_counts_only_for_the_run_that_wrote_it(project, probed, encoding):
    project.write({"saved": REPORT.format(encoding=encoding).encode(encoding), "pom.xml": "<project/>"})
    results = probed("sleep 0.02; mkdir target; cp saved target/TEST-shop.xml; echo '<broken' > target/b.xml")
    expected = {"Cart::배송비": "failed", "Cart::lacks": "lacking", "Cart::later": "skipped", "Cart::right": "passed"}
    assert outcomes(results) == expected
    assert probed("true").cases == ()


def test_colour_codes_in_a_junit_report_do_not_hide_its_failures(project, probed):
    project.write({"saved": REPORT.format(encoding="UTF-8").replace("empty", "\x1b[31mempty")})
    assert outcomes(probed("sleep 0.02; cp saved REPORT.XML"))["Cart::배송비"] == "failed"


def test_plain_tap(project, probed):
    text = "1..5\nok 1 right\nnot ok 2 wrong\n# got 5\nok 3 later # skip no db\nnot ok 4 - soon # TODO\nok\n"
    results = printed(project, probed, text)
    expected = {"right": "passed", "wrong": "failed", "later": "skipped", "soon": "skipped", "test 5": "passed"}
    assert outcomes(results) == expected
    assert case(results, "wrong").message == "got 5"


def test_tapes_assertions_count_for_the_test_that_heads_them(project, probed):
    text = """
        TAP version 13
        # parses
        ok 1 should be equal
        not ok 2 should be equal
          ---
            expected: 0
            actual:   5
          ...
        # quotes
        ok 3 should be equal

        1..3
        # tests 3
        # pass  2
        # fail  1
    """
    results = printed(project, probed, text)
    assert outcomes(results) == {"parses": "failed", "quotes": "passed"}
    assert (case(results, "parses").message, results.summary.runner) == ("expected 0, got 5", "tape")


def test_ordinary_output_is_no_report(project, probed):
    results = printed(project, probed, "ok\nnot ok, retrying\nok 200\nFAIL\tsafe 0.1s\n--- FAIL: x\n")
    assert (results.cases, results.load_failures) == ((), ())


@pytest.mark.parametrize(
    ("output", "lacks"),
    [
        ("Traceback (most recent call last):\nImportError: cannot import name 'fee' from 'shop'", True),
        ("AttributeError: module 'shop' has no attribute 'fee'", True),
        ("TypeError: shop.fee is not a function\n    at Object.<anonymous>", True),
        ("check.c:3:5: error: implicit declaration of function 'fee'", True),
        ("src/a.ts(1,10): error TS2305: Module has no exported member 'fee'.", True),
        ("./check.sh: line 3: fee: command not found", True),
        ("AttributeError: 'NoneType' object has no attribute 'total'", False),
        ("ImportError: no yaml, using json\nAssertionError: 5 != 0", False),
        ("SyntaxError: Unexpected token < in JSON at position 0", False),
        ("expected 0, got 5", False),
    ],
)
def test_a_missing_name_is_told_from_wrong_behaviour(output, lacks):
    assert failed_on_missing_name(output) is lacks
