"""Small wrong versions of chosen lines of Python, JavaScript and TypeScript."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tree_sitter import Node

from truepass.verify.syntax import syntax_tree, text_of

_FLIPPED = {
    "==": "!=",
    "===": "!==",
    "<": ">=",
    ">": "<=",
    "is": "is not",
    "in": "not in",
    "!=": "==",
    "!==": "===",
    ">=": "<",
    "<=": ">",
    "is not": "is",
    "not in": "in",
    "and": "or",
    "or": "and",
    "&&": "||",
    "||": "&&",
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "//": "*",
    "+=": "-=",
    "-=": "+=",
}
_OPPOSITE = {"True": "False", "False": "True", "true": "false", "false": "true"}
_OPERATIONS = (
    *("comparison_operator", "boolean_operator", "binary_operator", "augmented_assignment"),
    *("binary_expression", "augmented_assignment_expression"),
)
_PLAIN_RESULTS = ("none", "null", "undefined", "comment", "true", "false", "integer", "float", "number", "string")
_DEFINITIONS = ("function_definition", "function_declaration", "method_definition", "variable_declarator")
# Nothing in these is behaviour that a check should pin down.
_INERT = (
    *("comment", "import_statement", "import_from_statement", "future_import_statement", "type", "type_annotation"),
    *("interface_declaration", "type_alias_declaration", "type_arguments", "ambient_declaration", "assert_statement"),
    *("raise_statement", "throw_statement"),
)
_INERT_CALL = re.compile(
    rb"((self|this)\.)?_?((log|logger|logging|LOG|LOGGER)\.|warnings\.warn|console\.(debug|info|warn|trace)|require\()"
    rb"|__(all|version)__\b|if (TYPE_CHECKING|__name__)\b|import\("
)


class Mutation(NamedTuple):
    line: int
    kind: str
    """`operator`, `constant`, `call`, `condition` or `result`."""
    old: str
    new: str
    start: int
    end: int
    within: str
    """The name of the function around it."""


class _NodeEdit(NamedTuple):
    kind: str
    target: Node
    new: str


def mutations(path: str, source: bytes, lines: Collection[int]) -> list[Mutation]:
    """Return the mutations that start on these lines, counted from 1. Other languages have none."""
    if not (root := syntax_tree(path, source)):
        return []
    found = []
    pending = [(root, "")]
    while pending:
        node, within = pending.pop()
        if _is_inert(node, source):
            continue
        if node.type in _DEFINITIONS and (name := node.child_by_field_name("name")):
            within = within or text_of(name)
        for kind, target, new in _edits(node, python=path.endswith(".py")):
            if (line := target.start_point.row + 1) in lines:
                found.append(Mutation(line, kind, text_of(target), new, target.start_byte, target.end_byte, within))
        if node.type not in ("string", "template_string"):
            # Text that stands alone is a docstring or a directive.
            is_bare = node.type in ("expression_statement", "export_statement")
            children = [child for child in node.named_children if not (is_bare and child.type == "string")]
            pending += [(child, within) for child in reversed(children)]
    return found


def _edits(node: Node, *, python: bool) -> Iterator[_NodeEdit]:
    """Yield the wrong versions of this node itself. Those of its children are left to the caller."""
    if node.type in _OPERATIONS:
        yield from _flipped_operators(node, python=python)
    elif (constant := _other_constant(node)) is not None:
        yield _NodeEdit("constant", node, constant)
    elif node.type in ("if_statement", "elif_clause"):
        yield from _negated_condition(node, python=python)
    elif node.named_children:
        first = node.named_children[0]
        if node.type == "expression_statement" and _is_call(first):
            yield _NodeEdit("call", node, "pass" if python else ";")
        elif node.type == "return_statement" and first.type not in _PLAIN_RESULTS:
            yield _NodeEdit("result", first, "None" if python else "undefined")


def _flipped_operators(operation: Node, *, python: bool) -> Iterator[_NodeEdit]:
    # JavaScript has no `not in`.
    unfit = set() if python else {"in"}
    if any(child.type in ("string", "template_string", "list") for child in operation.named_children):
        # Subtracting from text only crashes, which any check notices.
        unfit |= {"+", "+=", "*", "/"}
    for operator in operation.children:
        if operator.type in _FLIPPED and operator.type not in unfit:
            yield _NodeEdit("operator", operator, _FLIPPED[operator.type])


def _other_constant(node: Node) -> str | None:
    """Return the opposite of a boolean, a number plus one, or a string with `XX` at its start."""
    if node.type in ("true", "false"):
        return _OPPOSITE[text_of(node)]
    if node.type in ("integer", "float", "number"):
        number = re.fullmatch(r"(\d{1,100})(\.\d*)?", text_of(node).replace("_", ""))
        return f"{int(number[1]) + 1}{number[2] or ''}" if number else None
    if node.type == "string":
        return re.sub(r"""^\w*('''|\"\"\"|['"])""", r"\g<0>XX", text_of(node))
    return None


def _negated_condition(statement: Node, *, python: bool) -> Iterator[_NodeEdit]:
    condition = statement.child_by_field_name("condition")
    # Flipping its operator already negates a comparison.
    if condition and not re.search(r"[=<>]| (is|in) ", text_of(condition)):
        yield _NodeEdit("condition", condition, f"not ({text_of(condition)})" if python else f"(!{text_of(condition)})")


def _is_call(node: Node) -> bool:
    inner = next(iter(node.named_children), node) if node.type in ("await", "await_expression") else node
    return inner.type in ("call", "call_expression")


def _is_inert(node: Node, source: bytes) -> bool:
    if node.type in _INERT:
        return True
    is_code = node.type in ("expression_statement", "call", "call_expression", "if_statement")
    return is_code and bool(_INERT_CALL.match(source, node.start_byte))
