"""JavaScript's operators, and those methods of texts, arrays and objects that take no function."""

import operator
from collections.abc import Callable

from truepass.agents.codex.scripts.values import (
    UNDEFINED,
    UNKNOWN,
    JsonOf,
    Member,
    NotUnderstood,
    PartlyKnown,
    Value,
    joined,
    resolved,
    stringified,
)
from truepass.agents.codex.scripts.ways import Way

NAMESPACES = ("JSON", "Promise", "Object")

_ON_NUMBERS: dict[str, Callable[[int, int], int]] = {"+": operator.add, "-": operator.sub, "<": operator.lt}
_ON_NUMBERS |= {">": operator.gt, "<=": operator.le, ">=": operator.ge}
_PLAIN = (str, int, bool, type(None))
_CHANGE_IN_PLACE = ("pop", "shift", "unshift", "splice", "sort", "reverse", "fill")
_LONGEST_TEXT = 2**22
_MOST_ELEMENTS = 1000


def binary(way: Way, symbol: str, left: Value, right: Value) -> Value:
    if symbol in ("==", "===", "!=", "!=="):
        return _are_equal(way, left, right, strictly=len(symbol) == 3) == symbol.startswith("=")
    numbers = resolved(left), resolved(right)
    if symbol in _ON_NUMBERS and type(numbers[0]) is type(numbers[1]) is int:
        return _ON_NUMBERS[symbol](*numbers)
    if symbol == "+" and (_is_text(left) or _is_text(right)):
        return bounded(joined([left, right]))
    return UNKNOWN


def bounded(value: Value) -> Value:
    """Return the value, unless a loop has grown it beyond what any real script holds."""
    parts = value.parts if type(value) is PartlyKnown else value if type(value) is list else (value,)
    if len(parts) > _MOST_ELEMENTS or sum(len(part) for part in parts if type(part) is str) > _LONGEST_TEXT:
        raise NotUnderstood
    return value


def _is_text(value: Value) -> bool:
    return type(value) in (str, PartlyKnown, JsonOf) or (type(value) is Member and value.name == "output")


def _are_equal(way: Way, left: Value, right: Value, *, strictly: bool) -> bool:
    left, right = resolved(left), resolved(right)
    if type(left) in _PLAIN or left is UNDEFINED:
        left, right = right, left
    if right is None and strictly and left is not UNKNOWN:
        return left is None
    if right is None or right is UNDEFINED:
        return way.is_absent(left) and not (strictly and left is None and right is UNDEFINED)
    if left is UNDEFINED or (type(left) is type(right) and type(left) in _PLAIN):
        return bool(left == right)
    if type(left) is Member and (left.name, right) in (("exit_code", 0), ("output", "")):
        return not way.is_absent(left) and not way.is_true(left)
    return way.choose()


def type_of(way: Way, value: Value) -> Value:
    if _is_text(value):
        return "string"
    if type(value) is Member:
        return "undefined" if way.is_absent(value) else "number"
    names: dict[type, str] = {dict: "object", list: "object", int: "number", bool: "boolean"}
    return "undefined" if value is UNDEFINED else names.get(type(value), UNKNOWN)


def property_of(owner: Value, key: Value) -> Value:
    if type(owner) is dict and type(key) in (str, int):
        return owner.get(str(key), UNDEFINED)
    if type(owner) is list and type(key) is int:
        return owner[key] if 0 <= key < len(owner) else UNDEFINED
    if type(owner) is list and key == "length":
        return len(owner)
    return UNDEFINED if owner is UNDEFINED or owner is None else UNKNOWN


def built_in(name: str, arguments: list[Value]) -> Value:
    """Return what a global function such as `JSON.stringify` gives."""
    match name, *arguments:
        case "JSON.stringify", value, *rest if not rest or rest[0] is None:
            return stringified(value)
        case "String", value:
            return joined([value])
        case (("Promise.all" | "Promise.resolve"), value):
            return value
        case "Promise.allSettled", list(values):
            return [{"status": "fulfilled", "value": value} for value in values]
        case "Object.entries", dict(table) if not any(key.isdecimal() for key in table):
            return [[key, value] for key, value in table.items()]
        case (("Promise.race" | "Promise.any" | "Object.assign" | "eval" | "Function"), *_):
            raise NotUnderstood
    return UNKNOWN


def method(owner: Value, name: str, arguments: list[Value]) -> Value:
    """Return what a method gives. The end of an output stands for the output, as it does after `| tail`."""
    if type(owner) is list:
        return _array_method(owner, name, arguments)
    match owner, name, *arguments:
        case str(), "trim":
            return owner.strip()
        case str(), "split", str(separator) if separator:
            return owner.split(separator)
        case str(), "replaceAll", str(old), str(new) if old and "$" not in new and len(new) < _MOST_ELEMENTS:
            return bounded(owner.replace(old, new))
        case Member(_, "output"), ("trim" | "trimEnd"):
            return owner
        case Member(_, "output"), "slice", int(start) if start < 0:
            return owner
    return UNKNOWN


def _array_method(owner: list[Value], name: str, arguments: list[Value]) -> Value:
    if name in _CHANGE_IN_PLACE:
        raise NotUnderstood
    if name == "push":
        owner += arguments
        return len(bounded(owner))
    if name == "entries":
        return [[index, each] for index, each in enumerate(owner)]
    if name == "join":
        separator = arguments[0] if arguments else ","
        texts = ["" if each is None or each is UNDEFINED else each for each in owner]
        return bounded(joined([part for each in texts for part in (separator, each)][1:]))
    return UNKNOWN
