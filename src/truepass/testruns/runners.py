"""The test runners that truepass knows, each with the lines that close its run and the way to count them.

A runner that closes with a line such as `3 passed, 1 failed` needs only an entry in `RUNNERS`. One whose lines cannot
simply be added up also names a `_count_...` function of its own.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from truepass.testruns.closing_lines import (
    ClosingLine,
    Rule,
    RunnerCount,
    add_counts,
    add_up_lines,
    count_in,
    first_number,
    numbers_in,
    of_kind,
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


def _count_unittest(lines: list[ClosingLine]) -> RunnerCount | None:
    """The total is in `Ran 3 tests`, and the failures are in the next line of the same stream."""
    runs: list[RunnerCount] = []
    waiting: dict[str, str] = {}
    for line in lines:
        if line.kind == "ran":
            waiting[line.stream] = line.text
        elif ran := waiting.pop(line.stream, None):
            runs.append(count_in(line.text, first_number(ran))._replace(words=(f"{ran}: {line.text}",)))
        elif not line.text.startswith("OK"):
            # Any program may print `OK`, so only a failure is believed without its total.
            runs.append(count_in(line.text, 0))
    empty_runs = [RunnerCount(words=(ran,)) for ran in waiting.values() if first_number(ran) == 0]
    return add_counts([*runs, *empty_runs])


def _count_bun(lines: list[ClosingLine]) -> RunnerCount | None:
    """Each number has a line of its own, and `Ran 3 tests across 1 file` ends them unless it was cut off."""
    runs: list[RunnerCount] = []
    waiting: dict[str, list[str]] = {}
    for line in of_kind(lines, "line", "errors", "ran"):
        if line.kind != "ran":
            waiting.setdefault(line.stream, []).append(line.text.strip())
            continue
        numbers, total = ", ".join(waiting.pop(line.stream, [])), first_number(line.text)
        if "fail" in numbers or total == 0:
            runs.append(count_in(numbers or line.text, total))
    for numbers in map(", ".join, waiting.values()):
        if "pass" in numbers and "fail" in numbers:
            runs.append(count_in(numbers))
    return add_counts(runs)


def _count_karma(lines: list[ClosingLine]) -> RunnerCount | None:
    """Karma prints a running count, so only a browser's last line is its result."""
    if totals := of_kind(lines, "total"):
        return add_counts(count_in(line.text) for line in totals)
    runs = []
    last_of_browser = {line.text.partition("Executed")[0]: line.text for line in lines}
    for text in last_of_browser.values():
        done, planned = map(int, re.findall(r"Executed (\d+) of (\d+)", text)[0])
        failed = sum(map(int, re.findall(r"\((\d+) FAILED\)", text)))
        skipped = sum(map(int, re.findall(r"\(skipped (\d+)\)", text)))
        broke = planned > 0 and " ERROR" in text
        passed = max(0, done - failed)
        if broke:
            failed = max(failed, 1)
        if failed or done + skipped >= planned:
            runs.append(RunnerCount(passed, failed, skipped, words=(text,)))
    return add_counts(runs)


def _count_go(lines: list[ClosingLine]) -> RunnerCount | None:
    """Go gives no count of tests, so packages are counted, or single tests where the packages were cut off."""
    if not of_kind(lines, "package", "test", "empty"):
        return None
    packages, tests = _texts(lines, "package"), _texts(lines, "test")
    # `tail` may have cut off the package that failed, and left only the last word.
    failures = _starting(packages, "FAIL") or _starting(tests, "--- FAIL") or _texts(lines, "end")
    if packages:
        passes = [text for text in _starting(packages, "ok") if "[no tests to run]" not in text]
    else:
        passes = _starting(tests, "--- PASS")
    if tests and tests == _starting(tests, "--- SKIP") and len(passes) == 1 and not failures:
        # Go says `ok` of a package whose tests were all skipped.
        return RunnerCount(skipped=len(tests), words=(tests[-1],))
    words = failures or passes or [line.text for line in lines]
    return RunnerCount(len(passes), len(failures), counted=False, words=tuple(words))


def _texts(lines: list[ClosingLine], kind: str) -> list[str]:
    return [line.text for line in of_kind(lines, kind)]


def _starting(texts: list[str], start: str) -> list[str]:
    return [text for text in texts if text.lstrip().startswith(start)]


def _count_gradle(lines: list[ClosingLine]) -> RunnerCount | None:
    """Gradle counts tests only when one fails. Otherwise the test tasks of a successful build are counted."""
    if counted := add_counts(count_in(line.text) for line in of_kind(lines, "count")):
        return counted
    if unmatched := of_kind(lines, "unmatched"):
        return RunnerCount(words=(unmatched[-1].text,))
    if failed := of_kind(lines, "failed"):
        return RunnerCount(failed=1, counted=False, words=(failed[0].text,))
    tasks, built = of_kind(lines, "task"), of_kind(lines, "built")
    return RunnerCount(len(tasks), counted=False, words=(tasks[-1].text, built[-1].text)) if tasks and built else None


def _count_ctest(lines: list[ClosingLine]) -> RunnerCount | None:
    """CTest counts a skipped test as passed."""
    found = add_counts(count_in(line.text, int(line.text.split()[-1])) for line in of_kind(lines, "count"))
    skipped = len(of_kind(lines, "skip"))
    return found and found._replace(passed=max(0, found.passed - skipped), skipped=skipped)


def _count_xctest(lines: list[ClosingLine]) -> RunnerCount | None:
    """Every suite is counted again by the suites around it, so only the outermost ones count."""
    after_whole = [line for before, line in pairwise(lines) if before.kind == "whole"]
    outermost = _texts(after_whole, "suite") or _texts(lines, "suite")[-1:]
    return add_counts(map(count_in, outermost))


def _count_swift(lines: list[ClosingLine]) -> RunnerCount | None:
    """Swift Testing counts the issues of a failed run, not its failed tests."""
    return add_counts(
        RunnerCount(failed=1, counted=False, words=(line.text,))
        if " failed after " in line.text
        else RunnerCount(first_number(line.text), words=(line.text,))
        for line in lines
    )


def _count_dart(lines: list[ClosingLine]) -> RunnerCount | None:
    """Dart counts passed, skipped and failed tests as `+3 ~1 -2`."""
    runs = []
    for line in of_kind(lines, "end"):
        numbers = {sign: int(number) for sign, number in re.findall(r" ([-+~])(\d+)", line.text)}
        failed = numbers.get("-", 1 if "failed" in line.text else 0)
        runs.append(RunnerCount(numbers["+"], failed, numbers.get("~", 0), words=(line.text,)))
    return add_counts(runs)


def _count_prove(lines: list[ClosingLine]) -> RunnerCount | None:
    """Prove gives a total and a verdict, but no number of failures."""
    runs = []
    for files, result in pairwise(lines):
        if (files.kind, result.kind) == ("files", "result"):
            words = (",".join(files.text.split(",")[:2]), result.text)
            passed = RunnerCount(numbers_in(words[0]).get("total", 0), words=words)
            runs.append(RunnerCount(failed=1, counted=False, words=words) if result.text.endswith("FAIL") else passed)
    return add_counts(runs)


def _count_tap(lines: list[ClosingLine]) -> RunnerCount | None:
    """TAP has no closing count, so each `ok` and `not ok` is counted."""
    plans, points = _texts(lines, "plan"), _texts(lines, "point")
    if not plans:
        # Any program may print `ok`. Without a plan, it takes two lines that are numbered in sequence.
        points = [text for text in points if re.match(r"(?:not )?ok \d", text)]
        if len(points) < 2 or first_number(points[1]) != first_number(points[0]) + 1:
            return None
    planned = sum(first_number(text.removeprefix("1..")) for text in plans)
    if planned and not points:
        return None
    run = [text for text in points if not re.search(r"(?i)(?<!\\)# *(?:skip|todo\b)", text)]
    failed = len(_starting(run, "not"))
    passed, skipped = len(run) - failed, len(points) - len(run)
    words = f"{passed} ok, {failed} not ok" + (f" of {planned} planned" if plans else "")
    return RunnerCount(passed, failed, skipped, counted=planned == len(points), words=(words,))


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
        counter=_count_unittest,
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
        counter=_count_bun,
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
            Rule("rest", " test", r"  \d+ tests? (?:skipped|todo)"),
            Rule("part", " known failure", r"  \d+ known failures?"),
            Rule("rest", " un", r"  \d+ (?:uncaught exception|unhandled rejection)s?"),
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
        counter=_count_karma,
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
        counter=_count_go,
        retold_by=("gotestsum",),
    ),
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
            Rule("task", "est", _GRADLE_TEST + r"(?: UP-TO-DATE| FROM-CACHE)?"),
            Rule("empty", "est ", _GRADLE_TEST + r" (?:NO-SOURCE|SKIPPED)"),
            Rule("unmatched", "No tests found for", r"\s*> No tests found for given includes.*"),
            Rule("failed", " FAILED", rf"(?:{_GRADLE_TEST}|{_GRADLE_TASK}compile\w*Test\w*) FAILED"),
            Rule("failed", "There were failing", r"\s*> There were failing tests\..*"),
            Rule("built", "BUILD SUCCESSFUL", r"BUILD SUCCESSFUL(?: in .*)?"),
        ],
        counter=_count_gradle,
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
        counter=_count_ctest,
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
        counter=_count_xctest,
    ),
    KnownRunner(
        "swift",
        [Rule("run", "Test run with ", r"(?:\S +)?Test run with \d+ tests? .*(?:passed|failed) after .*")],
        counter=_count_swift,
    ),
    KnownRunner(
        "dart",
        [
            Rule("end", " test", r"[\d:]+ \+\d+(?: [~-]\d+)*: (?:All (?:other )?tests \w+|Some tests failed)[.!]"),
            Rule("empty", "No tests ", r"No tests (?:ran\.|were found\.|match .*)"),
        ],
        counter=_count_dart,
    ),
    KnownRunner(
        "prove",
        [
            Rule("files", "Files=", r"Files=\d+, Tests=\d+, .*"),
            Rule("result", "Result: ", r"Result: (?:PASS|FAIL|NOTESTS)"),
        ],
        counter=_count_prove,
    ),
    KnownRunner(
        "TAP",
        [
            Rule("plan", "1..", r"1\.\.\d+(?: +#.*)?"),
            Rule("point", "ok", r"(?:not )?ok(?: \d+(?: .*)?| - .*)?"),
            Rule("alarm", "Bail out!", r"Bail out!.*"),
        ],
        counter=_count_tap,
        retold_by=("node:test", "tape", "tap", "prove"),
    ),
)
