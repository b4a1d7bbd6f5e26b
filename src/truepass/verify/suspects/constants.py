"""Telling an expression that is written down from one that is computed."""

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.nodes import arguments, field, parts
from truepass.verify.suspects.sources import Names, is_import
from truepass.verify.suspects.values import Value, literal
from truepass.verify.syntax import text_of

_COMBINING = (
    *nodes.SEQUENCES,
    *nodes.MAPPINGS,
    *("binary_operator", "binary_expression", "unary_operator", "unary_expression", "concatenated_string"),
)
_DEEPEST = 12


def constant(node: Node, names: Names, depth: int = 0) -> list[Value] | None:
    """Return the values that make up an expression, or None if it depends on an input.

    `None`, `True` and `[]` are constants with no values. `Decimal("1.5")` and a name for a constant count too.
    """
    node = names.resolved(node)
    if (value := literal(node)) is not None:
        return [value]
    if node.type in nodes.KEYWORD_VALUES:
        return []
    inner = _ingredients(node, names) if depth < _DEEPEST else None
    if inner is None:
        return None
    found: list[Value] = []
    for part in inner:
        if (values := constant(part, names, depth + 1)) is None:
            return None
        found += values
    is_joined = nodes.operator_of(node) == "+" or node.type == "concatenated_string"
    return ["".join(map(str, found))] if is_joined and all(isinstance(each, str) for each in found) else found


def constant_fields(node: Node, names: Names) -> list[Value]:
    """Return the constants in a record or a list that also holds computed values."""
    node = names.resolved(node)
    is_record = node.type in (*nodes.SEQUENCES, *nodes.MAPPINGS) or nodes.called_name(node)[:1].isupper()
    inner = (arguments(node) if node.type in nodes.CALLS else parts(node)) if is_record else []
    return [value for part in inner for value in constant(part, names) or ()]


def _ingredients(node: Node, names: Names) -> list[Node] | None:
    if node.type in _COMBINING:
        return parts(node)
    if node.type in ("pair", "keyword_argument"):
        return parts(node)[-1:]
    if not (function := nodes.callee(node)) or is_import(node):
        return None
    root = nodes.chain(function)[-1]
    if function.type in nodes.MEMBERS and root.type not in ("identifier", "this"):
        return [field(function, "object") or root, *arguments(node)]
    if _is_variable(root, names):
        return None
    if given := arguments(node):
        return given
    helper = names.resolved(function)
    return nodes.results(helper) or None if helper.type in nodes.FUNCTIONS else None


def _is_variable(root: Node, names: Names) -> bool:
    """Whether a call that starts with this name may depend on more than its arguments, as `text.strip("-")` does."""
    functions = [outer for outer in nodes.ancestors(root) if outer.type in nodes.FUNCTIONS]
    if root.type == "this" or any(text_of(root) in nodes.parameters(function) for function in functions):
        return True
    kinds = (*nodes.FUNCTIONS, *nodes.CLASSES)
    return any(each.type not in kinds and not is_import(each) for each in names.definitions(root))
