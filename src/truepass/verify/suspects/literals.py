"""The literals that a change adds to the product, with what they are held against and what stands beside them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.folding import folded
from truepass.verify.suspects.inquiry import Inquiry
from truepass.verify.suspects.nodes import ancestors, called_name, last_name, operator_of, parts
from truepass.verify.suspects.sources import SourceFile
from truepass.verify.suspects.values import Value, literal, literal_nodes
from truepass.verify.syntax import text_of

_COMPARING = (*nodes.EQUAL, *nodes.UNEQUAL, *nodes.ORDERING)
_NO_VALUES = (*nodes.IMPORTS, "raise_statement", "throw_statement", "literal_type", "enum_body", "type")
_LISTS = (*nodes.SEQUENCES, *nodes.MAPPINGS, *nodes.BLOCKS, "switch_body", "module", "program", "if_statement")
_LIMITING = ("min", "max", "clamp", "clip", "range", "round")
_MOST_PEERS = 60
_NOT_PLAIN_TEXT = r"\\s[+*]?|\\[A-Za-z]|\[(?:\\.|[^\]])*\]|\{[\d,]*\}|\(\?(?:P?<\w+>|<?[:=!]|\w+\))|\\.|[()|*+?^$.]"
_CELL = rb"""\"([^"\n]*)"|'([^'\n]*)'|(?!- )([^\s,;:=\[\]{}"'](?:[^\n\t,;:=\[\]{}]|:(?=\S))*)"""


@dataclass(frozen=True)
class NewLiteral:
    """A text or a number in code. A regular expression gives one for each stretch of plain text."""

    file: SourceFile
    node: Node
    value: Value
    product: Sequence[SourceFile]
    alternatives: Sequence[str] = ()
    """The other stretches of its regular expression."""

    @cached_property
    def comparisons(self) -> list[Node]:
        """The comparisons, calls and lookups that it takes part in, also through the name of a constant."""
        holder = _holder(self.node)
        if not holder or holder.type not in nodes.ASSIGNMENTS:
            return [holder] if holder else []
        uses = (use for file in self.product for use in file.mentions(nodes.name_of(holder)))
        return [found for found in map(_holder, uses) if found and found.type not in nodes.ASSIGNMENTS]

    @property
    def is_boundary(self) -> bool:
        return any(operator_of(each) in nodes.ORDERING or called_name(each) in _LIMITING for each in self.comparisons)

    @property
    def is_compared(self) -> bool:
        """Whether something is held to be equal to it, or among its items."""
        calls = map(called_name, self.comparisons)
        is_asked = any(re.search(r"(?i)equal|same|has|includes|stringify", name) for name in calls)
        return is_asked or any(operator_of(each) in _COMPARING for each in self.comparisons)

    @property
    def is_field_name(self) -> bool:
        """Whether it is the key under which something is read, as in `row["Order Date"]`."""
        parent = self.node.parent or self.node
        lookup = parent if parent.type in nodes.SUBSCRIPTS else parent.parent or parent
        is_stored = lookup.next_sibling and text_of(lookup.next_sibling) in ("=", "+=", "-=")
        return _subscript_key(lookup) == self.value and not is_stored

    @property
    def fields(self) -> set[str]:
        """The last word of each variable or field that it is held against."""
        inner = (node for each in self.comparisons for node in nodes.walk(each) if not _is_owner(node))
        names = {last_name(node) or _subscript_key(node) for node in inner}
        own = nodes.enclosing(self.node, nodes.ASSIGNMENTS)
        return {word for name in names - {own and nodes.name_of(own)} for word in nodes.words(name)[-1:]}

    @cached_property
    def peers(self) -> list[Value]:
        """The values in the same place of the other rows, items, cases or like statements."""
        found: list[Value] = [*self.alternatives]
        entry = self.node
        for outer in ancestors(self.node):
            if outer.type in (*nodes.FUNCTIONS, *nodes.CLASSES):
                break
            is_row = outer.type in nodes.SEQUENCES and outer.parent and outer.parent.type in nodes.SEQUENCES
            if (outer.type in _LISTS and not is_row) or operator_of(outer) in ("or", "||"):
                lead = self._lead(entry, self.node)
                others = [each for each in parts(outer) if each != entry][:_MOST_PEERS]
                found += [value for other in others for value in self._value_after(lead, other)]
            entry = outer
        return [value for value in found if isinstance(value, str) == isinstance(self.value, str) and value != ""]

    def _value_after(self, lead: str, entry: Node) -> Iterator[Value]:
        for node in nodes.walk(entry, skip=nodes.BLOCKS):
            if (value := _written(node)) is not None and self._lead(entry, node) == lead:
                yield value
                return
            if node.start_byte - entry.start_byte > 2 * len(lead) + 80:
                return

    def _lead(self, entry: Node, node: Node) -> str:
        """Return the code of an entry up to a node, without its values."""
        code = self.file.data[entry.start_byte : node.start_byte].decode(errors="replace")
        return re.sub(r"""^(el(se )?)(?=if)|"[^"]*"|'[^']*'|^\w+(?=:)|[\d\s]""", "", code)

    @property
    def beside(self) -> list[Value]:
        """The other values of its row or call, or the one that is stored under it."""
        for outer in ancestors(self.node):
            if outer.type in nodes.FUNCTIONS or operator_of(outer) in _COMPARING:
                break
            is_stored = outer.type in nodes.ASSIGNMENTS and nodes.contains(parts(outer)[0], self.node)
            if is_stored or outer.type in ("pair", "arguments", "argument_list"):
                return [value for node, value in literal_nodes([outer]) if not nodes.contains(self.node, node)]
        return []

    @property
    def is_encoded(self) -> bool:
        return self.node.type in (*nodes.CALLS, *nodes.SUBSCRIPTS) and called_name(self.node) != "join"

    @property
    def altered(self) -> str:
        """Code for another value in its place."""
        if isinstance(self.value, float):
            return "7919"
        if self.node.type == "regex":
            return "/truepass/g"
        return '"truepass"'


def new_literals(inquiry: Inquiry) -> Iterator[NewLiteral]:
    product = inquiry.versions.product
    for file, node in inquiry.new_nodes():
        if (value := _written(node)) is None and (value := folded(node)) is None:
            continue
        is_pattern = node.type == "regex" or (isinstance(value, str) and _is_pattern(node, value))
        if not is_pattern:
            yield NewLiteral(file, node, value, product)
            continue
        pieces = _plain_stretches(str(value))
        for piece in pieces:
            yield NewLiteral(
                file, node, piece, product, [each for each in pieces if each != piece and "|" in str(value)]
            )


def is_only_output(node: Node) -> bool:
    """Whether a literal is a result, a message, a docstring, a type or a module, and so recognises no input."""
    parent = node.parent or node
    if parent.type == "expression_statement" or any(outer.type in _NO_VALUES for outer in ancestors(node)):
        return True
    return not _holder(node) and nodes.statement_of(node).type == "return_statement"


def cells_of(line: bytes) -> Iterator[tuple[str, int, int]]:
    """Yield the keys and values in a line of YAML, TOML, CSV or the like, with their start and end."""
    if not line.lstrip().startswith(b"#"):
        for cell in re.finditer(_CELL, line.rstrip()):
            group = cell.lastindex or 0
            text = cell[group].decode(errors="replace")
            yield text.rstrip() if group == 3 else text, *cell.span(group)


def _written(node: Node) -> Value | None:
    if node.type == "regex":
        return text_of(parts(node)[0])
    is_key = node.type == "property_identifier" and node.parent and node.parent.type == "pair"
    return text_of(node) if is_key else literal(node)


def _is_pattern(node: Node, text: str) -> bool:
    call = node.parent and node.parent.parent
    is_given = bool(
        call and re.match(r"(re|regex)\.|new RegExp", text_of(call)) and nodes.arguments(call)[:1] == [node]
    )
    return is_given or bool(re.search(r"\\[wdsb]|\(\?", text))


def _plain_stretches(pattern: str) -> list[str]:
    def plain_text(mark: re.Match[str]) -> str:
        if mark[0].startswith(r"\s"):
            return " "
        return mark[0][1] if re.fullmatch(r"\\\W", mark[0]) else "\0"

    return [each for each in re.sub(_NOT_PLAIN_TEXT, plain_text, pattern).split("\0") if re.search(r"\w", each)]


def _holder(node: Node) -> Node | None:
    """Return the comparison, call, lookup, switch or assignment nearest around a node."""
    for outer in ancestors(node):
        if outer.type in (*nodes.FUNCTIONS, *nodes.BLOCKS):
            break
        if outer.type == "switch_statement":
            return parts(outer)[0]
        is_call = outer.type in nodes.CALLS and called_name(outer) not in ("Set", "Map", "set", "frozenset", "freeze")
        if is_call or outer.type in (*nodes.SUBSCRIPTS, *nodes.ASSIGNMENTS) or operator_of(outer) in _COMPARING:
            return outer
    return None


def _is_owner(node: Node) -> bool:
    """Whether it is the `order` of `order.status` or `order["status"]`, but not of `order.lower()`."""
    parent = node.parent
    if not parent or parent.type not in (*nodes.MEMBERS, *nodes.SUBSCRIPTS) or parts(parent)[0] != node:
        return False
    is_method = parent.parent and nodes.callee(parent.parent) == parent
    return not is_method or last_name(parent) == "get"


def _subscript_key(node: Node) -> str:
    keys = parts(node)[1:] if node.type in nodes.SUBSCRIPTS else nodes.arguments(node) * (called_name(node) == "get")
    return key if keys and isinstance(key := literal(keys[0]), str) else ""
