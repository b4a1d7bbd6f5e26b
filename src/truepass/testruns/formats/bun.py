"""What `bun test` prints. It completes the JUnit report, and stands in for it where the wrapper did not reach."""

import os
import re
from pathlib import Path

from truepass.testruns.formats.reported import Ending, ReportedTest, in_file

_FILE = re.compile(r"(?m)^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$")
_TEST = re.compile(
    r"(?m)^\((?P<word>pass|fail|skip|todo)\) (?P<name>.+?)(?P<retried> \(attempt \d+\))?(?: \[[\d.]+m?s\])?$"
    r"(?P<note>\n  \^ this test .*)?"
)
_ERROR = re.compile(r"(?ms)^(?:error: |(?=\w*Error: ))(.*)")
_UNHANDLED = re.compile(r"(?ms)^# Unhandled error between tests\n-+\n(.*?)^-{20,}$")
# After the last file, Bun lists the skipped and the failed tests of a long run again.
_CLOSING = re.compile(r"(?ms)^(?:\d+ tests? (?:skipped|todo|failed):| *\d+ pass)$.*?^Ran \d+ tests? across ")
_ENDINGS: dict[str, Ending] = {"pass": "passed", "fail": "failed"}


def read_bun(text: str, root: Path, cwd: Path) -> list[ReportedTest]:
    parts = _FILE.split(_CLOSING.sub("", text))
    return [
        test for file, body in zip(parts[1::2], parts[2::2], strict=True) for test in _tests(body, root, cwd / file)
    ]


def hides_passes(text: str, printed: list[ReportedTest]) -> bool:
    """Whether passes were counted and not named, as Bun does for an agent. They would seem to be gone."""
    return all(test.ending != "passed" for test in printed) and bool(re.search(r"(?m)(?:^|: ) *[1-9]\d* pass$", text))


def completed(reported: list[ReportedTest], printed: list[ReportedTest]) -> list[ReportedTest]:
    """Return a report's tests with what only the output tells. Older versions report no message and no load failure."""
    said = {test.id: test for test in printed if test.ending in ("failed", "unloaded") or test.was_retried}
    tests = []
    for test in reported:
        told = said.pop(test.id, test)
        tests.append(told if told.ending == test.ending and not test.message and not test.was_retried else test)
    # Any other failure that is only printed belongs to a Bun that a test started.
    files = (test for test in said.values() if " > " not in test.id and os.path.isfile(test.file or ""))
    return [*tests, *files]


def _tests(body: str, root: Path, file: Path) -> list[ReportedTest]:
    """A failure's error is printed before its name."""
    tests, start = [], 0
    for line in _TEST.finditer(body):
        test = in_file(root, file, [line["name"]])._replace(ending=_ENDINGS.get(line["word"], "skipped"))
        if test.ending == "failed":
            note = (line["note"] or "").strip("\n ^")
            message = _error_in(body[start : line.start()]) or note
            test = test._replace(message=message, is_unexpected_pass="marked as failing" in note)
        tests.append(test._replace(was_retried=bool(line["retried"]) and test.ending == "passed"))
        start = line.end()
    if unhandled := _UNHANDLED.search(body):
        whole = in_file(root, file, [])
        tests.append(whole._replace(ending="failed" if tests else "unloaded", message=_error_in(unhandled[1])))
    return tests


def _error_in(text: str) -> str:
    found = _ERROR.search(text)
    return found[1] if found else ""
