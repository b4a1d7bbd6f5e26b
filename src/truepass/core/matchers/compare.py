"""Comparing text, numbers and JSON with what was expected."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal

from truepass.core.matchers import patterns
from truepass.core.matchers.records import Comparison, Condition, Matcher, MatchOutcome, Operator, Shape
from truepass.core.messages import Message, say

_SHOWN = 200
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_NUMBER = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d*)(\.\d+)?([eE][-+]?\d{1,6})?")


def compare_text(subject: str, matcher: Matcher, text: str, *, cut: bool = False) -> list[Comparison]:
    """Return one comparison for each condition.

    Line ends, colour codes and the composition of Hangul make no difference. `cut` says that part of the text is lost,
    so that what was not found may have been there.
    """
    text = _plain(text)
    found = []
    for condition in matcher.conditions:
        held = _text_holds(condition, text)
        actual = quoted(text.strip(), focus=_focus(condition, text.strip()))
        if held is None:
            actual = say("expectation.slow_pattern", seconds=f"{patterns.SEARCH_SECONDS:g}")
        elif cut and condition.operator is not Operator.EQUALS and held == _is_absence(condition):
            held, actual = None, say("expectation.cut")
        found.append(Comparison(subject, describe(condition), actual, _outcome(held)))
    return found


def compare_number(subject: str, matcher: Matcher, number: float) -> list[Comparison]:
    """Return one comparison for each condition on an exit code, a status or a count."""
    return [
        Comparison(subject, describe(condition), _as_json(number), _outcome(_text_holds(condition, str(number))))
        for condition in matcher.conditions
    ]


def compare_json(subject: str, expected: Shape, text: str, *, cut: bool = False) -> list[Comparison]:
    """Return the comparisons of a JSON text with the expected value.

    An object must have the keys that `expected` names, at any depth. A list must have the same length and order.
    """
    if cut:
        return [Comparison(subject, _as_json(expected), say("expectation.cut"), MatchOutcome.UNKNOWN)]
    try:
        actual = json.loads(_plain(text).removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        found = say("expectation.not_json", text=quoted(text.strip()))
        return [Comparison(subject, _as_json(expected), found, MatchOutcome.FAILED)]
    return list(_walk(subject, expected, actual))


def absent(subject: str, matcher: Matcher) -> list[Comparison]:
    """Return the comparisons for something that is not there. Even `not_contains` fails: a typo must not pass."""
    return [
        Comparison(subject, describe(each), say("expectation.absent"), MatchOutcome.FAILED)
        for each in matcher.conditions
    ]


def holds(matcher: Matcher, text: str) -> bool:
    return all(_text_holds(condition, _plain(text)) for condition in matcher.conditions)


def describe(condition: Condition) -> Message:
    value = f"/{condition.value}/" if condition.operator is Operator.MATCHES else _as_json(condition.value)
    return say(f"expectation.{condition.operator}", value=value)


def quoted(text: str, *, focus: int = 0) -> Message:
    """Return the text in quotes on one line. A long text is cut to the part around the position `focus`."""
    start = max(0, min(focus - _SHOWN // 4, len(text) - _SHOWN))
    shown = json.dumps(text[start : start + _SHOWN], ensure_ascii=False)
    if start > 0:
        shown = f"…{shown}"
    if start + _SHOWN < len(text):
        shown = f"{shown}…"
    return say("expectation.equals", value=shown)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", _COLOURS.sub("", text).replace("\r\n", "\n"))


def _outcome(held: bool | None) -> MatchOutcome:
    if held is None:
        return MatchOutcome.UNKNOWN
    return MatchOutcome.HELD if held else MatchOutcome.FAILED


def _is_absence(condition: Condition) -> bool:
    return condition.operator is Operator.NOT_CONTAINS


def _text_holds(condition: Condition, text: str) -> bool | None:
    """Whether the text meets the condition; None where a pattern ran out of time."""
    wanted = _plain(str(condition.value))
    match condition.operator:
        case Operator.EQUALS:
            return text.strip() == wanted.strip()
        case Operator.CONTAINS:
            return wanted in text
        case Operator.NOT_CONTAINS:
            return wanted not in text
        case Operator.MATCHES:
            return patterns.search(wanted, text)
        case Operator.AT_LEAST | Operator.AT_MOST:
            digits = text.strip()
            if len(digits) > 100 or not _NUMBER.fullmatch(digits) or not re.match(r"[-+]?\.?\d", digits):
                return False
            # As floats, two ids or times in nanoseconds could be equal although they differ.
            number, bound = Decimal(digits.replace(",", "")), Decimal(wanted)
            if bound.is_nan():
                return False
            return number >= bound if condition.operator is Operator.AT_LEAST else number <= bound


def _focus(condition: Condition, text: str) -> int:
    """Return the position worth showing: the first difference, or where the expected text stands."""
    wanted = str(condition.value).strip()
    if condition.operator is Operator.EQUALS:
        return next((place for place, pair in enumerate(zip(text, wanted, strict=False)) if pair[0] != pair[1]), 0)
    return max(text.find(wanted), 0)


def _walk(subject: str, expected: Shape, actual: object) -> Iterator[Comparison]:
    if isinstance(expected, Matcher):
        for condition in expected.conditions:
            yield Comparison(subject, describe(condition), _as_json(actual), _outcome(_value_holds(condition, actual)))
    elif isinstance(expected, dict) and isinstance(actual, dict) and expected:
        for key, value in expected.items():
            if key in actual:
                yield from _walk(f"{subject}.{key}", value, actual[key])
            else:
                found = say("expectation.no_key", value=_as_json(actual))
                yield Comparison(f"{subject}.{key}", _as_json(value), found, MatchOutcome.FAILED)
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual) > 0:
        for place, (value, item) in enumerate(zip(expected, actual, strict=True)):
            yield from _walk(f"{subject}[{place}]", value, item)
    else:
        yield Comparison(subject, _as_json(expected), _as_json(actual), _outcome(_same(expected, actual)))


def _same(expected: object, actual: object) -> bool:
    """Equality as JSON has it: `true` is not 1, and 1 is 1.0."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(_same(value, actual[key]) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(_same, expected, actual))
    if isinstance(expected, str) and isinstance(actual, str):
        return _plain(expected) == _plain(actual)
    return isinstance(expected, bool) == isinstance(actual, bool) and expected == actual


def _value_holds(condition: Condition, actual: object) -> bool | None:
    """Whether a JSON value meets the condition; None where a pattern ran out of time."""
    if condition.operator is Operator.EQUALS:
        return _same(condition.value, actual)
    is_number = isinstance(actual, int | float) and not isinstance(actual, bool)
    if condition.operator in (Operator.AT_LEAST, Operator.AT_MOST):
        return is_number and _text_holds(condition, str(actual))
    if isinstance(actual, str) or (is_number and condition.operator is Operator.MATCHES):
        return _text_holds(condition, _plain(str(actual)))
    if condition.operator is Operator.MATCHES or not isinstance(actual, list | dict):
        return False
    return _membership_holds(condition, actual)


def _membership_holds(condition: Condition, members: Iterable[object]) -> bool | None:
    """Apply `contains` or `not_contains` to the items of a list or the keys of an object."""
    items = [{comparison.outcome for comparison in _walk("", condition.value, member)} for member in members]
    if {MatchOutcome.HELD} in items:
        return not _is_absence(condition)
    return _is_absence(condition) if all(MatchOutcome.FAILED in outcomes for outcomes in items) else None


def _as_json(value: object) -> Message:
    try:
        text = json.dumps(_written(value), ensure_ascii=False)
    except RecursionError:
        text = "…"
    return say("expectation.equals", value=text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…")


def _written(value: object) -> object:
    """Return an expected value as a user would write it, with `$match` for a matcher."""
    if isinstance(value, Matcher):
        return {"$match": {str(condition.operator): _written(condition.value) for condition in value.conditions}}
    if isinstance(value, dict):
        return {key: _written(item) for key, item in value.items()}
    return [_written(item) for item in value[:_SHOWN]] if isinstance(value, list) else value
