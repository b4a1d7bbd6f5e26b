"""The test runners that truepass knows, each with the lines that close its run and the way to count them.

A runner that closes with a line such as `3 passed, 1 failed` needs only an entry in `RUNNERS`. One whose lines cannot
simply be added up also names a function of its own in `counters`.
"""

from collections.abc import Callable
from typing import NamedTuple

from truepass.testruns import counters
from truepass.testruns.closing_lines import (
    ClosingLine,
    Rule,
    RunnerCount,
    add_up_lines,
)


class KnownRunner(NamedTuple):
    name: str
    rules: list[Rule]
    counter: Callable[[list[ClosingLine]], RunnerCount | None] = add_up_lines
    """Counts the lines that the rules found, given in their printed order. None if they do not tell."""
    retold_by: tuple[str, ...] = ()
    """Runners that close the same tests with a count of their own. Where one does, this runner's count is dropped."""


def name_of(runner: KnownRunner, lines: list[ClosingLine], output: str) -> str:
    """Return the name of the runner that printed these lines. Two runners close in the words of another."""
    if runner.name == "node:test" and "# pass  " in output:
        return "tape"
    # Bats prints ExUnit's count, but neither its time nor its seed.
    if runner.name == "exunit" and all(line.kind == "count" for line in lines) and " seed" not in output:
        return "bats"
    return runner.name


_SECONDS = r"\d+(?:\.\d+)? ?(?:s|seconds)(?: \([^()]*\))?"
_PYTEST = r"\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|subtests? \w+)"
_MORE = r"(?:, \d+ [a-z -]+?)*"
_BRACKETED = r" \(\d[\d.]* ?(?:ms|s|m|h)\)"
_GO_TIME = r"(?:\d+\.\d+s|\(cached\))"
_MAVEN = r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?"
_GRADLE_TASK = r"(?:> Task )?(?::[\w.-]+)*:"
_GRADLE_TEST = _GRADLE_TASK + r"(?:test|(?!compile|process|generate|assemble|package|lint|kapt|ksp)\w+Test)"

RUNNERS = (
    KnownRunner(
        "pytest",
        [
            Rule("count", " in ", rf"\s*(?:=+ )?{_PYTEST}{_MORE} in {_SECONDS}(?: =*)?"),
            Rule("empty", "no tests ran", rf"\s*(?:=+ )?no tests ran in {_SECONDS}(?: =*)?"),
            Rule("empty", " collected", rf"(?:=+ )?(?:no|[\d/]+) tests? collected(?: \(.*\))? in {_SECONDS}(?: =*)?"),
            Rule("alarm", "loading conftest", r"ImportError while loading conftest .*"),
            Rule("alarm", " during collection", r"!+ Interrupted: \d+ errors? during collection !+"),
            Rule("early", ".py::", r"(?:FAILED|ERROR) \S+\.py::\S.*"),
        ],
    ),
    KnownRunner(
        "unittest",
        [
            Rule("ran", "Ran ", r"Ran \d+ tests? in \d+\.\d+s"),
            Rule("verdict", "OK", r"OK(?: \([a-zA-Z ]+=\d+(?:, [a-z ]+=\d+)*\))?"),
            Rule("verdict", "FAILED (", r"FAILED \([a-zA-Z ]+=\d+(?:, [a-z ]+=\d+)*\)"),
            Rule("verdict", "NO TESTS RAN", r"NO TESTS RAN(?: \(skipped=\d+\))?"),
        ],
        counter=counters.count_unittest,
    ),
    KnownRunner(
        "jest",
        [
            Rule("count", "Tests: ", r"\s*Tests: +(?:\d+ [a-z]+, )*\d+ total"),
            Rule("floor", "Test Suites: ", r"\s*Test Suites: +\d+ failed, .*total"),
            Rule("empty", "No tests found", r"No tests found(?:, exiting with code \d| related to .*)"),
            Rule("early", "● Test suite", r"\s*● Test suite failed to run"),
            Rule("early", "FAIL ", r" ?FAIL +(?:\S+ )?\S+\.[cm]?[jt]sx?(?: \(.*\))?"),
        ],
    ),
    KnownRunner(
        "vitest",
        [
            Rule("count", "Tests  ", r"\s*Tests  +\d+ [a-z ]+(?:\| \d+ [a-z ]+)*\(\d+\)"),
            Rule("empty", "Tests  ", r"\s*Tests  +no tests"),
            Rule("floor", "Test Files ", r"\s*Test Files +\d+ failed.*\(\d+\)"),
            Rule("part", "Errors  ", r"\s*Errors  +\d+ errors?"),
            Rule("empty", "No test files found", r"\s*No test files found, exiting with code \d"),
            Rule("early", " FAIL ", r" FAIL  \S.* (?:>|\[) .*"),
        ],
    ),
    KnownRunner(
        "mocha",
        [
            Rule("count", " passing", rf"\s*\d+ passing{_BRACKETED}"),
            Rule("rest", " failing", r"  \d+ failing"),
            Rule("part", " pending", r"\s*\d+ pending"),
            Rule("alarm", "Exception during run", r"\s*Exception during run: .*"),
            Rule("empty", "No test files found", r"Error: No test files found(?:: .*)?"),
        ],
    ),
    KnownRunner(
        "node:test",
        [
            Rule("count", " pass ", r"[#ℹ] pass +\d+"),
            Rule("rest", " fail ", r"[#ℹ] fail +\d+"),
            Rule("rest", " cancelled ", r"[#ℹ] cancelled \d+"),
            Rule("rest", " skip", r"[#ℹ] skip(?:ped)? +\d+"),
            Rule("rest", " todo ", r"[#ℹ] todo +\d+"),
            Rule("early", "✖ failing tests:", r"✖ failing tests:"),
        ],
    ),
    KnownRunner(
        "bun",
        [
            Rule("line", " pass", r"\s*\d+ pass", cue_is_last=True),
            Rule("line", " fail", r"\s*\d+ fail", cue_is_last=True),
            Rule("line", " skip", r"\s*\d+ skip", cue_is_last=True),
            Rule("line", " todo", r"\s*\d+ todo"),
            Rule("errors", " error", r" \d+ errors?"),
            Rule("ran", " across ", r"Ran \d+ tests? across \d+ files?\..*"),
            Rule("empty", "did not match any test", r"The following filters did not match any test files.*"),
            Rule("empty", "matched 0 tests", r"error: regex .* matched 0 tests.*"),
            Rule("early", "(fail) ", r"\(fail\) \S.*"),
        ],
        counter=counters.count_bun,
    ),
    KnownRunner(
        "deno",
        [
            Rule("count", " failed", r"(?:ok|FAILED) \| \d+ passed.* \| \d+ failed.*"),
            Rule("empty", "No test modules", r"error: No test modules found"),
        ],
    ),
    KnownRunner(
        "ava",
        [
            Rule("count", " passed", r"  \d+ tests? passed", cue_is_last=True),
            Rule("count", " failed", r"  \d+ (?:tests?|hooks?) failed", cue_is_last=True),
            Rule("rest", " skipped", r"  \d+ tests? skipped", cue_is_last=True),
            Rule("rest", " todo", r"  \d+ tests? todo", cue_is_last=True),
            Rule("part", " known failure", r"  \d+ known failures?"),
            Rule("rest", " uncaught exception", r"  \d+ uncaught exceptions?"),
            Rule("rest", " unhandled rejection", r"  \d+ unhandled rejections?"),
            Rule("empty", "find any ", r"\s*[✘✖] Couldn.t find any (?:files to test|matching tests).*"),
        ],
    ),
    KnownRunner(
        "tap",
        [
            Rule("count", "{ total: ", r"# \{ total: \d+(?:, \w+: \d+)* \}"),
            Rule("count", "Asserts: ", r"\s*Asserts: +\d+ (?:pass|fail).*"),
        ],
    ),
    KnownRunner(
        "playwright",
        [
            Rule("count", " passed (", rf"\s*\d+ passed{_BRACKETED}"),
            Rule("part", " passed", r"\s+\d+ passed", cue_is_last=True),
            Rule("part", " failed", r"\s*\d+ failed", cue_is_last=True),
            Rule("part", " flaky", r"\s+\d+ flaky"),
            Rule("part", " skipped", r"\s+\d+ skipped", cue_is_last=True),
            Rule("part", " interrupted", r"\s+\d+ interrupted"),
            Rule("part", " did not run", r"\s+\d+ did not run"),
            Rule("part", " not a part of any", r"\s+\d+ errors? (?:was|were) not a part of any test.*"),
            Rule("sign", " using ", r"Running \d+ tests? using \d+ workers?.*"),
            Rule("sign", " › ", r"\s+(?:\[.*\] › )?\S+:\d+:\d+ › .*"),
            Rule("empty", "No tests found", r"Error: No tests found\.?"),
        ],
    ),
    KnownRunner(
        "jasmine",
        [
            Rule("count", " spec", rf"\d+ specs?, \d+ failures?{_MORE}"),
            Rule("empty", "No specs found", r"(?:Incomplete: )?No specs found"),
        ],
    ),
    KnownRunner(
        "karma",
        [
            Rule("progress", "Executed ", r"(?:.*\): )?Executed \d+ of \d+ (?:\(|SUCCESS|ERROR).*"),
            Rule("total", "TOTAL: ", r"TOTAL: (?:\d+ FAILED, )?\d+ SUCCESS"),
        ],
        counter=counters.count_karma,
    ),
    KnownRunner(
        "go",
        [
            Rule("package", "ok ", rf"ok\s+\S+\s+{_GO_TIME}(?:\s+(?:coverage: |\[no tests to run).*)?"),
            Rule("package", "FAIL", r"FAIL\s+\S+\s+(?:\d+\.\d+s|\[(?:build|setup) failed\])"),
            Rule("empty", "[no test files]", r"\?\s+\S+\s+\[no test files\]"),
            Rule("empty", "no packages to test", r"(?:go: )?no packages to test"),
            Rule("empty", "no tests to run", r"testing: warning: no tests to run"),
            Rule("test", "--- ", r"\s*--- (?:PASS|FAIL|SKIP): \S+ \(\d+\.\d+s\)"),
            Rule("end", "FAIL", r"FAIL"),
        ],
        counter=counters.count_go,
        retold_by=("gotestsum",),
    ),
    KnownRunner("pester", [Rule("count", "Tests Passed: ", r"Tests Passed: \d+, Failed: \d+, Skipped: \d+.*")]),
    KnownRunner("gotestsum", [Rule("count", "DONE ", rf"DONE (?:\d+ runs, )?\d+ tests?{_MORE} in \d\S*s")]),
    KnownRunner(
        "cargo",
        [
            Rule("count", "test result: ", r"test result: (?:ok|FAILED)\. \d+ passed; \d+ failed.*"),
            Rule("alarm", "could not compile", r"error: could not compile `[^`]+` \((?:.* )?test\b.*"),
            Rule("alarm", ", to rerun pass", r"error: (?:doc)?test failed, to rerun pass .*"),
            Rule("alarm", " failed:", r"error: \d+ targets? failed:"),
            Rule("early", " ... FAILED", r"test \S.* \.\.\. FAILED"),
        ],
    ),
    KnownRunner("nextest", [Rule("count", " run: ", r"\s*Summary \[ *[\d.]+s\] +[\d/]+ tests? run: \d+ passed.*")]),
    KnownRunner(
        "maven",
        [
            Rule("count", "Tests run: ", _MAVEN),
            Rule("early", "<<< ", _MAVEN + r", Time elapsed.*<<< (?:FAILURE|ERROR)!.*"),
            Rule(
                "empty", "No tests ", r"No tests to run\.|Failed to execute goal .*No tests (?:were|matching|to run).*"
            ),
            Rule("empty", "Tests are skipped", r"Tests are skipped\."),
            Rule("alarm", ":testCompile", r"Failed to execute goal \S+:testCompile .*"),
            Rule("alarm", "Failed to execute", r"Failed to execute goal \S+(?:surefire|failsafe)(?!.*No tests ).*"),
        ],
    ),
    KnownRunner(
        "gradle",
        [
            Rule("count", " completed, ", rf"\d+ tests? completed, \d+ failed{_MORE}"),
            Rule("task", "est", _GRADLE_TEST, cue_is_last=True),
            Rule("task", "est UP-TO-DATE", _GRADLE_TEST + " UP-TO-DATE"),
            Rule("task", "est FROM-CACHE", _GRADLE_TEST + " FROM-CACHE"),
            Rule("empty", "est NO-SOURCE", _GRADLE_TEST + " NO-SOURCE"),
            Rule("empty", "est SKIPPED", _GRADLE_TEST + " SKIPPED"),
            Rule("unmatched", "No tests found for", r"\s*> No tests found for given includes.*"),
            Rule("failed", " FAILED", rf"(?:{_GRADLE_TEST}|{_GRADLE_TASK}compile\w*Test\w*) FAILED"),
            Rule("failed", "There were failing", r"\s*> There were failing tests\..*"),
            Rule("built", "BUILD SUCCESSFUL", r"BUILD SUCCESSFUL(?: in .*)?"),
        ],
        counter=counters.count_gradle,
    ),
    KnownRunner(
        "dotnet",
        [
            Rule("count", "Failed: ", r"\s*(?:Passed|Failed|Skipped)! +- Failed: +\d+, Passed: +\d+.*"),
            Rule("count", "Test summary: ", r"Test summary: total: \d+[,;] failed: \d+.*"),
            Rule("count", "Total tests: ", r"Total tests: \d+\. Passed: \d+.*"),
            Rule("sign", "Total tests: ", r"Total tests: \d+"),
            Rule("sign", "Test run summary: ", r"Test run summary: .*"),
            Rule("part", "ed: ", r"\s+(?:Passed|[Ff]ailed|[Ss]kipped|succeeded): \d+"),
            Rule("alarm", "Test Run ", r"Test Run (?:Failed|Aborted)\."),
            Rule("empty", "No test ", r"No test (?:is available in|matches the given testcase filter) .*"),
            Rule("empty", "Zero tests ran", r"Test run summary: Zero tests ran.*"),
        ],
    ),
    KnownRunner("rspec", [Rule("count", " example", rf"\d+ examples?, \d+ failures?{_MORE}")]),
    KnownRunner(
        "minitest", [Rule("count", " assertions, ", rf"\d+ (?:runs|tests), \d+ assertions, \d+ failures{_MORE}")]
    ),
    KnownRunner(
        "phpunit",
        [
            Rule("count", "OK (", r"OK \(\d+ tests?, \d+ assertions?\)"),
            Rule("count", "Assertions: ", r"Tests: \d+, Assertions: \d+(?:, [A-Za-z ]+: \d+)*\."),
            Rule("count", " assertion", rf"\s*Tests: +\d+ [a-z]+{_MORE} \(\d+ assertions?\)"),
            Rule("empty", "No tests executed", r"No tests executed!"),
        ],
    ),
    KnownRunner(
        "exunit",
        [
            Rule(
                "count",
                " failure",
                rf"(?:\d+ (?:doctests?|propert\w+|features?|tests?), )+\d+ failures?{_MORE}(?: \(.*\))?",
            ),
            Rule("sign", "Finished in ", r"Finished in [\d.]+ seconds.*"),
            Rule("empty", "no tests to run", r"There are no tests to run"),
            Rule("alarm", "Compilation error in", r"== Compilation error in file \S+_test\.exs =="),
        ],
    ),
    KnownRunner(
        "ctest",
        [
            Rule("count", "% tests passed", r"\d+% tests passed(?:, \d+ tests? failed)? out of \d+"),
            Rule("skip", " (Skipped)", r"\s*\d+ - .* \(Skipped\)"),
            Rule("empty", "No tests were found", r"No tests were found!!!"),
        ],
        counter=counters.count_ctest,
    ),
    KnownRunner(
        "googletest",
        [
            Rule("count", "[  PASSED  ]", r"\[  PASSED  \] \d+ tests?\."),
            Rule("rest", ", listed below", r"\[  (?:FAILED |SKIPPED) \] \d+ tests?, listed below:"),
            Rule("alarm", " FAILED TEST", r"\s*\d+ FAILED TESTS?"),
        ],
        retold_by=("ctest",),
    ),
    KnownRunner(
        "xctest",
        [
            Rule("whole", "Test Suite '", r"Test Suite '(?:All|Selected) tests' (?:passed|failed) at .*"),
            Rule("suite", "Executed ", r"\s*Executed \d+ tests?, with .*\d+ failures? \(\d+ unexpected\).*"),
            Rule("alarm", "** TEST ", r"\*\* TEST (?:EXECUTE |BUILD )?FAILED \*\*"),
        ],
        counter=counters.count_xctest,
    ),
    KnownRunner(
        "swift",
        [Rule("run", "Test run with ", r"(?:\S +)?Test run with \d+ tests? .*(?:passed|failed) after .*")],
        counter=counters.count_swift,
    ),
    KnownRunner(
        "dart",
        [
            Rule("end", " +", r"[\d:]+ \+\d+(?: [~-]\d+)*: (?:All (?:other )?tests \w+|Some tests failed)[.!]"),
            Rule("empty", "No tests ", r"No tests (?:ran\.|were found\.|match .*)"),
        ],
        counter=counters.count_dart,
    ),
    KnownRunner(
        "prove",
        [
            Rule("files", "Files=", r"Files=\d+, Tests=\d+, .*"),
            Rule("result", "Result: ", r"Result: (?:PASS|FAIL|NOTESTS)"),
        ],
        counter=counters.count_prove,
    ),
    KnownRunner(
        "TAP",
        [
            Rule("plan", "1..", r"1\.\.\d+(?: +#.*)?"),
            Rule("point", "ok", r"(?:not )?ok(?: \d+(?: .*)?| - .*)?"),
            Rule("alarm", "Bail out!", r"Bail out!.*"),
        ],
        counter=counters.count_tap,
        retold_by=("node:test", "tape", "tap", "prove"),
    ),
)
