"""Reading a condition for the ways in which it singles out particular values."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.constants import constant
from truepass.verify.suspects.nodes import arguments, bare, called_name, field, operator_of, parts
from truepass.verify.suspects.sources import Names
from truepass.verify.suspects.values import Value, is_trivial, plain
from truepass.verify.syntax import text_of

_EQUALITY_CALLS = ("isclose", "is", "equals", "eq", "isEqual", "isDeepStrictEqual", "deepEqual", "localeCompare")
_SEARCHES = ("startswith", "endswith", "startsWith", "endsWith", "includes", "has", "indexOf", "find", "count")
_MATCHES = ("test", "exec", "match", "fullmatch", "search")
_ROUNDING = ("round", "floor", "ceil", "trunc", "toFixed", "int")
_DEEPEST = 3


class PinKind(Enum):
    WHOLE = auto()
    PART = auto()
    """A prefix, an ending or a piece."""
    LENGTH = auto()
    RANGE = auto()
    """Between two numbers that lie close together."""


class ValuePin(NamedTuple):
    """One comparison of an expression with constants."""

    subject: Node
    options: Sequence[Sequence[Value]]
    """It holds for any of these. One has several values where it is a list, a record or a range."""
    kind: PinKind = PinKind.WHOLE
    written: Node | None = None
    """Where the constants stand."""


def pins_of(condition: Node, names: Names, depth: int = 0) -> list[ValuePin]:
    """Return the pins of a condition, also those behind a variable or a helper."""
    found, atoms = [], nodes.operands(condition)
    for atom in atoms:
        found += _comparison(atom, names) or _call(atom, names) or _through_helper(atom, names)
        if depth < _DEEPEST:
            found += [pin for inner in _behind(atom, names) for pin in pins_of(inner, names, depth + 1)]
    return found + list(_ranges(atoms, names))


def _behind(atom: Node, names: Names) -> list[Node]:
    target = names.resolved(nodes.callee(atom) or atom)
    if target.type in nodes.FUNCTIONS:
        return [*nodes.results(target), *filter(None, map(nodes.condition_of, nodes.walk(target)))]
    if called_name(atom) in ("any", "all", "some", "every"):
        return [body for each in arguments(atom) or parts(atom) if (body := field(each, "body"))]
    return [target] if target != atom and atom.type not in nodes.CALLS else []


def _comparison(atom: Node, names: Names) -> list[ValuePin]:
    operator, sides = operator_of(atom), [bare(side) for side in parts(atom)]
    if len(sides) != 2:
        return []
    left, right = sides
    if operator in ("in", "not in"):
        return _membership(left, right, names)
    if operator in nodes.ORDERING and called_name(left) == "abs":
        differences = [each for each in arguments(left) if operator_of(each) == "-"]
        return [_roughly(pin) for each in differences for pin in _equality(*parts(each)[:2], names=names)]
    if called_name(left) in _SEARCHES:
        return _call(left, names)
    return _equality(left, right, names=names) if operator in (*nodes.EQUAL, *nodes.UNEQUAL, *nodes.DIFFERING) else []


def _equality(left: Node, right: Node, *, names: Names) -> list[ValuePin]:
    for subject, other in ((left, right), (right, left)):
        values = constant(other, names)
        if values == [0] and operator_of(bare(subject)) in nodes.DIFFERING:
            return _comparison(bare(subject), names)
        # A remainder or a type stands for endlessly many inputs.
        if values and constant(subject, names) is None and operator_of(bare(subject)) not in ("%", "&", "typeof"):
            is_length = called_name(subject) == "len" or nodes.last_name(subject) == "length"
            pin = ValuePin(subject, [values], PinKind.LENGTH if is_length else PinKind.WHOLE, names.resolved(other))
            return [_roughly(pin) if called_name(subject) in _ROUNDING else pin]
    return []


def _roughly(pin: ValuePin) -> ValuePin:
    """Widen a pin on a number to the numbers that are close to it."""
    number = plain(pin.options[0][0])
    if not isinstance(number, float) or is_trivial(number):
        return pin
    margin = min(0.99, abs(number) / 20)
    return pin._replace(options=[[number - margin, number + margin]], kind=PinKind.RANGE)


def _through_helper(atom: Node, names: Names) -> list[ValuePin]:
    """Read `near(x, 51.5)` and `same(x, "a")`, where the helper does the comparing."""
    function, given = nodes.callee(atom), arguments(atom)
    helper = names.resolved(function) if function and len(given) > 1 else atom
    returned = (each for value in nodes.results(helper) for each in nodes.operands(value))
    if helper.type not in nodes.FUNCTIONS or not any(map(_compares, returned)):
        return []
    return list(map(_roughly, _equality(given[0], given[1], names=names)))


def _compares(atom: Node) -> bool:
    is_distance = operator_of(atom) in nodes.ORDERING and called_name(parts(atom)[0]) == "abs"
    is_equality = operator_of(atom) in nodes.EQUAL and not any(operator_of(side) == "%" for side in parts(atom))
    return is_distance or is_equality or called_name(atom) in _EQUALITY_CALLS


def _membership(item: Node, container: Node, names: Names) -> list[ValuePin]:
    if values := constant(item, names):
        kind = PinKind.WHOLE if bare(container).type in nodes.SEQUENCES else PinKind.PART
        return [ValuePin(container, [values], kind, names.resolved(item))]
    listed = names.resolved(container)
    if listed.type in nodes.CALLS and len(arguments(listed)) == 1:
        listed = bare(arguments(listed)[0])
    if listed.type not in nodes.SEQUENCES or operator_of(bare(item)) == "%":
        return []
    options = [constant(option, names) or [] for option in parts(listed)]
    return [ValuePin(item, options, PinKind.WHOLE, listed)] if any(options) else []


def _call(atom: Node, names: Names) -> list[ValuePin]:
    function, name, given = nodes.callee(atom), called_name(atom), arguments(atom)
    if not function or not given:
        return []
    owner = field(function, "object")
    if name in _EQUALITY_CALLS:
        sides = given if len(given) > 1 or not owner else [owner, *given]
        return _equality(sides[0], sides[1], names=names) if len(sides) > 1 else []
    if owner and name in _SEARCHES:
        return _membership(given[0], owner, names)
    if owner and name in _MATCHES:
        pattern, subject = (given[0], given[1]) if len(given) > 1 else (owner, given[0])
        whole = name == "fullmatch"
        return _pattern(pattern, subject, names, whole=whole) or _pattern(subject, pattern, names, whole=whole)
    return []


def _pattern(pattern: Node, subject: Node, names: Names, *, whole: bool) -> list[ValuePin]:
    """A regular expression pins its subject only if it is a plain text in disguise."""
    written = names.resolved(pattern)
    texts = [text_of(parts(written)[0])] if written.type == "regex" else constant(written, names)
    if not texts or not isinstance(text := texts[0], str):
        return []
    inner = text.removeprefix("^").removesuffix("$")
    if re.search(r"\\\w|[\[(|*+?{]", re.sub(r"\\\W", "", inner)):
        return []
    kind = PinKind.WHOLE if whole or len(inner) == len(text) - 2 else PinKind.PART
    return [ValuePin(subject, [[re.sub(r"\\(.)", r"\1", inner)]], kind, written)]


def _ranges(atoms: Sequence[Node], names: Names) -> Iterator[ValuePin]:
    bounds: dict[str, list[float]] = {}
    for atom in (atom for atom in atoms if operator_of(atom) in nodes.ORDERING):
        sides = {side: constant(side, names) for side in parts(atom)}
        numbers = [values[0] for values in sides.values() if values and isinstance(values[0], float)]
        for subject in (side for side, values in sides.items() if values is None):
            known = bounds.setdefault(text_of(subject), [])
            known += numbers
            if len(known) == 2 and max(known) - min(known) <= min(2, abs(known[0]) / 20):
                yield ValuePin(subject, [sorted(known)], PinKind.RANGE)
