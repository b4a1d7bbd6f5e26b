"""Counting the closing lines of the runners whose lines cannot simply be added up. `runners` names each function."""

import re
from itertools import pairwise

from truepass.testruns.closing_lines import (
    ClosingLine,
    RunnerCount,
    add_counts,
    count_in,
    first_number,
    numbers_in,
    of_kind,
)


def count_unittest(lines: list[ClosingLine]) -> RunnerCount | None:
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


def count_bun(lines: list[ClosingLine]) -> RunnerCount | None:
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


def count_karma(lines: list[ClosingLine]) -> RunnerCount | None:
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


def count_go(lines: list[ClosingLine]) -> RunnerCount | None:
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


def count_gradle(lines: list[ClosingLine]) -> RunnerCount | None:
    """Gradle counts tests only when one fails. Otherwise the test tasks of a successful build are counted."""
    if counted := add_counts(count_in(line.text) for line in of_kind(lines, "count")):
        return counted
    if unmatched := of_kind(lines, "unmatched"):
        return RunnerCount(words=(unmatched[-1].text,))
    if failed := of_kind(lines, "failed"):
        return RunnerCount(failed=1, counted=False, words=(failed[0].text,))
    tasks, built = of_kind(lines, "task"), of_kind(lines, "built")
    return RunnerCount(len(tasks), counted=False, words=(tasks[-1].text, built[-1].text)) if tasks and built else None


def count_ctest(lines: list[ClosingLine]) -> RunnerCount | None:
    """CTest counts a skipped test as passed."""
    found = add_counts(count_in(line.text, int(line.text.split()[-1])) for line in of_kind(lines, "count"))
    skipped = len(of_kind(lines, "skip"))
    return found and found._replace(passed=max(0, found.passed - skipped), skipped=skipped)


def count_xctest(lines: list[ClosingLine]) -> RunnerCount | None:
    """Every suite is counted again by the suites around it, so only the outermost ones count."""
    after_whole = [line for before, line in pairwise(lines) if before.kind == "whole"]
    outermost = _texts(after_whole, "suite") or _texts(lines, "suite")[-1:]
    return add_counts(map(count_in, outermost))


def count_swift(lines: list[ClosingLine]) -> RunnerCount | None:
    """Swift Testing counts the issues of a failed run, not its failed tests."""
    return add_counts(
        RunnerCount(failed=1, counted=False, words=(line.text,))
        if " failed after " in line.text
        else RunnerCount(first_number(line.text), words=(line.text,))
        for line in lines
    )


def count_dart(lines: list[ClosingLine]) -> RunnerCount | None:
    """Dart counts passed, skipped and failed tests as `+3 ~1 -2`."""
    runs = []
    for line in of_kind(lines, "end"):
        numbers = {sign: int(number) for sign, number in re.findall(r" ([-+~])(\d+)", line.text)}
        failed = numbers.get("-", 1 if "failed" in line.text else 0)
        runs.append(RunnerCount(numbers["+"], failed, numbers.get("~", 0), words=(line.text,)))
    return add_counts(runs)


def count_prove(lines: list[ClosingLine]) -> RunnerCount | None:
    """Prove gives a total and a verdict, but no number of failures."""
    runs = []
    for files, result in pairwise(lines):
        if (files.kind, result.kind) == ("files", "result"):
            words = (",".join(files.text.split(",")[:2]), result.text)
            passed = RunnerCount(numbers_in(words[0]).get("total", 0), words=words)
            runs.append(RunnerCount(failed=1, counted=False, words=words) if result.text.endswith("FAIL") else passed)
    return add_counts(runs)


def count_tap(lines: list[ClosingLine]) -> RunnerCount | None:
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
