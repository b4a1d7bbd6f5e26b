"""The `spec` report of node:test, its default since Node 23."""

import re
from itertools import pairwise
from textwrap import dedent

from truepass.testruns.formats import Ending, ReportedTest, with_children

# A name may hold ` # ` too, so a line with a time is split there.
_TIMED_LINE = re.compile(r"( *)([▶✔✖﹣⚠]) (.+?)( \([\d.]+ms\))( # .*)?")
_LINE = re.compile(r"( *)([▶✔✖﹣⚠]) (.+?)()( # .*)?")
_FAILURE = re.compile(r"(?m)^(?:test at (.+?):\d+:\d+\n)?✖ (.+?)(?: \([\d.]+ms\))?\n((?:(?:  .*)?\n)*)")


def read_node_report(text: str) -> list[ReportedTest]:
    tests: list[ReportedTest] = []
    parts = re.split(r"(?m)^ℹ tests \d+$", text)
    for listing, closing in pairwise(parts):
        failures = {name: (file, dedent(body).strip()) for file, name, body in _FAILURE.findall(closing + "\n")[::-1]}
        tests += _listed(listing, failures)
    return tests


def _listed(listing: str, failures: dict[str, tuple[str, str]]) -> list[ReportedTest]:
    # The report of an earlier run ends with its failures, which are not this run's.
    listing = re.sub(rf"(?s)\A.*\n✖ failing tests:\n\n(?-s:{_FAILURE.pattern[4:]})*", "", listing, flags=re.MULTILINE)
    groups: list[tuple[str, list[ReportedTest]]] = [("", [])]
    error = ""
    for line in listing.split("\n"):
        if not (found := _TIMED_LINE.fullmatch(line) or _LINE.fullmatch(line)):
            error = error or (line if re.match(r"\w*Error\b", line) else "")
            continue
        indent, mark, name, timed, note = found.groups()
        if mark == "▶" and not timed:
            groups.append((name, []))
            continue
        closes = len(groups) > 1 and groups[-1][0] == name and len(indent) // 2 == len(groups) - 2
        children = groups.pop()[1] if closes else []
        file, message = failures.get(name, ("", ""))
        ending: Ending = "skipped" if note or mark in "﹣⚠" else "failed" if mark == "✖" else "passed"
        if mark == "▶" and (message or any(child.ending == "failed" for child in children)):
            ending = "failed"
        path = " > ".join([*(group for group, _tests in groups[1:]), name])
        test = ReportedTest(
            path, ending, *((file.removeprefix("file://") or None, message) if ending == "failed" else ())
        )
        if ending == "failed" and not children and re.fullmatch(r".*\.(?:[cm]?[jt]s|tsx)", path):
            test = ReportedTest(path, "unloaded", path, error or message)
        groups[-1][1].extend(with_children(test, children))
        error = ""
    return [test for _name, tests in groups for test in tests]
