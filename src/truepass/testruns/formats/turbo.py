"""Parting the output of Turborepo, which puts `PACKAGE:TASK: ` before each line, into that of its tasks."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from truepass.testruns.formats.reported import ReportedTest

_START = re.compile(r"(?m)^((\S+?):\S+): cache (?:bypass, force|miss,) executing (\w+)")


class TaskOutput(NamedTuple):
    package: str
    """Empty for the lines that belong to no task."""
    cwd: Path
    text: str


def split_tasks(text: str, cwd: Path, scratch: Path) -> list[TaskOutput]:
    """Return the output of each task, after the rest. `inject/turbo.cjs` has noted the tasks' folders in `scratch`."""
    starts = {prefix: (package, key) for prefix, package, key in _START.findall(text)} if " executing " in text else {}
    if not starts:
        return [TaskOutput("", cwd, text)]
    lines: dict[str, list[str]] = {prefix: [] for prefix in ("", *starts)}
    for line in text.split("\n"):
        prefix, _, rest = line.partition(": ")
        if prefix in starts:
            lines[prefix].append(rest)
        else:
            lines[""].append(line)
    outputs = [TaskOutput("", cwd, "\n".join(lines[""]))]
    for prefix, (package, key) in starts.items():
        note = scratch / f"{key}.task"
        folder = Path(os.fsdecode(note.read_bytes())) if note.is_file() else cwd
        outputs.append(TaskOutput(package, folder, "\n".join(lines[prefix]) + "\n"))
    return outputs


def in_package(test: ReportedTest, task: TaskOutput) -> ReportedTest:
    """Return a test of a runner that knows only its own package, as the whole repository names it."""
    return test._replace(id=f"{task.package} > {test.id}", file=test.file and str(task.cwd / test.file))
