"""The values of a script that is read and not run: JavaScript's own, and stand-ins for what only a run would tell."""

import json
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

Value = Any
"""A str, number, bool, None, list or dict, or one of the types below."""

_MOST_COPIED = 10_000


class Special(Enum):
    UNDEFINED = "undefined"
    UNKNOWN = "unknown"


UNDEFINED, UNKNOWN = Special.UNDEFINED, Special.UNKNOWN


class NotUnderstood(Exception):
    """The script does something that is not understood here, so it may have run anything."""


class Mismatch(Exception):
    """This way through the script would have printed something else."""


class Call:
    """One call of a tool, with what one way through the script has learnt of its result."""

    def __init__(self, tool: str, argument: Value) -> None:
        self.tool, self.argument = tool, argument
        self.known: dict[str, Value] = {}
        """The members of the result that were printed."""
        self.truths: dict[str, bool] = {}
        """Whether a member is truthy, where it was printed or a condition depended on it."""
        self.first = self
        """The call that started the process, if this one polls it."""
        self.races_patch = False
        """It was started before an earlier patch was awaited."""

    @property
    def running(self) -> bool | None:
        """A result has a session while its process runs, and an exit code after that."""
        return self.truths.get("session_id")

    def value_of(self, name: str) -> Value:
        return resolved(Member(self, name))

    def assume(self, name: str, truth: bool) -> None:
        if self.truths.setdefault(name, truth) != truth:
            raise Mismatch

    def learn(self, name: str, value: Value) -> None:
        if self.known.setdefault(name, value) != value:
            raise Mismatch
        self.assume(name, value is not UNDEFINED and bool(value))
        if name == "exit_code":
            self.assume("session_id", value is UNDEFINED)


class Member(NamedTuple):
    """`output`, `exit_code` or `session_id` of a call's result."""

    call: Call
    name: str


class JsonOf(NamedTuple):
    """The text that `JSON.stringify` makes of a value."""

    value: Value


class PartlyKnown(NamedTuple):
    """A text of which only some parts are known. Each part is a str, a Member, a JsonOf or UNKNOWN."""

    parts: tuple[Value, ...]


def resolved(value: Value) -> Value:
    """Return a member's value once it is known, and anything else as it is."""
    if type(value) is not Member:
        return value
    call, name = value
    if name in call.known:
        return call.known[name]
    if name == "output":
        return "" if call.truths.get(name) is False else value
    if call.running is (name == "exit_code"):
        return UNDEFINED
    return 0 if call.running is False and call.truths.get(name) is False else value


def parts_of(text: Value) -> tuple[Value, ...]:
    return text.parts if type(text) is PartlyKnown else (text,)


def joined(values: list[Value]) -> Value:
    """Return the values as one text, as `+` and a template string make it."""
    parts: list[Value] = []
    for value in values:
        for part in value.parts if type(value) is PartlyKnown else (_as_part(value),):
            if type(part) is str and parts and type(parts[-1]) is str:
                parts[-1] += part
            elif part != "":
                parts.append(part)
    return "".join(parts) if all(type(part) is str for part in parts) else PartlyKnown(tuple(parts))


def _as_part(value: Value) -> Value:
    if isinstance(value, str | Member | JsonOf):
        return value
    if value is None or isinstance(value, int):
        return json.dumps(value)
    return "undefined" if value is UNDEFINED else UNKNOWN


def stringified(value: Value) -> Value:
    """Return `JSON.stringify(value)`. A text is quoted at once, since scripts quote a shell's words that way."""
    return (
        json.dumps(value, ensure_ascii=False)
        if type(value) is str
        else JsonOf(_copied(value, iter(range(_MOST_COPIED))))
    )


def _copied(value: Value, budget: Iterator[int]) -> Value:
    if next(budget, None) is None:
        raise NotUnderstood
    if type(value) is dict:
        return {key: _copied(each, budget) for key, each in value.items()}
    return [_copied(each, budget) for each in value] if type(value) is list else value
