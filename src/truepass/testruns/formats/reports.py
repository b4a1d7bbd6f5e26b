"""The JUnit reports that Bun, Deno and PHPUnit were asked for.

Before each starts, a `.run` file in the probe's folder notes the runner, its folder and its report, a line each.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from truepass.testruns.formats import junit
from truepass.testruns.formats.reported import ReportedTest, in_file

_PHP_FRAME = re.compile(r"(?m)^(/.+):\d+$")


def read_reports(folder: Path, root: Path) -> dict[str, list[ReportedTest]]:
    """Return the tests of each runner that left a report."""
    runners: dict[str, list[ReportedTest]] = {}
    for note in sorted(folder.glob("*.run")):
        # A runner that died left no report, or the user's from an earlier run.
        with suppress(OSError, ValueError):
            runner, cwd, report = os.fsdecode(note.read_bytes()).splitlines()
            path = Path(cwd, report)
            if runner in _READERS and path.stat().st_ctime_ns >= note.stat().st_ctime_ns:
                tests = [_READERS[runner](case, suites, Path(cwd), root) for case, suites in junit.cases_in(path)]
                runners.setdefault(runner, []).extend(_without_failed_groups(tests))
    return runners


def _without_failed_groups(tests: list[ReportedTest]) -> Iterator[ReportedTest]:
    """Deno lists a test beside its steps, and it does not fail again for them."""
    return (test for test in tests if not re.fullmatch(r"\d+ test steps? failed\.?", test.message))


def _bun_test(case: Element, suites: tuple[str, ...], cwd: Path, root: Path) -> ReportedTest:
    """The outermost suite is the file. Frames are relative to where Bun ran, and the test's own has no brackets."""
    file, name = cwd / case.get("file", suites[0] if suites else ""), case.get("name", "")
    if name == "(unhandled error)":
        return _ended(in_file(root, file, []), case)._replace(ending="unloaded")
    test = _ended(in_file(root, file, [*suites[1:], name]), case)
    frame = re.search(r"(?m)^ +at (?:.*\()?(.+?):\d+:\d+\)?$", test.message)
    return test._replace(
        origin=str(cwd / frame[1]) if frame else None,
        was_retried=test.ending == "passed" and case.find("flakyFailure") is not None,
        is_unexpected_pass=".failing() did not throw" in test.message,
    )


def _deno_test(case: Element, _suites: tuple[str, ...], cwd: Path, root: Path) -> ReportedTest:
    """A test that a library such as `@std/testing/bdd` declared has that library's address for its class."""
    place, name = case.get("classname", ""), case.get("name", "")
    return _ended(in_file(root, cwd / place, [name]) if place.startswith(".") else ReportedTest(name, "passed"), case)


def _phpunit_test(case: Element, suites: tuple[str, ...], _cwd: Path, _root: Path) -> ReportedTest:
    name = case.get("name", "")
    # Where a data provider fails, PHPUnit 9 puts a test of its own into the method's suite.
    is_stand_in = case.get("class", "PHPUnit\\").startswith("PHPUnit\\") and bool(suites)
    test_id = suites[-1] if is_stand_in and "::" in suites[-1] else f"{case.get('class', '')}::{name}"
    test = _ended(ReportedTest(test_id.removeprefix("::"), "passed", case.get("file")), case)
    if any("Risky" in error.get("type", "") for error in case.findall("error")):
        return test._replace(ending="passed", message="")
    # The first lines repeat the test's name, and the last ones are the stack.
    said = re.sub(r"\A.*\n?(?:The data provider .* is invalid\.?\n)?", "", test.message)
    frame = _PHP_FRAME.search(test.message)
    return test._replace(message=_PHP_FRAME.sub("", said), origin=frame[1] if frame else None)


def _ended(test: ReportedTest, case: Element) -> ReportedTest:
    if problems := [*case.findall("failure"), *case.findall("error")]:
        said = (problems[0].text or problems[0].get("message", "")).strip()
        return test._replace(ending="failed", message=said.removeprefix("error: "))
    return test._replace(ending="skipped") if case.find("skipped") is not None else test


_READERS = {"bun": _bun_test, "deno": _deno_test, "phpunit": _phpunit_test}
