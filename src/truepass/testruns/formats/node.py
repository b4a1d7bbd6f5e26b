"""The `spec` report of node:test, its default since Node 23, and the files of its tests."""

import json
import re
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from truepass.repo.reading import text_in
from truepass.testruns.formats.reported import Ending, ReportedTest, with_children

# A name may hold ` # ` too, so a line with a time is split there.
_TIMED_LINE = re.compile(r"(?P<indent> *)(?P<mark>[▶✔✖﹣⚠]) (?P<name>.+?)(?P<time> \([\d.]+ms\))(?P<note> # .*)?")
_LINE = re.compile(r"(?P<indent> *)(?P<mark>[▶✔✖﹣⚠]) (?P<name>.+?)(?P<time>)(?P<note> # .*)?")
# One entry of the list of failures after the counts: the test's file, its name and the indented error.
_FAILURE = r"^(?:test at (.+?):\d+:\d+\n)?✖ (.+?)(?: \([\d.]+ms\))?\n((?:(?:  .*)?\n)*)"
_EARLIER_RUN = rf"(?ms)\A.*\n✖ failing tests:\n\n(?-s:{_FAILURE})*"


class _NodeFailure(NamedTuple):
    file: str | None = None
    message: str = ""


class _Suite(NamedTuple):
    name: str
    tests: list[ReportedTest]


def read_node_report(text: str) -> list[ReportedTest]:
    """Return the tests of each run. A run lists its tests, then its counts, then the details of its failures."""
    tests: list[ReportedTest] = []
    for listing, closing in pairwise(re.split(r"(?m)^ℹ tests \d+$", text)):
        # The report of an earlier run ends with its failures, which are not this run's.
        tests += _listed(re.sub(_EARLIER_RUN, "", listing), _failures(closing))
    return tests


def with_files(tests: list[ReportedTest], scratch: Path) -> list[ReportedTest]:
    """Give each test its file and time, from the probe's notes in `scratch`. A title in two files tells no file."""
    homes: dict[str, set[str]] = {}
    seconds: dict[str, float | None] = {}
    for line in text_in(scratch / "node_test.files").splitlines():
        note = json.loads(line)
        seconds |= note["seconds"]
        for title in note["titles"]:
            homes.setdefault(title.partition(" > ")[0], set()).add(note["file"])
    only_home = {title: files.pop() for title, files in homes.items() if len(files) == 1}
    titled = ((test, test.id.split(" > ")) for test in tests)
    return [
        test._replace(file=only_home.get(titles[0], test.file), seconds=seconds.get(titles[-1]))
        for test, titles in titled
    ]


def _failures(closing: str) -> dict[str, _NodeFailure]:
    failures: dict[str, _NodeFailure] = {}
    for file, name, body in re.findall(_FAILURE, closing + "\n", re.MULTILINE):
        failures.setdefault(name, _NodeFailure(file.removeprefix("file://") or None, dedent(body).strip()))
    return failures


def _listed(listing: str, failures: dict[str, _NodeFailure]) -> list[ReportedTest]:
    """A suite opens with `▶ NAME`, and closes with its name and its time at the same indentation."""
    top_level = _Suite("", [])
    open_suites: list[_Suite] = []
    printed_error = ""
    for text in listing.split("\n"):
        line = _TIMED_LINE.fullmatch(text) or _LINE.fullmatch(text)
        if not line:
            if not printed_error and re.match(r"\w*Error\b", text):
                printed_error = text
        elif line["mark"] == "▶" and not line["time"]:
            open_suites.append(_Suite(line["name"], []))
        else:
            children = open_suites.pop().tests if _closes_innermost(line, open_suites) else []
            path = " > ".join([*(suite.name for suite in open_suites), line["name"]])
            failure = failures.get(line["name"], _NodeFailure())
            test = _test(path, _ending(line, failure, children), failure)
            if _is_unloaded_file(test, children):
                test = ReportedTest(path, "unloaded", path, printed_error or failure.message)
            parent = open_suites[-1] if open_suites else top_level
            parent.tests.extend(with_children(test, children))
            printed_error = ""
    return [test for suite in (top_level, *open_suites) for test in suite.tests]


def _closes_innermost(line: re.Match[str], open_suites: list[_Suite]) -> bool:
    depth = len(line["indent"]) // 2
    return depth == len(open_suites) - 1 and open_suites[-1].name == line["name"]


def _ending(line: re.Match[str], failure: _NodeFailure, children: list[ReportedTest]) -> Ending:
    # A suite that closes with `▶` does not show whether it failed.
    if line["mark"] == "▶" and (failure.message or any(child.ending == "failed" for child in children)):
        return "failed"
    if line["note"] or line["mark"] in "﹣⚠":
        return "skipped"
    return "failed" if line["mark"] == "✖" else "passed"


def _test(path: str, ending: Ending, failure: _NodeFailure) -> ReportedTest:
    if ending == "failed":
        return ReportedTest(path, ending, failure.file, failure.message)
    return ReportedTest(path, ending)


def _is_unloaded_file(test: ReportedTest, children: list[ReportedTest]) -> bool:
    """A file that did not load is reported as one failed test with the file's name."""
    return test.ending == "failed" and not children and bool(re.fullmatch(r".*\.(?:[cm]?[jt]s|tsx)", test.id))
