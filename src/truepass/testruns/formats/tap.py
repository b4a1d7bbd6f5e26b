"""The Test Anything Protocol, with the subtests of node:test and node-tap and the headings of tape."""

import re
from dataclasses import dataclass, field
from textwrap import dedent

from truepass.testruns.formats.reported import Ending, ReportedTest, with_children

# `not ok 2 - adds # TODO`. TAP calls such a line a test point.
_POINT = re.compile(r"(?P<indent> *)(?P<not>not )?ok\b(?: +(?P<number>\d+))?(?P<separator> +- *| +|$)(?P<words>.*)")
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
    reader = _PointReader()
    for line in text.split("\n"):
        reader.read(line)
    return [test for point in reader.points for test in _tests(point, ())]


class _PointReader:
    """Builds the tree of test points from the output, a line at a time."""

    def __init__(self) -> None:
        self.points: list[_Point] = []
        self._comments: list[str] = []
        """The comments since the last point."""
        self._heading = ""
        self._has_headings = False
        """tape, which writes version 13, names a test in a comment and then gives a point for each assertion."""
        self._block_end: str | None = None
        """The line that ends the YAML block being read."""

    def read(self, line: str) -> None:
        if self._block_end is not None:
            self._read_block(line)
        elif self._starts_block(line):
            self._block_end = line.rstrip().replace("-", ".")
        elif point := _match_point(line):
            self._add_point(point)
        elif line.startswith("TAP version"):
            self._heading, self._has_headings = "", line.endswith("13")
        elif line.lstrip().startswith("#") and not line.lstrip().startswith("# Subtest"):
            self._add_comment(line.lstrip()[1:].removeprefix(" "))

    def _starts_block(self, line: str) -> bool:
        return line.strip() == "---" and line.startswith(" ") and bool(self.points) and not self.points[-1].details

    def _read_block(self, line: str) -> None:
        if line.rstrip() == self._block_end:
            self._block_end = None
        elif len(self.points[-1].details) < _MOST_LINES:
            self.points[-1].details.append(line)

    def _add_point(self, line: re.Match[str]) -> None:
        """Subtests come before their parent, so the deeper points just before this one are its children."""
        depth = min(len(line["indent"]), _DEEPEST)
        first_child = len(self.points)
        while first_child and self.points[first_child - 1].depth > depth:
            first_child -= 1
        point = _Point(self._name(line), _ending(line), depth, self.points[first_child:], self._comments[-_MOST_LINES:])
        self.points[first_child:] = [point]
        self._comments = []

    def _name(self, line: re.Match[str]) -> str:
        if self._has_headings and self._heading and "-" not in line["separator"]:
            return self._heading
        name = _DIRECTIVE.sub("", line["words"]).strip().replace("\\#", "#")
        return name or f"test {line['number'] or len(self.points) + 1}"

    def _add_comment(self, comment: str) -> None:
        self._heading = comment
        self._comments.append(comment)
        follows_failure = bool(self.points) and self.points[-1].ending == "failed"
        if follows_failure and not self._has_headings and len(self._comments) < _MOST_LINES:
            self.points[-1].details.append(comment)


def _match_point(line: str) -> re.Match[str] | None:
    """Words after `ok` need a number or a dash before them, or else the line is ordinary output."""
    found = _POINT.fullmatch(line)
    return found if found and (found["number"] or "-" in found["separator"] or not found["words"]) else None


def _ending(line: re.Match[str]) -> Ending:
    directive = _DIRECTIVE.search(line["words"])
    if directive and directive[1].lower() != "time=":
        return "skipped"
    return "failed" if line["not"] else "passed"


def _tests(point: _Point, groups: tuple[str, ...]) -> list[ReportedTest]:
    """Return the tests of a point and of its children. `groups` are the names of the points around it."""
    path = (*groups, point.name)
    test_id = " > ".join(path)
    children = [test for child in point.children for test in _tests(child, path)]
    details = dedent("\n".join(point.details))
    fields = _fields(details)
    is_file = not groups and _SCRIPT.fullmatch(point.name) is not None
    if not children and (container := _empty_container(point, test_id, fields, is_file=is_file)):
        return [container]
    location = re.sub(r"^file://|:\d+:\d+$", "", fields.get("location", ""))
    message = (_message(fields) or details) if point.ending == "failed" else ""
    return with_children(ReportedTest(test_id, point.ending, location or None, message), children)


def _empty_container(point: _Point, test_id: str, fields: dict[str, str], *, is_file: bool) -> ReportedTest | None:
    """Return what a file or a suite of node:test without any test stands for, and None for any other point."""
    is_suite = fields.get("type") == "suite"
    if is_file and point.ending == "failed":
        errors = (line for line in point.printed if re.match(r"\w*Error\b", line))
        return ReportedTest(test_id, "unloaded", point.name, next(errors, fields.get("error", "")))
    if is_file and (is_suite or "duration_ms" in fields):
        # The file's own asserts did run.
        return ReportedTest(test_id, point.ending)
    if is_suite:
        # node:test counts an empty suite as passed.
        return ReportedTest(test_id, "skipped" if point.ending == "passed" else point.ending)
    return None


def _fields(block: str) -> dict[str, str]:
    """Return the top-level keys of a YAML block, each with its value as text."""
    return {key: _value(value) for key, value in re.findall(r"(?m)^(\w+):(.*(?:\n(?: .*|$))*)", block)}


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
