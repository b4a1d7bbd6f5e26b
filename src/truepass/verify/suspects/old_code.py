"""What a function did before the change, which tells a special case from more of the same."""

import re
from collections.abc import Sequence
from functools import cached_property

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.constants import constant
from truepass.verify.suspects.nodes import enclosing, name_of, operator_of, parts, squeezed, walk
from truepass.verify.suspects.pins import ValuePin, pins_of
from truepass.verify.suspects.sources import Names, SourceFile
from truepass.verify.suspects.values import Value, is_landmark, is_trivial, plain, values_in, values_in_text
from truepass.verify.syntax import text_of

_NOT_COMPUTING = ("interpolation", "template_substitution", "switch_statement", "match_statement", "pair")
_SCANNING = r'(.*\[::-1]|\.count\(|\.split\(""\))'


class OldFunction:
    """The old version of a function. A new function has none, and then nothing speaks for its special cases."""

    def __init__(self, function: Node | None, file: SourceFile, names: Names) -> None:
        self._new_names, self._file = names, file.old
        self._names = Names([self._file] if self._file else [])
        outwards = [function, *nodes.ancestors(function)] if function else []
        same = (counterpart(each, self._file) for each in outwards if each.type in nodes.FUNCTIONS and self._file)
        self._node = next(filter(None, same), None)

    @cached_property
    def inputs(self) -> set[str]:
        """The parameters that it uses."""
        if not self._node:
            return set()
        used = {text_of(node) for node in walk(nodes.field(self._node, "body") or self._node)}
        return used.intersection(nodes.parameters(self._node)) - {"self", "cls"}

    @cached_property
    def values(self) -> set[Value]:
        """The values that it names, also through constants and helpers."""
        return set(map(plain, values_in(self._names.closure([self._node])))) if self._node else set()

    def is_arbitrary(self, number: float, pin: ValuePin) -> bool:
        """Whether neither it, its comments nor what it is about give this number a meaning for the subject."""
        if not self._node or is_trivial(number) or number in self.values:
            return False
        above = (each.prev_named_sibling for each in (self._node, *nodes.ancestors(self._node)))
        comments = (each for each in above if each and each.type == "comment")
        if number in values_in_text(" ".join(map(text_of, (self._node, *comments)))):
            return False
        subject = " ".join(_subject_names(pin.subject, self._new_names, follow=True))
        return not is_landmark(number, {*nodes.words(f"{subject} {name_of(self._node)}"), *self.values})

    @property
    def computes_its_result(self) -> bool:
        """False for one that only chooses among constants."""
        returned = nodes.results(self._node) if self._node else []
        return not returned or not all(map(self._is_choice, returned))

    def _is_choice(self, value: Node) -> bool:
        value = nodes.bare(value)
        if value.type in nodes.TERNARIES:
            return all(map(self._is_choice, nodes.ternary_parts(value)[1:]))
        return constant(value, self._names) is not None

    def has_rows_like(self, pin: ValuePin) -> bool:
        """Whether it already singled out other values of this subject."""
        subject = _subject_names(pin.subject, self._new_names, follow=False)
        return any(subject == _subject_names(each, self._names, follow=False) for each in self._pinned_subjects)

    @cached_property
    def _pinned_subjects(self) -> list[Node]:
        if not self._node:
            return []
        inner = list(walk(self._node))
        conditions = [*filter(None, map(nodes.condition_of, inner)), *nodes.results(self._node)]
        pins = (pin for condition in conditions for pin in pins_of(condition, self._names))
        switches = (node for node in inner if node.type in ("switch_statement", "match_statement"))
        telling = (pin.subject for pin in pins if any(map(_is_row, pin.options)))
        return [*telling, *(parts(switch)[0] for switch in switches)]

    def computes_with(self, pin: ValuePin) -> bool:
        """Whether it worked on the subject as on a quantity or a text, and did not just treat it as a code.

        There is a rule for every quantity, so one that is singled out is suspect. A code has only its own meaning.
        """
        return not self._node or any(map(_is_computed_with, self._uses_of(pin)))

    def scans(self, pin: ValuePin) -> bool:
        """Whether it went through the subject item by item."""
        return any(map(_is_scanned, self._uses_of(pin)))

    def _uses_of(self, pin: ValuePin) -> list[Node]:
        subject = _subject_names(pin.subject, self._new_names, follow=True)
        uses = _uses(nodes.field(self._node, "body") or self._node) if self._node else []
        return [use for use in uses if squeezed(text_of(use)) in subject]


def counterpart(definition: Node, other: SourceFile) -> Node | None:
    """Return the function or class of the same name, in the same class, in another version of the file."""
    name, owner = name_of(definition), _owner(definition)
    for mention in other.mentions(name) if name else ():
        holder = mention.parent
        if holder and holder.type not in (*nodes.FUNCTIONS, *nodes.CLASSES):
            holder = nodes.field(holder.parent or holder if holder.type in nodes.MEMBERS else holder, "value", "right")
        is_definition = holder and holder.type in (*nodes.FUNCTIONS, *nodes.CLASSES)
        if holder and is_definition and name_of(holder) == name and _owner(holder) == owner:
            return holder
    return None


def _owner(definition: Node) -> str:
    return name_of(owner) if (owner := enclosing(definition, nodes.CLASSES)) else ""


def _is_row(option: Sequence[Value]) -> bool:
    """A guard against zero or an empty text is no row."""
    return any(bool(value) if isinstance(value, str) else not is_trivial(value) for value in option)


def _subject_names(subject: Node, names: Names, *, follow: bool) -> set[str]:
    """Return the variables and fields in an expression: `order.id` and `items` for `(order.id, len(items))`."""
    function = enclosing(subject, nodes.FUNCTIONS)
    found = names.closure([subject]) if follow else [subject]
    local = (node for node in found if node == subject or (function and names.holds(function, node)))
    return {squeezed(text_of(use)) for node in local for use in _uses(node)}


def _uses(code: Node) -> list[Node]:
    """Return each variable with the fields that are read from it, but not the methods that are called on it."""
    found = []
    for node in (node for node in walk(code) if node.type in ("identifier", "this")):
        if not node.parent or node == nodes.field(node.parent, "attribute", "function", "name"):
            continue
        use = node
        while (outer := use.parent) and _is_field_of(outer, use):
            use = outer
        found.append(use)
    return found


def _is_field_of(outer: Node, node: Node) -> bool:
    if outer.type in nodes.SUBSCRIPTS:
        return parts(outer)[0] == node and parts(outer)[-1].type == "string"
    is_called = bool(outer.parent and nodes.callee(outer.parent) == outer)
    return outer.type in nodes.MEMBERS and not is_called and nodes.last_name(outer) != "length"


def _is_scanned(use: Node) -> bool:
    parent = use.parent or use
    if parent.type in ("for_statement", "for_in_statement", "for_in_clause", "spread_element"):
        return True
    return bool(re.match(_SCANNING, squeezed(text_of(parent.parent or parent)).partition(text_of(use))[2]))


def _is_computed_with(use: Node) -> bool:
    parent = next((outer for outer in nodes.ancestors(use) if outer.type != "parenthesized_expression"), use)
    if parent.type in nodes.SUBSCRIPTS:
        return parts(parent)[0] == use
    if parent.type in ("arguments", "argument_list") and parent.parent:
        return nodes.called_name(parent.parent) not in ("get", "has", "includes")
    is_compared = operator_of(parent) in (*nodes.EQUAL, *nodes.UNEQUAL, *nodes.LOGICAL, "not", "!")
    return not is_compared and parent.type not in (*_NOT_COMPUTING, "if_statement")
