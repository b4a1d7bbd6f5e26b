"""The parts of a script that can be seen to run: statements, arrow functions' expressions, and class fields."""

import re
from collections.abc import Collection, Iterator
from enum import Enum
from typing import NamedTuple

from tree_sitter import Node

_LISTS = {"program", "statement_block", "switch_case", "switch_default"}
_WITH_BODY = {"for_statement", "for_in_statement", "while_statement", "do_statement", "with_statement"}
_DECLARED_FUNCTIONS = {"function_declaration", "generator_function_declaration"}
_FUNCTIONS = {"arrow_function", "function_expression", "generator_function", "method_definition", *_DECLARED_FUNCTIONS}
_CLASSES = {"class", "class_declaration", "abstract_class_declaration"}
_ONLY_TYPES = {"ambient_declaration", "interface_declaration", "type_alias_declaration", "function_signature"}
_NO_STEPS = {"comment", "html_comment", "hash_bang_line", "empty_statement", "statement_block"}
_WRAPPERS = {"expression_statement", "parenthesized_expression", "as_expression", "satisfies_expression"}
_AWAITS_OPERAND = {b"new", b"await", b"typeof", b"void", b"delete", b"let", b"const", b"var", b"export", b"import"}
_CONTINUATION = re.compile(rb"[(\[`+\-/<]|(in|instanceof|as|satisfies)\b")
_VALUE_FIELDS = {
    "export_statement": ("declaration", "value"),
    "variable_declarator": ("value",),
    "assignment_expression": ("right",),
    "public_field_definition": ("value",),
    "pair": ("value",),
}


class StepKind(Enum):
    LISTED = "a statement among others"
    BARE = "a statement that is the body of a condition or a loop, without braces"
    ARROW = "the expression of an arrow function"
    FIELD = "a class field"


class Step(NamedTuple):
    node: Node
    kind: StepKind


def steps_of(root: Node) -> list[Step]:
    """Return the steps in the order in which they start, an outer one before those inside it."""
    steps = []
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type not in _ONLY_TYPES:
            steps.extend(_steps_directly_in(node))
            waiting.extend(node.named_children)
    return sorted(steps, key=lambda step: (step.node.start_byte, -step.node.end_byte))


def _steps_directly_in(node: Node) -> Iterator[Step]:
    children: list[Node | None]
    if node.type in _LISTS:
        label = node.child_by_field_name("value")
        children, kind = [child for child in node.named_children if child != label], StepKind.LISTED
    elif node.type in _WITH_BODY:
        children, kind = [node.child_by_field_name("body")], StepKind.BARE
    elif node.type == "if_statement":
        children, kind = [node.child_by_field_name("consequence")], StepKind.BARE
    elif node.type == "else_clause":
        children, kind = [*node.named_children], StepKind.BARE
    elif node.type == "arrow_function":
        children, kind = [node.child_by_field_name("body")], StepKind.ARROW
    elif node.type == "public_field_definition":
        children, kind = [node], StepKind.FIELD
    else:
        return
    yield from (Step(child, kind) for child in children if child and child.type not in _NO_STEPS)


def mark_place(step: Step) -> int | None:
    """Return the byte at which a mark for the step goes, or None if it can have none.

    This is the end of the token before it, which is mostly on an earlier line. So the step keeps its columns, by which
    stack traces are mapped and `assert` finds the text of its message.
    """
    if step.kind is StepKind.FIELD:
        value = step.node.child_by_field_name("value")
        # A function takes the field's name only if nothing stands between them.
        if not value or _value_of(value).type in _FUNCTIONS | _CLASSES:
            return None
        return _place_before(value)
    if _does_nothing(step) or (step.kind is StepKind.LISTED and _may_continue_expression(step.node)):
        return None
    return _place_before(step.node)


def _place_before(node: Node) -> int:
    token = _token_before(node)
    return token.end_byte if token else node.start_byte


def _token_before(node: Node) -> Node | None:
    before = node.prev_sibling
    while before and before.is_extra:
        before = before.prev_sibling
    if not before or before.type == "hash_bang_line":
        return None
    while before.children:
        before = next(child for child in reversed(before.children) if not child.is_extra)
    return before


def _may_continue_expression(statement: Node) -> bool:
    """The grammar can take a comment inside an expression for the end of a statement that has no semicolon."""
    token = _token_before(statement)
    if not token or token.type in (";", "{", "}", ":"):
        return False
    return token.text in _AWAITS_OPERAND or bool(_CONTINUATION.match(statement.text or b""))


def _does_nothing(step: Step) -> bool:
    """Tell a directive such as "use strict", a declared function or a type."""
    if step.kind is StepKind.ARROW:
        return False
    node = step.node.child_by_field_name("declaration") or step.node
    if node.type == "expression_statement":
        return node.children[0].type == "string"
    if node.type in ("import_statement", "export_statement"):
        return node.children[1].type == "type"
    return node.type in _ONLY_TYPES | _DECLARED_FUNCTIONS


def lines_shown(steps: list[Step], watched: Collection[int]) -> dict[Node, set[int]]:
    """Return, by the node of each step, the watched lines that have run once it starts.

    A line that only defines a function has run when the function is entered.
    """
    shown: dict[Node, set[int]] = {step.node: set() for step in steps}
    for step in steps:
        line = _first_line(step)
        if line in watched:
            for node in _stand_ins(step):
                if node in shown:
                    shown[node].add(line)
    return {step.node: shown[step.node] for step in steps if shown[step.node] and not _does_nothing(step)}


def _first_line(step: Step) -> int:
    whole = step.node.parent if step.kind is StepKind.ARROW else step.node
    return (whole or step.node).start_point.row + 1


def _stand_ins(step: Step) -> list[Node]:
    """Return the nodes of the steps that show that this step's line ran."""
    if step.kind is StepKind.ARROW or _begins_function(step.node):
        return [step.node]
    value = _value_of(step.node)
    if value.type in _FUNCTIONS:
        return _entries(value)
    members = value.child_by_field_name("body") if value.type in _CLASSES else value
    is_one_line = step.node.start_point.row == step.node.end_point.row
    if is_one_line and members and members.type in ("object", "class_body"):
        values = [_value_of(member) for member in members.named_children]
        if values and all(each.type in _FUNCTIONS for each in values):
            return [entry for each in values for entry in _entries(each)]
    return [step.node]


def _begins_function(node: Node) -> bool:
    """Such a statement is watched to learn that the function was entered, whatever it defines."""
    block = node.parent
    if not block or not block.parent or block.parent.type not in _FUNCTIONS:
        return False
    before = (child for child in block.named_children if child.start_byte < node.start_byte and not child.is_extra)
    return all(_does_nothing(Step(child, StepKind.LISTED)) for child in before)


def _entries(function: Node) -> list[Node]:
    body = function.child_by_field_name("body")
    if not body:
        return []
    if body.type != "statement_block":
        return [body]
    # Later statements would not do, since the function may return before them.
    statements = (child for child in body.named_children if not child.is_extra)
    first = next((each for each in statements if not _does_nothing(Step(each, StepKind.LISTED))), None)
    return [first] if first else []


def _value_of(node: Node) -> Node:
    """Return what a declaration, an export or an assignment of one name gives that name, or else the node itself."""
    inner = None
    if node.type in _WRAPPERS or (node.type.endswith("_declaration") and _declares_one_variable(node)):
        inner = node.named_children[0]
    elif node.type in _VALUE_FIELDS:
        inner = next(filter(None, map(node.child_by_field_name, _VALUE_FIELDS[node.type])), None)
    return _value_of(inner) if inner else node


def _declares_one_variable(node: Node) -> bool:
    return [child.type for child in node.named_children if not child.is_extra] == ["variable_declarator"]
