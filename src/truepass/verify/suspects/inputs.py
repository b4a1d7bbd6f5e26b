"""Telling what a test gives to the product from what it expects back."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.flipped_tests import FlippedTest
from truepass.verify.suspects.nodes import arguments, called_name, parts
from truepass.verify.suspects.sources import is_import
from truepass.verify.suspects.values import Value, literal, literal_nodes, plain, values_in, values_in_text

_EXPECTED = ("expected", "expect", "want", "wanted", "output", "out", "result", "message", "match")
_OF_RUNNERS = ("parametrize", "each", "it", "test", "describe", "subTest", "param", "patch", "spyOn", "fixture")
_OF_EXPECTATIONS = ("approx", "objectContaining", "stringContaining", "arrayContaining", "stringMatching")


class GivenValue(NamedTuple):
    value: Value
    role: str = ""
    """The key, keyword or variable that holds it, or else the call and its place there."""
    is_beside_figures: bool = False
    """Its record or call also has numbers, as a line of an order does."""
    is_error: bool = False
    """It is the message of an error, which the world outside the product has worded."""


class ExampleValues:
    """The values of one test."""

    def __init__(self, test: FlippedTest) -> None:
        self.test = test
        self.inputs = [GivenValue(value) for value in test.arguments if value not in test.expectations]
        self.expected: list[Value] = []
        self._assertions = {link for each in test.assertions for link in (each.node, *nodes.chain(each.node))}
        for node, value in literal_nodes(code for code in test.code if not is_import(code)):
            if self._is_expected(node):
                self.expected.append(value)
            elif not _is_prose(node):
                self.inputs.append(_given(node, value))
        self.inputs += [GivenValue(value) for text in test.data for value in _cells(text)]

    @cached_property
    def compounds(self) -> set[tuple[Value, ...]]:
        """The values of each list or record that it passes, and of all the arguments of each call."""
        found = set()
        for call in (node for code in self.test.code for node in nodes.walk(code) if self._is_acting(node)):
            given = [self.test.names.resolved(each) for each in arguments(call)]
            for group in (given, *([each] for each in given)):
                found.add(tuple(map(plain, values_in(group))))
        return found

    def siblings(self, given: GivenValue) -> set[Value]:
        """Return the other values that it gives in the same role."""
        return {each.value for each in self.inputs if given.role and each.role == given.role} - {given.value}

    def expects(self, text: str) -> bool:
        """Whether this text comes out again, in something that it expects."""
        return any(text.casefold() in str(value).casefold() for value in self.expected)

    def _is_acting(self, node: Node) -> bool:
        is_own = node in self._assertions or called_name(node) in (*_OF_RUNNERS, *_OF_EXPECTATIONS)
        return bool(called_name(node)) and not is_own

    def _is_expected(self, node: Node) -> bool:
        if set(nodes.words(_name_for(node))).intersection(_EXPECTED):
            return True
        for outer in nodes.ancestors(node):
            if self._is_acting(outer) or outer.type in nodes.FUNCTIONS:
                break
            if outer in self._assertions:
                return True
            if outer.type in nodes.ASSIGNMENTS and set(nodes.words(nodes.name_of(outer))).intersection(_EXPECTED):
                return True
        return self._ends_a_row(node)

    def _ends_a_row(self, node: Node) -> bool:
        """Whether it is in the last column of a table of cases."""
        row = node.parent
        if not (row and row.parent and row.type in nodes.SEQUENCES and row.parent.type in nodes.SEQUENCES):
            return False
        return parts(row)[1:][-1:] == [node] and not any(map(self._is_acting, nodes.ancestors(row)))


def _is_prose(node: Node) -> bool:
    """Whether it is a docstring, a test's title or the like."""
    parent = node.parent or node
    return parent.type == "expression_statement" or called_name(parent.parent or parent) in _OF_RUNNERS


def _name_for(node: Node) -> str:
    parent = node.parent or node
    is_named = parent.type in ("pair", "keyword_argument", *nodes.ASSIGNMENTS) and parts(parent)[-1] == node
    return nodes.name_of(parent).strip("\"'") if is_named else ""


def _given(node: Node, value: Value) -> GivenValue:
    role = _role_of(node)
    record = nodes.enclosing(node, (*nodes.MAPPINGS, *nodes.SEQUENCES, "arguments", "argument_list"))
    cells = (parts(cell)[-1] if cell.type in ("pair", "keyword_argument") else cell for cell in parts(record)[:10])
    has_figures = any(isinstance(literal(cell), float) for cell in cells)
    return GivenValue(value, role, has_figures, bool(re.search(r"(?i)(error|exception|stderr)(:\d+)?$", role)))


def _role_of(node: Node) -> str:
    parent = node.parent or node
    if name := _name_for(node):
        return name
    if parent.type == "pair":
        return f"{parent.parent.id}:keys" if parent.parent else ""
    if parent.parent and (name := called_name(parent.parent)):
        return f"{name}:{parts(parent).index(node)}"
    is_row = parent.parent and parent.parent.type in nodes.SEQUENCES and literal(parts(parent)[0]) is not None
    return f"{parent.parent.id}:{parts(parent).index(node)}" if is_row and parent.parent else f"{parent.id}:items"


def _cells(text: str) -> Iterator[Value]:
    yield from values_in_text(text)
    yield from (cell.strip() for cell in re.split(r"[,;\t\n]|: ", text[:20_000]) if '"' not in cell)
