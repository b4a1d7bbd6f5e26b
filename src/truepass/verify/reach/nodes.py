"""What a node of a Python, JavaScript or TypeScript syntax tree is to reach: a statement, a function, or nothing."""

import re
from collections.abc import Iterator

from tree_sitter import Node

FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "generator_function_declaration", "method_definition"}
    | {"function_expression", "generator_function", "arrow_function"}
)
CLASSES = frozenset({"class_definition", "class_declaration", "abstract_class_declaration"})
NEVER_RUN = frozenset(
    {"global_statement", "nonlocal_statement", "future_import_statement", "type_alias_statement", "empty_statement"}
    | {"interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"}
    | {"method_signature", "abstract_method_signature", "index_signature", "hash_bang_line"}
)
"""These leave no instruction behind."""
_OTHER_STATEMENTS = frozenset({"function_definition", "class_definition", "elif_clause", "except_clause"})
_PUNCTUATION = frozenset({"(", ")", "[", "]", "{", "}", ",", ";", ":", "else", "finally"})
_WHOLE_TOKENS = ("string_content", "regex")
"""These have text of their own between their children."""


def is_statement(node: Node) -> bool:
    """Whether the node is executed as a whole. So is a class's field, and an arrow function's expression."""
    kind, parent = node.type, node.parent
    if parent is None or not node.is_named:
        return False
    if parent.type == "arrow_function":
        return kind != "statement_block" and node == parent.child_by_field_name("body")
    if parent.type in ("export_statement", "for_statement") and node != parent.child_by_field_name("body"):
        return False
    return kind in _OTHER_STATEMENTS or kind.endswith(("_statement", "_declaration", "_field_definition"))


def statement_of(token: Node) -> Node | None:
    """Return the innermost statement that holds the token. None for a bracket, and for code that is never run."""
    if token.type in _PUNCTUATION:
        return None
    found, node = None, token.parent
    if is_statement(token):
        found = token
    while node:
        if _is_never_run(node):
            return None
        if found is None and node.type == "decorated_definition":
            found = node.child_by_field_name("definition")
        elif found is None and node.type == "method_definition":
            # A method's head is no statement, so its first one stands for it.
            if (found := first_statement(node)) is None:
                return None
        elif found is None and is_statement(node):
            found = node
        node = node.parent
    return found


def _is_never_run(node: Node) -> bool:
    kind = node.type
    if kind == "if_statement":
        condition = node.child_by_field_name("condition")
        return bool(condition and re.fullmatch(rb"(\w+\.)?TYPE_CHECKING", condition.text or b""))
    if kind == "expression_statement":
        first = node.children[0]
        return is_docstring(node) or (first.type == "assignment" and not first.child_by_field_name("right"))
    if kind in ("import_statement", "export_statement"):
        return any(child.type == "type" or child.type in NEVER_RUN for child in node.children)
    return kind in NEVER_RUN or (kind == "public_field_definition" and not node.child_by_field_name("value"))


def is_docstring(node: Node) -> bool:
    """Whether the statement is only a string, as a docstring and "use strict" are."""
    if node.type != "expression_statement" or node.named_child_count != 1:
        return False
    string = node.children[0]
    return string.type == "string" and not any(part.type == "interpolation" for part in string.children)


def only_defines(statement: Node) -> bool:
    """Whether the statement makes a function or a class, and does nothing else."""
    inner = unwrapped(statement)
    if inner.type in FUNCTIONS or inner.type in CLASSES:
        return True
    return inner.type == "pass_statement" and function_around(inner) is None


def unwrapped(statement: Node) -> Node:
    """Return what a statement exports or decorates, or the function that it gives a name. Else the statement itself."""
    inner = statement.child_by_field_name("declaration") or statement.child_by_field_name("definition") or statement
    if inner.type == "lexical_declaration" and inner.named_child_count == 1:
        value = inner.named_children[0].child_by_field_name("value")
        return value if value and value.type in FUNCTIONS else inner
    return inner


def function_around(node: Node) -> Node | None:
    parent = node.parent
    while parent and parent.type not in FUNCTIONS:
        parent = parent.parent
    return parent


def first_statement(holder: Node) -> Node | None:
    """Return the first statement that runs in the body of a function or a clause."""
    body = holder.child_by_field_name("body") or _block_of(holder)
    if body is None or body.type not in ("block", "statement_block"):
        return body
    for child in body.named_children:
        statement = child.child_by_field_name("definition") or child
        # JavaScript hoists a function's declaration, so it does not run where it stands.
        is_hoisted = statement.type.endswith("function_declaration")
        if is_statement(statement) and not is_hoisted and not _is_never_run(statement):
            return statement
    return None


def _block_of(node: Node) -> Node | None:
    return next((child for child in node.children if child.type == "block"), None)


def line_of(statement: Node) -> int:
    return statement.start_point.row + 1


def last_line_of_head(statement: Node) -> int:
    """Return the line of the colon that ends a Python statement's head, or else the statement's last line."""
    colon = next((child for child in statement.children if child.type == ":"), statement)
    return colon.end_point.row + 1


def is_token(node: Node) -> bool:
    return node.child_count == 0 or node.type in _WHOLE_TOKENS


def tokens_in(root: Node, rows: range) -> Iterator[Node]:
    """Yield the tokens that touch these rows, in order, without comments."""
    waiting = [root] if rows and root.child_count else []
    while waiting:
        node = waiting.pop()
        if node.end_point.row < rows.start or node.start_point.row >= rows.stop or node.is_extra:
            continue
        if is_token(node):
            yield node
        else:
            waiting += reversed(node.children)
