"""The Test Anything Protocol, with the subtests of node:test and node-tap and the headings of tape."""

import re
from dataclasses import dataclass, field
from textwrap import dedent

from truepass.testruns.formats import Ending, ReportedTest, with_children

_POINT = re.compile(r"( *)(not )?ok\b(?: +(\d+))?( +- *| +|$)(.*)")
_DIRECTIVE = re.compile(r"(?i)(?<!\\)# *(skip|todo\b|time=).*")
_SCRIPT = re.compile(r".*\.(?:[cm]?[jt]s|tsx)")
_MOST_LINES = 200
_DEEPEST = 200
"""Columns. What is indented further counts as this deep."""


@dataclass
class _Point:
    name: str
    ending: Ending
    depth: int
    children: list["_Point"]
    printed: list[str]
    """The comments before it."""
    details: list[str] = field(default_factory=list)
    """The YAML block or the comments after it."""


def read_tap(text: str) -> list[ReportedTest]:
    has_cue = "TAP version" in text or "1.." in text
    if not has_cue or not re.search(r"(?m)^(?:TAP version 1[34]|1\.\.\d+(?: +#.*)?)$", text):
        return []
    return [test for point in _points(text) for test in _tests(point, ())]


def _points(text: str) -> list[_Point]:
    points: list[_Point] = []
    printed: list[str] = []
    heading, has_headings, block_end = "", False, None
    for line in text.split("\n"):
        if block_end is not None:
            if line.rstrip() == block_end:
                block_end = None
            elif len(points[-1].details) < _MOST_LINES:
                points[-1].details.append(line)
        elif line.strip() == "---" and line.startswith(" ") and points and not points[-1].details:
            block_end = line.rstrip().replace("-", ".")
        elif (found := _POINT.fullmatch(line)) and (found[3] or "-" in found[4] or not found[5]):
            indent, failed, number, separator, words = found.groups()
            directive = _DIRECTIVE.search(words)
            skipped = directive is not None and directive[1].lower() != "time="
            name = _DIRECTIVE.sub("", words).strip().replace("\\#", "#") or f"test {number or len(points) + 1}"
            if has_headings and heading and "-" not in separator:
                name = heading
            first_child, depth = len(points), min(len(indent), _DEEPEST)
            while first_child and points[first_child - 1].depth > depth:
                first_child -= 1
            ending: Ending = "skipped" if skipped else "failed" if failed else "passed"
            points[first_child:] = [_Point(name, ending, depth, points[first_child:], printed[-_MOST_LINES:])]
            printed = []
        elif line.startswith("TAP version"):
            heading, has_headings = "", line.endswith("13")
        elif (comment := line.lstrip()).startswith("#") and not comment.startswith("# Subtest"):
            printed.append(heading := comment[1:].removeprefix(" "))
            if points and not has_headings and points[-1].ending == "failed" and len(printed) < _MOST_LINES:
                points[-1].details.append(heading)
    return points


def _tests(point: _Point, groups: tuple[str, ...]) -> list[ReportedTest]:
    path = (*groups, point.name)
    children = [test for child in point.children for test in _tests(child, path)]
    details = dedent("\n".join(point.details))
    fields = {key: _value(value) for key, value in re.findall(r"(?m)^(\w+):(.*(?:\n(?: .*|$))*)", details)}
    is_file = not groups and _SCRIPT.fullmatch(point.name) is not None
    if is_file and not children and point.ending == "failed":
        errors = [line for line in point.printed if re.match(r"\w*Error\b", line)]
        return [ReportedTest(point.name, "unloaded", point.name, errors[0] if errors else fields.get("error", ""))]
    if not children and (fields.get("type") == "suite" or (is_file and "duration_ms" in fields)):
        # node:test counts an empty suite, and a file with no test in it, as passed. The file's own asserts did run.
        return [ReportedTest(" > ".join(path), "skipped" if point.ending == "passed" and not is_file else point.ending)]
    location = re.sub(r"^file://|:\d+:\d+$", "", fields.get("location", ""))
    message = _message(fields) or details if point.ending == "failed" else ""
    return with_children(ReportedTest(" > ".join(path), point.ending, location or None, message), children)


def _value(text: str) -> str:
    head, _, block = text.partition("\n")
    return dedent(block).strip() if head.strip() in ("|", "|-", ">", ">-", "") else head.strip().strip("'\"")


def _message(fields: dict[str, str]) -> str:
    said = fields.get("error") or fields.get("message") or ""
    if said and fields.get("name"):
        said = f"{fields['name']}: {said}"
    expected, actual = fields.get("expected", fields.get("wanted")), fields.get("actual", fields.get("found"))
    if not said and expected is not None:
        said = f"expected {expected}, got {actual}"
    frames = [line.strip().removeprefix("at ") for line in fields.get("stack", "").splitlines() if ":" in line]
    return "\n".join([said, *(f"    at {frame}" for frame in frames)]) if said else ""
