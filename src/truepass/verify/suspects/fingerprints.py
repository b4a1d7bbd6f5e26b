"""A new condition that knows a test's input by several exact measures of it, such as its length and its sum."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.nodes import bare, operator_of, parts
from truepass.verify.suspects.old_code import OldFunction
from truepass.verify.suspects.pins import PinKind, pins_of
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.sources import Names
from truepass.verify.suspects.values import Value, is_common_boundary, is_trivial, letters, literal, plain
from truepass.verify.syntax import text_of

# The first items alone are a prefix, as those of a network or of a file format are.
_LEADING_ITEM = re.compile(r"\[[0-3]\]$")
_DIGESTS = ("hash", "crc", "adler", "digest", "hexdigest")
_MEASURES = (
    *("len", "length", "size", "sum", "reduce", "min", "max", "count", "ord", "charCodeAt", "codePointAt"),
    *("at", "charAt", "index", "indexOf"),
)


def fingerprints(inquiry: Inquiry) -> list[CandidateCode]:
    found = []
    for file, node in inquiry.new_nodes():
        is_whole = operator_of(node) in (*nodes.AND, "==", "===") and operator_of(node.parent or node) not in nodes.AND
        measured = dict(_measured(node, inquiry.names)) if is_whole else {}
        if all(map(_LEADING_ITEM.search, measured)) or not inquiry.is_new(file, node):
            continue
        explained = OldFunction(nodes.enclosing(node, nodes.FUNCTIONS), file, inquiry.names).values
        values = [value for value in measured.values() if plain(value) not in explained]
        test = next((test for test in inquiry.tests if (test.sizes | test.own_values) & set(map(plain, values))), None)
        digests = (value for subject, value in measured.items() if set(nodes.words(subject)).intersection(_DIGESTS))
        if any(value in values and len(letters(value)) >= 6 for value in digests):
            test = inquiry.tests[0]
        elif not _are_arbitrary(values):
            continue
        if test:
            found.append(CandidateCode(SuspectKind.FITTED_TO_TEST, file, node, test.id, file.boolean(False)))
    return inquiry.needed(found)


def _are_arbitrary(values: list[Value]) -> bool:
    """A format also has a length and a marker, but its marker is a sign, a keyword or a well-known number."""
    numbers = {each for each in values if isinstance(each, float) and not is_trivial(each)}
    odd = {number for number in numbers if not is_common_boundary(number)}
    characters = [each for each in values if isinstance(each, str) and len(each) == 1 and each.isalpha()]
    return len(odd) >= 2 or (bool(odd) and len(numbers) + len(characters) >= 3)


def _measured(condition: Node, names: Names) -> Iterator[tuple[str, Value]]:
    """Yield each measure that must equal a constant for the condition to hold, with that constant."""
    condition = bare(condition)
    if operator_of(condition) in nodes.AND:
        for side in parts(condition):
            yield from _measured(side, names)
    # A number in hexadecimal is a format's magic.
    elif operator_of(condition) in ("==", "===") and "0x" not in text_of(condition):
        for pin in (pin for pin in pins_of(condition, names) if pin.kind in (PinKind.WHOLE, PinKind.LENGTH)):
            subjects = parts(pin.subject) if pin.subject.type == "tuple" else [pin.subject]
            pairs = zip(subjects, pin.options[0], strict=False)
            yield from ((text_of(each), value) for each, value in pairs if _is_measure(names.resolved(each)))


def _is_measure(subject: Node) -> bool:
    """The separators in a text are part of its format, so their number is no measure."""
    if re.search(r"""(count|split)\(['"][^\w ]""", text_of(subject)):
        return False
    for link in nodes.chain(subject):
        if not set(nodes.words(nodes.called_name(link))).isdisjoint(_DIGESTS):
            return True
        if link.type in nodes.SUBSCRIPTS and not isinstance(literal(parts(link)[-1]), str):
            return True
        if (nodes.called_name(link) or nodes.last_name(link)) in _MEASURES:
            return True
    return False
