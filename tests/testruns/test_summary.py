"""The samples were written for these tests, in each runner's format. `test_probe_*` read the real runners."""

import subprocess
import sys

import pytest

from truepass.testruns.summary import read_summary, strip_escapes

COUNTED = [
    ("pytest", "==== 1 failed, 91 passed, 8 deselected, 2 warnings in 2.61s ====", 91, 1, 0),
    ("pytest", "3 passed, 1 skipped, 1 xfailed, 2 errors in 65.20s (0:01:05)", 3, 2, 2),
    ("pytest", "=== 2 passed in 0.03 seconds ===", 2, 0, 0),
    ("pytest", "1 failed, 2 passed, 7 subtests passed in 0.1s", 2, 1, 0),
    ("pytest", "!!!! Interrupted: 1 error during collection !!!!\n==== 1 error in 0.10s ====", 0, 1, 0),
    ("pytest", "2 passed in 0.1s\n1 failed, 4 passed in 0.2s", 6, 1, 0),
    ("unittest", "Ran 5 tests in 0.002s\n\nOK (skipped=1, expected failures=1)", 3, 0, 2),
    ("unittest", "Ran 5 tests in 1.002s\n\nFAILED (failures=1, errors=2)\nDestroying test database...", 2, 3, 0),
    ("unittest", "Ran 2 tests in 0.000s\n\nFAILED (unexpected successes=1)", 1, 1, 0),
    ("jest", "Test Suites: 1 failed, 1 total\nTests:       2 failed, 1 skipped, 1 todo, 3 passed, 7 total", 3, 2, 2),
    ("jest", "Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total", 3, 1, 0),
    ("jest", "Test Suites: 1 failed, 1 total\nTests:       0 total", 0, 1, 0),
    ("vitest", " Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)", 2, 1, 1),
    ("vitest", " Test Files  2 failed (2)\n      Tests  no tests", 0, 2, 0),
    ("vitest", " Test Files  1 passed (1)\n      Tests  2 passed (2)\n     Errors  1 error", 2, 1, 0),
    ("pester", "Tests Passed: 10, Failed: 1, Skipped: 2, Inconclusive: 0, NotRun: 0", 10, 1, 2),
    ("mocha", "  4 passing (12ms)\n  1 pending\n  2 failing", 4, 2, 1),
    ("node:test", "ok 1 - a\n1..1\n# tests 4\n# pass 1\n# fail 1\n# cancelled 1\n# skipped 1\n# todo 0", 1, 2, 1),
    ("node:test", "ℹ tests 2\nℹ suites 0\nℹ pass 2\nℹ fail 0\nℹ cancelled 0\nℹ duration_ms 40.1", 2, 0, 0),
    ("bun", " 8 pass\n 1 skip\n 1 fail\n 20 expect() calls\nRan 10 tests across 2 files. [71.00ms]", 8, 1, 1),
    ("bun", " 0 fail\n 20 expect() calls\nRan 10 tests across 2 files. [71.00ms]", 10, 0, 0),
    ("deno", "FAILED | 3 passed (2 steps) | 1 failed | 2 ignored (15ms)", 3, 1, 2),
    ("ava", "  ─\n\n  3 tests passed\n  1 test skipped\n  1 uncaught exception", 3, 1, 1),
    ("tap", "ok 1 - a.js\n1..1\n# { total: 5, pass: 3, fail: 1, skip: 1 }", 3, 1, 1),
    ("tap", "Asserts:  4 pass  1 fail  5 of 5 complete", 4, 1, 0),
    (
        "playwright",
        "  1 failed\n    [chromium] › a.spec.ts:3:1 › b\n  1 flaky\n  2 skipped\n  5 passed (4.2s)",
        6,
        1,
        2,
    ),
    ("playwright", "  2 failed\n    [webkit] › a.spec.ts:3:1 › logs in", 0, 2, 0),
    ("jasmine", "6 specs, 1 failure, 2 pending specs\nFinished in 0.02 seconds", 3, 1, 2),
    (
        "karma",
        "Chrome (Linux): Executed 1 of 3 SUCCESS (0 secs)\nChrome (Linux): Executed 3 of 3 (1 FAILED) (0 s)",
        2,
        1,
        0,
    ),
    ("karma", "Chrome (Linux): Executed 3 of 3 SUCCESS (0.1 secs / 0.1 secs)\nTOTAL: 3 SUCCESS", 3, 0, 0),
    ("gotestsum", "FAIL\tex.test/a\t0.1s\nDONE 12 tests, 1 skipped, 2 failures in 1.5s", 9, 2, 1),
    (
        "cargo",
        "test result: FAILED. 14 passed; 7 failed; 5 ignored; 0 measured; 3 filtered out; finished in 0.9s",
        14,
        7,
        5,
    ),
    ("cargo", "test result: ok. 2 passed; 0 failed; 0 ignored\nerror: test failed, to rerun pass `--lib`", 2, 1, 0),
    ("nextest", "     Summary [   0.021s] 5 tests run: 3 passed (1 flaky), 1 failed, 1 timed out, 2 skipped", 3, 2, 2),
    (
        "maven",
        "[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in a.BTest\n"
        "[ERROR] Tests run: 9, Failures: 1, Errors: 2, Skipped: 1",
        *(5, 3, 1),
    ),
    ("gradle", "> Task :app:test FAILED\n7 tests completed, 2 failed, 1 skipped", 4, 2, 1),
    (
        "dotnet",
        "Failed!  - Failed:     1, Passed:     3, Skipped:     2, Total:     6, Duration: 9 ms - A.dll",
        3,
        1,
        2,
    ),
    ("dotnet", "Test summary: total: 3, failed: 0, succeeded: 3, skipped: 0, duration: 0.8s", 3, 0, 0),
    ("dotnet", "Test Run Failed.\nTotal tests: 3\n     Passed: 2\n     Failed: 1", 2, 1, 0),
    ("rspec", "9 examples, 1 failure, 2 pending", 6, 1, 2),
    ("rspec", "0 examples, 0 failures, 1 error occurred outside of examples", 0, 1, 0),
    ("minitest", "8 runs, 20 assertions, 1 failures, 1 errors, 2 skips", 4, 2, 2),
    ("phpunit", "OK (3 tests, 5 assertions)", 3, 0, 0),
    ("phpunit", "FAILURES!\nTests: 9, Assertions: 12, Errors: 1, Failures: 2, Skipped: 1.", 5, 3, 1),
    ("phpunit", "  Tests:    1 failed, 2 passed (5 assertions)", 2, 1, 0),
    ("exunit", "Finished in 0.04 seconds (0.00s async)\n1 doctest, 6 tests, 1 failure, 2 excluded", 4, 1, 2),
    ("bats", "4 tests, 1 failure, 1 skipped", 2, 1, 1),
    ("ctest", "75% tests passed, 1 tests failed out of 4\n\t  2 - slow (Skipped)", 2, 1, 1),
    ("googletest", "[  PASSED  ] 3 tests.\n[  FAILED  ] 2 tests, listed below:", 3, 2, 0),
    (
        "xctest",
        "\t Executed 2 tests, with 0 failures (0 unexpected) in 0.1 (0.1) seconds\n"
        "Test Suite 'All tests' failed at 2026-01-01 10:00:00.000\n"
        "\t Executed 5 tests, with 1 test skipped and 1 failure (0 unexpected) in 0.2 (0.2) seconds",
        *(3, 1, 1),
    ),
    ("swift", "✔ Test run with 4 tests in 2 suites passed after 0.001 seconds.", 4, 0, 0),
    ("dart", "00:01 +2: adds\r00:02 +3 ~1 -2: Some tests failed.", 3, 2, 1),
    ("dart", "00:02 +13: All tests passed!", 13, 0, 0),
    ("prove", "Files=2, Tests=7,  0 wallclock secs\nResult: PASS", 7, 0, 0),
    ("TAP", "1..4\nok 1 a\nnot ok 2 b\n    not ok 1 inner\nok 3 c # skip no network\nnot ok 4 # TODO", 1, 1, 2),
]

WRAPPERS = {
    "bare": "{}",
    "coloured": "\x1b[1m\x1b[32m{}\x1b[0m\r",
    "turbo": "@shop/core:test: {}",
    "compose": "web-1  | {}",
    "pnpm": "packages/core test: {}",
    "concurrently in CI": "test\tRun tests\t2026-01-02T03:04:05.678Z [api] {}",
}


@pytest.mark.parametrize(("runner", "output", "passed", "failed", "skipped"), COUNTED)
def test_a_runners_count_is_read_under_any_wrapper(runner, output, passed, failed, skipped):
    for name, wrapper in WRAPPERS.items():
        summary = read_summary("\n".join(wrapper.format(line) for line in ["error: 3 failed", *output.splitlines()]))
        assert summary, name
        assert (*summary[:4], summary.counted) == (runner, passed, failed, skipped, True), name


@pytest.mark.parametrize(
    ("output", "passed", "failed"),
    [
        ("ok  \tex.test/a\t0.331s\nok  \tex.test/b\t(cached)\n?   \tex.test/c\t[no test files]", 2, 0),
        ("ok  \tex.test/a\t0.331s\nFAIL\tex.test/b [build failed]\nFAIL", 1, 1),
        ("ok  \tex.test/z\t0.331s\nFAIL", 1, 1),
        ("--- PASS: TestA (0.00s)\n--- FAIL: TestB (0.01s)", 1, 1),
        ('{"Time":"2026-01-01T00:00:00Z","Action":"output","Package":"a","Output":"FAIL\\ta\\t0.1s\\n"}', 0, 1),
        ("> Task :compileTestJava\n> Task :test\n\nBUILD SUCCESSFUL in 3s", 1, 0),
        ("> Task :compileTestKotlin FAILED\nBUILD FAILED in 1s", 0, 1),
        ("error: could not compile `shop` (lib test) due to 1 previous error", 0, 1),
        ("ImportError while loading conftest '/app/conftest.py'.", 0, 1),
        ("FAILED tests/test_a.py::test_b - assert 1 == 2", 0, 1),
        ("ok 7 reads\nok 8 writes", 2, 0),
    ],
)
def test_an_outcome_without_a_count_is_marked_so(output, passed, failed):
    summary = read_summary(output)
    assert (summary.passed, summary.failed, summary.counted) == (passed, failed, False)


@pytest.mark.parametrize(
    "output",
    [
        "==== no tests ran in 0.01s ====",
        "4 deselected in 0.01s",
        "3 tests collected in 0.01s",
        "2 skipped in 0.01s",
        "Ran 0 tests in 0.000s\n\nOK",
        "Ran 0 tests in 0.000s\n\nNO TESTS RAN",
        "No tests found, exiting with code 0",
        "No test files found, exiting with code 0",
        "  0 passing (1ms)",
        "1..0\n# tests 0\n# pass 0\n# fail 0",
        "error: No test modules found",
        "Error: No tests found",
        "No specs found",
        "Chrome (Linux): Executed 0 of 0 SUCCESS (0 secs / 0 secs)",
        "?   \tex.test/c\t[no test files]",
        "ok  \tex.test/a\t0.002s [no tests to run]",
        "--- SKIP: TestA (0.00s)\nPASS\nok  \tex.test/a\t0.002s",
        "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.00s",
        "[INFO] No tests to run.\n[INFO] BUILD SUCCESS",
        "[INFO] Tests are skipped.",
        "> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s",
        "> Task :test FAILED\n> No tests found for given includes: [Nope](--tests filter)",
        "No test matches the given testcase filter `Nope` in A.dll",
        "No examples found.\n0 examples, 0 failures",
        "No tests executed!",
        "There are no tests to run",
        "No tests were found!!!",
        "No tests ran.",
        "1..0 # SKIP no database",
    ],
)
def test_a_run_of_no_test_is_told_from_a_pass(output):
    assert read_summary(output).ran_nothing


@pytest.mark.parametrize(
    "output",
    [
        "",
        "All tests passed!\nOK\nPASS",
        "ok\nok ✓ 1 file changed\nok 200",
        "Task 1 failed: retrying\n  3 failed\nFAIL",
        "> Task :compileJava\nBUILD SUCCESSFUL in 1s",
        "error: could not compile `shop` (lib) due to 1 previous error",
        "README.md:12:   3 passing (2ms)\n+3 passed in 0.1s\n    45→3 passed in 0.1s",
        "Ran 78 tests across 14 files. [111.40s]",
        "# fail 0\n# cancelled 0\n# skipped 0\n# todo 0\n# duration_ms 40",
        "Ran 3 tests in 0.001s",
        "✖ 3 problems (3 errors, 0 warnings)\n 3 errors",
    ],
)
def test_text_that_closes_no_run_has_no_summary(output):
    assert read_summary(output) is None


def test_failure_words_in_a_passing_log_decide_nothing():
    summary = read_summary(
        "ERROR root: 2 failed\nFAILED tests/a.py::inner\nFAIL\nerror: boom\n=== 3 passed in 0.1s ==="
    )
    assert summary == ("pytest", 3, 0, 0, "3 passed in 0.1s", True)


def test_runs_that_print_at_once_are_kept_apart():
    summary = read_summary("a | Ran 2 tests in 0.1s\nb | Ran 5 tests in 0.1s\na | OK\nb | FAILED (errors=1)")
    assert summary[1:3] == (6, 1)


def test_different_runners_are_added_up():
    assert read_summary("2 passed in 0.1s\n  3 passing (1ms)\n  1 failing")[:3] == ("pytest, mocha", 5, 1)


def test_no_escape_sequence_survives():
    text = "\x1b]0;title\x07a\x1b[31;1mb\x1b]8;;x\x1b\\c\x1b(B\x08\x9b\td\r\ne\x1b"
    assert strip_escapes(text) == "abc\td\ne"


def test_importing_compiles_nothing_and_loads_nothing_heavy():
    code = (
        "import re, sys, enum, typing; re.purge(); import truepass.testruns.summary;"
        "print(len(re._cache), {'subprocess', 'json', 'dataclasses', 'pathlib'} & (set(sys.modules) - before))"
    )
    done = subprocess.run([sys.executable, "-c", f"import sys; before = set(sys.modules); {code}"], capture_output=True)
    assert done.stdout == b"0 set()\n", done.stderr
