"""Turning what runners reported into records that are equal across runs and copies."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from truepass.core.masking import masked_start
from truepass.core.spelling import encodable
from truepass.repo.roles import Role
from truepass.repo.settings import Settings
from truepass.testruns.failures import is_missing_name
from truepass.testruns.formats.reported import ReportedTest
from truepass.testruns.records import CaseOutcome, LoadFailure, RanTest
from truepass.testruns.summary import strip_escapes

_MOST_LINES = 8
_LONGEST_LINE = 300
_LONGEST_MESSAGE = 20_000
_FRAME = re.compile(r"(?m)^[ \t]+at .*(?:\n|$)")
_DEPENDENCY = re.compile(r"(^|/)(node_modules|site-packages)/")
_PRECEDENCE = (CaseOutcome.SKIPPED, CaseOutcome.PASSED, CaseOutcome.FAILED)


class CaseBuilder:
    """Takes paths of the copy, addresses and stack traces out of the tests of one run in `root`."""

    def __init__(self, root: Path, cwd: Path, settings: Settings) -> None:
        self._settings = settings
        self._root, self._cwd = os.path.realpath(root), cwd
        paths = sorted({str(root), self._root}, key=len, reverse=True)
        self._own_paths = re.compile("|".join(rf"(?:file://)?{re.escape(path)}/?" for path in paths))
        self._file = cache(self._from_root)

    def cases(self, tests: Iterable[ReportedTest]) -> tuple[RanTest, ...]:
        """Return one record for each id. Numbering tests that share an id would shift them when one is added."""
        by_id: dict[str, list[RanTest]] = {}
        for case in (self._case(test) for test in tests if test.ending != "unloaded"):
            by_id.setdefault(case.id, []).append(case)
        return tuple(map(_merged, by_id.values()))

    def load_failures(self, tests: Iterable[ReportedTest]) -> tuple[LoadFailure, ...]:
        scopes = {self._file(test.file) or "": test.message for test in tests if test.ending == "unloaded"}
        return tuple(LoadFailure(scope, self._message(message)) for scope, message in scopes.items())

    def seconds(self, tests: Iterable[ReportedTest]) -> dict[str, float]:
        return {self._id(test): test.seconds for test in tests if test.seconds is not None}

    def _id(self, test: ReportedTest) -> str:
        return re.sub(r"\b0x[0-9a-f]{8,}", "0x", self._text(test.id)).replace("\n", " ")

    def _case(self, test: ReportedTest) -> RanTest:
        test_id = self._id(test)
        if test.ending != "failed":
            return RanTest(test_id, CaseOutcome(test.ending), self._file(test.file), was_retried=test.was_retried)
        message = self._message(test.message)
        origin = self._file(test.origin or _first_frame(strip_escapes(test.message[:_LONGEST_MESSAGE])))
        by_product = origin is not None and origin != self._file(test.file) and self._is_product(origin)
        missing = is_missing_name(message, raised_by_product=by_product)
        failed = RanTest(test_id, CaseOutcome.FAILED, self._file(test.file), message, missing)
        return failed._replace(is_unexpected_pass=test.is_unexpected_pass, ends_run=test.ends_run)

    def _is_product(self, path: str) -> bool:
        return self._settings.role(path) is Role.SOURCE and not _DEPENDENCY.search(path)

    def _from_root(self, path: str | None) -> str | None:
        """Return the path relative to the root, or None unless it lies beneath the root."""
        if not path or "\0" in path:
            return None
        whole = os.path.normpath(self._cwd / encodable(path))
        real = os.path.join(os.path.realpath(os.path.dirname(whole)), os.path.basename(whole))
        return real.removeprefix(f"{self._root}/") if real.startswith(f"{self._root}/") else None

    def _text(self, text: str) -> str:
        return self._own_paths.sub("", strip_escapes(encodable(text)))

    def _message(self, text: str) -> str:
        lines = [
            line.rstrip()
            for line in _FRAME.sub("", self._text(text[:_LONGEST_MESSAGE])).strip().splitlines()
            if line.strip()
        ]
        return "\n".join(_cut(line) for line in lines[:_MOST_LINES])


def _cut(line: str) -> str:
    """Reports mask a message. A line that is cut is masked here, where its secrets are still whole."""
    return masked_start(line, _LONGEST_LINE) if len(line) > _LONGEST_LINE else line


def _merged(cases: list[RanTest]) -> RanTest:
    """Tests with one id fail if any does, and a failure of behaviour outranks one on a missing name."""
    worst = max(cases, key=lambda case: (_PRECEDENCE.index(case.outcome), not case.missing_name, case.was_retried))
    failures = sum(case.outcome is CaseOutcome.FAILED for case in cases)
    if failures < 2:
        return worst
    first, newline, rest = worst.message.partition("\n")
    return worst._replace(message=f"{first} (×{failures}){newline}{rest}")


def _first_frame(message: str) -> str | None:
    """Return the file of the first frame of a JavaScript stack trace that is not Node's own."""
    for frame in re.findall(r"(?m)^[ \t]+at (.*):\d+:\d+\)?$", message):
        if (path := frame.rpartition("(")[2].removeprefix("file://")) and not path.startswith("node:"):
            return str(path)
    return None
