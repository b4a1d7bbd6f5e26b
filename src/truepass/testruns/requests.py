"""The file through which the probes in `inject` learn which tests to run, and how."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from truepass.testruns.records import RanTest, Repeat

OPEN_RUNNERS = frozenset({"pytest", "unittest", "jest", "vitest", "mocha", "node:test"})
"""The runners that can be asked for a `whole_file`, and so find tests that no earlier run has named."""


def write_requests(
    scratch: Path,
    root: Path,
    only: Sequence[RanTest],
    others: Sequence[RanTest],
    repeat: Repeat,
    *,
    keep_going: bool,
    fail_fast: bool,
) -> None:
    """Write the request for a run into its folder, and one for each of its repeats into a folder beneath that."""
    common = {"root": os.path.realpath(root), "keep_going": keep_going, "fail_fast": fail_fast}
    wishes = {"repeats": repeat.times, "repeated_files": _files(repeat.tests)}
    (scratch / "request.json").write_text(json.dumps(common | _selection(only, others) | wishes), encoding="utf-8")
    repeated = {case.id for case in repeat.tests}
    for folder in repeat_folders(scratch, repeat):
        selection = _selection(repeat.tests, [case for case in (*only, *others) if case.id not in repeated])
        folder.mkdir()
        (folder / "request.json").write_text(json.dumps(common | selection | {"repeats": 0}), encoding="utf-8")


def repeat_folders(scratch: Path, repeat: Repeat) -> list[Path]:
    return [scratch / f"repeat{number}" for number in range(1, repeat.times + 1)]


def _selection(only: Sequence[RanTest], others: Sequence[RanTest]) -> dict[str, object]:
    knows_files = all(case.file for case in only)
    return {
        "ids": [case.id for case in only],
        "files": _files(only),
        "knows_files": knows_files,
        "others": [case.id for case in others],
        "other_files": sorted(set(_files(others)).difference(_files(only))) if knows_files else [],
    }


def _files(tests: Sequence[RanTest]) -> list[str]:
    return sorted({case.file for case in tests if case.file})
