"""One reader for each way in which runners report single tests. `cases` tidies the `ReportedTest`s that they give."""

from typing import Literal, NamedTuple

Ending = Literal["passed", "failed", "skipped", "unloaded"]


class ReportedTest(NamedTuple):
    """A test, or with `unloaded` a file or folder, as its runner told of it."""

    id: str
    ending: Ending
    file: str | None = None
    """Absolute, or relative to where the command ran."""
    message: str = ""
    """It may end in a stack trace."""
    origin: str | None = None
    """The file in which the error was raised."""


def with_children(parent: ReportedTest, children: list[ReportedTest]) -> list[ReportedTest]:
    """A group does not fail again for a failure inside it, and has not passed if all inside it was skipped."""
    endings = {child.ending for child in children}
    if parent.ending == "failed" and endings & {"failed", "unloaded"}:
        return children
    if parent.ending == "passed" and endings == {"skipped"}:
        return [*children, parent._replace(ending="skipped")]
    return [*children, parent]
