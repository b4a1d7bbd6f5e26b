"""The errors and warnings that lint finds in specs, plans and skills."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from truepass.core.messages import Message, clipped, say

if TYPE_CHECKING:
    from truepass.system.datafiles.cuts import CutValue


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True, kw_only=True)
class Problem:
    file: str = ""
    line: int
    rule: str
    severity: Severity
    message: Message
    """What is wrong, and how to mend it."""
    source: str = ""
    """The line as it was written."""


def error(line: int, phrase: str, /, **values: object) -> Problem:
    """Make a problem that fails lint. `phrase` is `RULE.CASE` in the `lint` phrases, and `values` fill it."""
    return problem_of(Severity.ERROR, line, phrase, **values)


def warning(line: int, phrase: str, /, **values: object) -> Problem:
    return problem_of(Severity.WARNING, line, phrase, **values)


def problem_of(severity: Severity, line: int, phrase: str, /, **values: object) -> Problem:
    return Problem(line=line, rule=phrase.partition(".")[0], severity=severity, message=say(f"lint.{phrase}", **values))


def cut_problem(cut: "CutValue", severity: Severity) -> Problem:
    """Make the problem of a value that YAML ends at a ` #`."""
    return problem_of(severity, cut.line, "cut_value.likely" if cut.is_likely else "cut_value.possible", **cut.words)


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity is Severity.ERROR]


def brief(text: str) -> str:
    """Shorten the user's words so that a message can quote them."""
    return clipped(text, 60)
