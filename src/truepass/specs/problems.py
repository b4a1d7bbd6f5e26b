"""What lint finds."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from truepass.core.messages import Message, clipped, say

DEEPEST = 40
"""How deep YAML and the lists of a plan may be nested."""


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


class Unreadable(Exception):
    """A problem past which nothing can be read."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem.message))
        self.problem = problem


def error(line: int, phrase: str, /, **values: object) -> Problem:
    """`phrase` is `RULE.CASE` in the `lint` phrases."""
    message = say(f"lint.{phrase}", **values)
    return Problem(line=line, rule=phrase.partition(".")[0], severity=Severity.ERROR, message=message)


def warning(line: int, phrase: str, /, **values: object) -> Problem:
    message = say(f"lint.{phrase}", **values)
    return Problem(line=line, rule=phrase.partition(".")[0], severity=Severity.WARNING, message=message)


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity is Severity.ERROR]


def brief(text: str) -> str:
    """Someone's words, short enough to quote in a message."""
    return clipped(text, 60)
