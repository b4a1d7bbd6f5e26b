"""The functions, classes, methods and constants that a file defines."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.nodes import bare, field, name_of, parts
from truepass.verify.suspects.sources import SourceFile, is_import
from truepass.verify.suspects.values import literal
from truepass.verify.syntax import text_of

_TYPES = ("interface_declaration", "type_alias_declaration", "enum_declaration")
_HOLDERS = ("export_statement", "decorated_definition", "lexical_declaration", "variable_declaration")
_EXPORT_LISTS = ("__all__", "module.exports", "exports")


class Definition(NamedTuple):
    file: SourceFile
    name: str
    statement: Node
    """All of it, with `export` and decorators."""
    value: Node
    """The function or the class, or a constant's value."""
    owner: Node | None = None
    """The class of a member."""

    @property
    def key(self) -> tuple[str, str]:
        return name_of(self.owner) if self.owner else "", self.name


def definitions_of(file: SourceFile) -> Iterator[Definition]:
    """Yield what stands at the top of the file, and the members of its classes."""
    for statement in parts(file.root):
        if found := _definition(file, statement, None):
            yield found
            body = field(found.value, "body") if found.value.type in nodes.CLASSES else None
            yield from filter(None, (_definition(file, member, found.value) for member in parts(body)))


def new_definitions(file: SourceFile) -> list[Definition]:
    known = {definition.key for definition in definitions_of(file.old)} if file.old else set()
    return [definition for definition in definitions_of(file) if definition.key not in known]


def _definition(file: SourceFile, statement: Node, owner: Node | None) -> Definition | None:
    node = bare(statement)
    while node.type in _HOLDERS and parts(node):
        node = parts(node)[-1]
    if node.type in (*nodes.NAMED_FUNCTIONS, *nodes.CLASSES, *_TYPES):
        return Definition(file, name_of(node), statement, node, owner)
    value = field(node, "right", "value") if node.type in nodes.ASSIGNMENTS else None
    if not value or is_wiring(statement):
        return None
    target = parts(node)[0]
    is_own = target.type not in nodes.MEMBERS or nodes.field_text(target, "object").endswith(("exports", "prototype"))
    return Definition(file, name_of(node), statement, bare(value), owner) if is_own else None


def is_wiring(statement: Node) -> bool:
    """Whether a statement only imports or exports names, which does not use them."""
    node = bare(statement)
    if node.type == "export_statement":
        return all(part.type in ("export_clause", "string", "identifier", "namespace_export") for part in parts(node))
    if node.type in ("lexical_declaration", "variable_declaration"):
        node = parts(node)[0]
    if node.type in nodes.IMPORTS:
        return True
    value = field(node, "right", "value") if node.type in (*nodes.ASSIGNMENTS, "augmented_assignment") else None
    if not value:
        return False
    target = parts(node)[0]
    is_exported = text_of(target) in _EXPORT_LISTS or nodes.field_text(target, "object") in _EXPORT_LISTS
    has_code = any(inner.type in (*nodes.FUNCTIONS, *nodes.CALLS, "class") for inner in nodes.walk(value))
    return is_import(value) or (is_exported and not has_code and literal(value) is None)


def does_nothing(function: Node) -> bool:
    """Whether a function at most logs, and returns at most a constant or what it was given."""
    if function.type not in nodes.FUNCTIONS:
        return False
    given = nodes.parameters(function)
    for statement in map(bare, nodes.statements(field(function, "body"))):
        is_holder = statement.type in ("return_statement", "delete_statement") or nodes.operator_of(statement) == "void"
        for value in map(bare, parts(statement) if is_holder else [statement]):
            is_idle = value.type in ("pass_statement", "ellipsis", "empty_statement", *nodes.KEYWORD_VALUES)
            is_logged = nodes.called_name(value) in ("debug", "log", "info", "print")
            if not is_idle and not is_logged and text_of(value) not in given and not is_docstring(value):
                return False
    return True


def is_docstring(value: Node) -> bool:
    return value.type == "string" and bool(value.parent and value.parent.type == "expression_statement")
