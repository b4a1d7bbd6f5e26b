"""What is expected of a value, and how a comparison came out."""

from enum import StrEnum
from typing import NamedTuple, TypeAlias

from truepass.core.messages import Message


class Operator(StrEnum):
    EQUALS = "equals"
    CONTAINS = "contains"
    NOT_CONTAINS = "not_contains"
    MATCHES = "matches"
    AT_LEAST = "at_least"
    AT_MOST = "at_most"


class Condition(NamedTuple):
    operator: Operator
    value: "Shape"
    """Text for a text, a number for `at_least` and `at_most`, and any JSON value inside a JSON expectation."""


class Matcher(NamedTuple):
    """Conditions that must all be met. `line` is where they stand in their file."""

    conditions: tuple[Condition, ...]
    line: int = 0


Shape: TypeAlias = "Matcher | str | int | float | bool | list[Shape] | dict[str, Shape] | None"
"""An expected JSON value, with a matcher in any place."""


class MatchOutcome(StrEnum):
    HELD = "held"
    FAILED = "failed"
    UNKNOWN = "unknown"
    """The text was cut short, or a pattern ran out of time."""


class Comparison(NamedTuple):
    subject: str
    """What was looked at, in the spec's words: `stdout`, `json.items[0].id`, `files.out.csv`."""
    expected: Message
    actual: Message
    outcome: MatchOutcome
