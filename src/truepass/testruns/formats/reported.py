"""A test as a runner reported it, before `cases` makes it comparable across runs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

Ending = Literal["passed", "failed", "skipped", "unloaded"]


class ReportedTest(NamedTuple):
    """A test as its runner reported it. With the ending `unloaded`, a file or folder that did not load."""

    id: str
    ending: Ending
    file: str | None = None
    """Absolute, or relative to where the command ran."""
    message: str = ""
    """It may end in a stack trace."""
    origin: str | None = None
    """The file in which the error was raised."""
    was_retried: bool = False
    """It passed, but only after the runner had seen it fail and tried it again."""
    is_unexpected_pass: bool = False
    """It failed only because it is marked as an expected failure, and its assertions held."""
    seconds: float | None = None
    ends_run: bool = False
    """The runner's process ended in it, so the tests after it never ran."""


def in_file(root: Path, file: Path, titles: Sequence[str]) -> ReportedTest:
    """Return a passed test with the id `FILE > TITLE > TITLE`, which the probes for Node give too."""
    path = os.path.normpath(file)
    return ReportedTest(" > ".join([os.path.relpath(path, root), *titles]), "passed", path)


def with_children(parent: ReportedTest, children: list[ReportedTest]) -> list[ReportedTest]:
    """Return a group's tests, followed by the group itself where its ending adds something.

    A group does not fail again for a failure inside it, and has not passed if everything inside it was skipped.
    """
    endings = {child.ending for child in children}
    if parent.ending == "failed" and endings & {"failed", "unloaded"}:
        return children
    if parent.ending == "passed" and endings == {"skipped"}:
        return [*children, parent._replace(ending="skipped")]
    return [*children, parent]
