"""Comparing two versions of a file by what runs when it is loaded, and function by function."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from truepass.verify.reach import nodes

# These decorators change how a function is called, and hand it to nobody.
_PLAIN_DECORATOR = rb"@(staticmethod|classmethod|property|\w+\.setter|(\w+\.)?(wraps\(\w+\)|override|contextmanager))"
_PLAIN_CALL = rb"(re\.compile|frozenset|new (Set|Map|RegExp))\("
_IMPORTS = ("import_statement", "import_from_statement")
# Comments that an interpreter or a compiler obeys.
_DIRECTIVE = rb"#!|#.*coding[:=]|.*@(ts-|jsx)"
# Each of these changes a function without being executed.
_ACTS_AT_A_DISTANCE = nodes.NEVER_RUN | {"yield", "function_declaration", "generator_function_declaration"}


@dataclass
class OutlineDifference:
    alters_loading: bool = False
    """Something differs outside the functions, other than the `additions` and new imports."""
    additions: list[Node] = field(default_factory=list)
    """New functions, classes and constants that matter only to code that names them."""
    functions: list[Node] = field(default_factory=list)
    """The old functions that have changed, as they are now."""
    reshaped: list[Node] = field(default_factory=list)
    """Those of them in which more happened than that statements were edited or added."""


@dataclass
class _CodeOutline:
    """The code of a file or a function, without comments and layout, and without the functions inside it."""

    parts: list[object] = field(default_factory=list)
    statements: list[tuple[int, str]] = field(default_factory=list)
    """The depth and the kind of each."""
    distant: list[bytes | None] = field(default_factory=list)
    functions: list[Node] = field(default_factory=list)
    additions: list[Node] = field(default_factory=list)


def compare(old: Node, new: Node) -> OutlineDifference:
    """Compare the trees of a file's two versions."""
    old_words, new_words = (set(re.findall(rb"[\w$\x80-\xff]+", root.text or b"")) for root in (old, new))
    before = _outline(old.children, unused=set())
    after = _outline(new.children, unused=new_words - old_words)
    difference = OutlineDifference(before.parts != after.parts or old.has_error, after.additions)
    # Where the outlines differ the functions cannot be paired, and any test may differ anyway.
    pairs = [] if difference.alters_loading else list(zip(before.functions, after.functions, strict=True))
    while pairs:
        was, now = pairs.pop()
        if was.text == now.text:
            continue
        before, after = _outline(was.children, unused=set()), _outline(now.children, unused=set())
        if before.parts == after.parts:
            pairs += zip(before.functions, after.functions, strict=True)
            continue
        difference.functions.append(now)
        if _is_reshaped(before, after) or _head(was) != _head(now):
            difference.reshaped.append(now)
        if any(re.search(rb"(?i)cache|memo", decorator) for decorator in _decorators(now)):
            # A later test gets the result without entering the function.
            difference.alters_loading = True
    return difference


def _is_reshaped(before: _CodeOutline, after: _CodeOutline) -> bool:
    remaining = iter(after.statements)
    keeps_statements = all(statement in remaining for statement in before.statements)
    has_same_inner = [each.text for each in before.functions] == [each.text for each in after.functions]
    return not keeps_statements or not has_same_inner or before.distant != after.distant


def _head(function: Node) -> list[object]:
    body = function.child_by_field_name("body")
    return _outline([child for child in function.children if child != body], unused=set()).parts


def _outline(roots: Sequence[Node], *, unused: set[bytes]) -> _CodeOutline:
    """Outline these nodes. The imports and definitions that only bind an `unused` name are left out."""
    outline = _CodeOutline()
    waiting = [(0, root) for root in reversed(roots)]
    while waiting:
        depth, node = waiting.pop()
        if _means_nothing(node):
            continue
        if unused and (_is_idle_definition(node, unused) or _is_idle_constant(node, unused)):
            outline.additions.append(node)
            continue
        if nodes.is_statement(node):
            outline.statements.append((depth, node.type))
        if node.type in _ACTS_AT_A_DISTANCE and node.is_named:
            outline.distant.append(node.text)
        if node.type in _IMPORTS:
            outline.parts += [(depth, *binding) for binding in _bindings(node) if binding[-1] not in unused]
        elif node.type in nodes.FUNCTIONS:
            outline.functions.append(node)
            outline.parts.append((depth, _seen_from_outside(node)))
        elif nodes.is_token(node):
            outline.parts.append((depth, node.text))
        else:
            waiting += [(depth + 1, child) for child in reversed(node.children)]
    return outline


def _means_nothing(node: Node) -> bool:
    """Whether it is a comment, or a function's docstring. That of a module or a class is often the text of `--help`."""
    if node.is_extra:
        return not re.match(_DIRECTIVE, node.text or b"")
    block = node.parent if nodes.is_docstring(node) else None
    return bool(block and block.parent and block.parent.type == "function_definition")


def _seen_from_outside(function: Node) -> object:
    """Return the function's name. A decorator may also read its parameters and its docstring, as a router does."""
    if all(re.fullmatch(_PLAIN_DECORATOR, decorator) for decorator in _decorators(function)):
        return _name(function)
    body = function.child_by_field_name("body")
    return _head(function), [child.text for child in (body.children[:1] if body else ()) if nodes.is_docstring(child)]


def _decorators(function: Node) -> Iterator[bytes]:
    sibling = function.prev_named_sibling
    while sibling and (sibling.type == "decorator" or sibling.is_extra):
        if not sibling.is_extra:
            yield (sibling.text or b"").partition(b"#")[0].strip()
        sibling = sibling.prev_named_sibling


def _name(definition: Node) -> bytes:
    name = definition.child_by_field_name("name")
    if name is None and definition.parent and definition.parent.type == "variable_declarator":
        name = definition.parent.child_by_field_name("name")
    return (name and name.text) or b""


def _is_idle_definition(node: Node, unused: set[bytes]) -> bool:
    """Whether the node defines a new name, and so does nothing until some code uses that name."""
    parent = node.parent
    if parent is None or parent.type not in ("module", "program", "block", "class_body"):
        return False
    inner = nodes.unwrapped(node)
    is_class, name = inner.type in nodes.CLASSES, _name(inner)
    if not (is_class or inner.type in nodes.FUNCTIONS) or name not in unused or _is_called_by_others(inner, parent):
        return False
    if any(child.type in ("decorator", "default") for child in node.children) and is_class:
        return False
    is_plain = all(re.fullmatch(_PLAIN_DECORATOR, decorator) for decorator in _decorators(inner))
    return is_plain and not (is_class and _has_bases(inner))


def _is_idle_constant(node: Node, unused: set[bytes]) -> bool:
    """Whether the node gives a new name to a plain value, for the file's own use. An unused one may be a setting."""
    root, text = node.parent, node.text or b""
    if root is None or root.parent is not None:
        return False
    named = re.match(rb"(?:const )?([\w$]+)(?::[^=]+)? ?=", text)
    if not named or named[1] not in unused or (root.text or b"").count(named[1]) < 2:
        return False
    waiting = [node]
    while waiting:
        part = waiting.pop()
        is_call = part.type in ("call", "call_expression", "new_expression")
        if is_call and not re.match(_PLAIN_CALL, part.text or b""):
            return False
        waiting += part.children
    return True


def _is_called_by_others(definition: Node, holder: Node) -> bool:
    """Whether the language or a base class may call it, though this file never did: `__eq__`, or an override."""
    name = _name(definition)
    if name.endswith(b"__") or name in (b"constructor", b"toString", b"toJSON", b"valueOf", b"then"):
        return True
    return bool(holder.parent and _has_bases(holder.parent)) and not name.startswith(b"_")


def _has_bases(node: Node) -> bool:
    return any(child.type in ("argument_list", "class_heritage") for child in node.children)


def _bindings(statement: Node) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Yield the module, the imported thing and its name here, for each name that an import binds."""
    origin = statement.child_by_field_name("module_name") or statement.child_by_field_name("source")
    waiting = [child for child in reversed(statement.named_children) if child != origin]
    if not waiting:
        yield statement.text or b"", b"", b""
    while waiting:
        node = waiting.pop()
        if node.type in ("import_clause", "named_imports"):
            waiting += reversed(node.named_children)
        elif not node.is_extra:
            text = node.text or b""
            yield (origin and origin.text) or b"", text, text.split()[-1].partition(b".")[0]
