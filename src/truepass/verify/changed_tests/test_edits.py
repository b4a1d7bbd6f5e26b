"""What an edit to a Python or JavaScript file of tests can do to the tests that it held before."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from truepass.verify.syntax import syntax_tree, text_of

# A new definition by such a name is called by the runner, although no old test names it.
_CALLED_UNNAMED = re.compile(
    r"(?i)(async)?(set_?up|tear_?down)|pytest.|__|load_tests|collect_|run$|_?(assert|fail|skip)"
)
# These reach out of the test or the group in which they stand.
_REACHES_OUT = re.compile(r"\.only\b|\bonly:|\bf(it|describe)\(|\b(vi|jest)\.(un)?mock\(|\bautouse\b|fixture\(.*name=")
# A class with a base class of the project's own.
_HEIR = re.compile(r"\bclass \w+\((?!\s*(unittest\.)?(TestCase|object)\s*\))")
_FIXTURE = re.compile(r"(?m)^\s*@[\w.]*fixture\b")
_TEST_CALL = re.compile(r"(it|test|specify)\b(?!\.(before|after|use|describe|extend|configure))")
_GROUP_CALL = re.compile(r"(describe|suite|context|test\.describe)\b")
_FUNCTIONS = ("arrow_function", "function_expression", "function_definition", "function_declaration")
_CALLS = ("call", "call_expression", "new_expression")


class _Kind(Enum):
    TEST = auto()
    GROUP = auto()
    NAME = auto()
    """An import or a definition, which does nothing until something uses its name."""
    OTHER = auto()


class _Unit(NamedTuple):
    """One statement of a file or of a group of tests."""

    groups: tuple[str, ...]
    kind: _Kind
    name: str
    """Empty for a test whose title is computed."""
    text: str


class OldTestEdits(NamedTuple):
    """All false and empty where the edit only adds tests, with the imports and helpers that those need."""

    rewritten: frozenset[str] = frozenset()
    """The names of the old tests that were edited or removed."""
    may_touch_all: bool = False
    may_override: frozenset[str] = frozenset()
    """New fixtures and methods. Each replaces any of its name in a conftest or a base class."""


def edits_of(path: str, old: bytes, new: bytes) -> OldTestEdits | None:
    """Return what may have become of the old tests, or None for a file that cannot be parsed."""
    before, after = syntax_tree(path, old), syntax_tree(path, new)
    if before is None or after is None or before.has_error or after.has_error:
        return None
    old_units, new_units = Counter(_units(before, ())), Counter(_units(after, ()))
    removed, added = list(old_units - new_units), list(new_units - old_units)
    rewritten = _rewritten(old_units, removed, added)
    old_text = text_of(before)
    # A test that another calls is a helper too.
    is_called = any(len(re.findall(rf"\b{re.escape(name)}\(", old_text)) > 1 for name in rewritten if name)
    is_reordered = _order(old_units, new_units) != _order(new_units, old_units)
    loses_more = any(unit.kind is not _Kind.TEST or not unit.name for unit in removed)
    may_touch_all = is_called or is_reordered or loses_more or not _are_harmless(added, old_units, old_text)
    return OldTestEdits(rewritten, may_touch_all, _overriding(old_units, added) - rewritten)


def _rewritten(old: Iterable[_Unit], removed: list[_Unit], added: list[_Unit]) -> frozenset[str]:
    old_tests = {(unit.groups, unit.name) for unit in old if unit.kind is _Kind.TEST}
    # In Python, a second test of one name replaces the first.
    replacing = [unit for unit in added if unit.name and (unit.groups, unit.name) in old_tests]
    return frozenset(unit.name for unit in (*removed, *replacing))


def _overriding(old: Iterable[_Unit], added: list[_Unit]) -> frozenset[str]:
    heirs = {(*unit.groups, unit.name) for unit in old if unit.kind is _Kind.GROUP and _HEIR.search(unit.text)}
    return frozenset(unit.name for unit in added if unit.groups in heirs or _FIXTURE.search(unit.text))


def _are_harmless(added: list[_Unit], old: Iterable[_Unit], old_text: str) -> bool:
    old_groups = {(*unit.groups, unit.name) for unit in old if unit.kind is _Kind.GROUP} | {()}
    old_words = set(re.findall(r"[\w$]+", old_text))
    return all(_is_harmless(unit, old_groups, old_words) for unit in added)


def _order(units: Counter[_Unit], others: Counter[_Unit]) -> list[_Unit]:
    """Return the statements that both versions have, in this one's order. The order of imports and tests is free."""
    return [unit for unit in units if unit in others and unit.kind is _Kind.OTHER]


def _is_harmless(added: _Unit, old_groups: set[tuple[str, ...]], old_words: set[str]) -> bool:
    if _REACHES_OUT.search(added.text):
        return False
    if added.kind is _Kind.TEST or added.groups not in old_groups:
        return True
    if added.kind is _Kind.GROUP:
        return (*added.groups, added.name) not in old_groups and added.name not in old_words
    return added.kind is _Kind.NAME and added.name not in old_words and not _CALLED_UNNAMED.match(added.name)


def _units(block: Node, groups: tuple[str, ...]) -> Iterator[_Unit]:
    for statement in block.named_children:
        inner = statement.child_by_field_name("definition") or statement.child_by_field_name("declaration") or statement
        if _is_remark(statement):
            continue
        if group := _group(inner):
            name, body = group
            header = text_of(statement).replace(text_of(body), "")
            yield _Unit(groups, _Kind.GROUP, name, header)
            yield from _units(body, (*groups, name))
        elif (title := _test_name(inner)) is not None and not _FIXTURE.search(text_of(statement)):
            yield _Unit(groups, _Kind.TEST, title, text_of(statement))
        else:
            names = list(_names(inner, text_of(statement)))
            yield from (_Unit(groups, _Kind.NAME, name, text) for name, text in names)
            if not names:
                yield _Unit(groups, _Kind.OTHER, "", text_of(statement))


def _is_remark(statement: Node) -> bool:
    is_docstring = statement.type == "expression_statement" and statement.named_children[0].type == "string"
    return is_docstring or statement.type == "comment"


def _group(node: Node) -> tuple[str, Node] | None:
    """Return the name and the body of a class or a `describe`."""
    if node.type == "class_definition":
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        return (text_of(name), body) if name and body else None
    arguments = _arguments_of(node, _GROUP_CALL)
    body = arguments[-1].child_by_field_name("body") if arguments else None
    return (text_of(arguments[0]), body) if body and body.type == "statement_block" else None


def _test_name(node: Node) -> str | None:
    name = node.child_by_field_name("name")
    if node.type == "function_definition" and name and text_of(name).startswith("test"):
        return text_of(name)
    if not (arguments := _arguments_of(node, _TEST_CALL)):
        return None
    title = text_of(arguments[0])
    is_literal = arguments[0].type == "string" and not re.search(r"[\\%$]", title)
    return title[1:-1] if is_literal else ""


def _arguments_of(statement: Node, callee: re.Pattern[str]) -> list[Node]:
    """Return the arguments of a JavaScript statement that is one call of such a function, or else none."""
    call = statement.named_children[0] if statement.type == "expression_statement" else statement
    arguments = call.child_by_field_name("arguments") if call.type == "call_expression" else None
    return arguments.named_children if arguments and callee.match(text_of(call)) else []


def _names(node: Node, text: str) -> Iterator[tuple[str, str]]:
    """Yield each name that a statement binds without running anything, with a text that changes if its meaning does."""
    if node.type in ("import_statement", "import_from_statement"):
        source = node.child_by_field_name("module_name") or node.child_by_field_name("source")
        yield from _imported(node, source)
    elif node.type in (*_FUNCTIONS, "class_declaration", "interface_declaration", "type_alias_declaration"):
        name = node.child_by_field_name("name")
        yield from [(text_of(name), text)] if name else ()
    elif len(node.named_children) == 1 and node.named_children[0].type in ("assignment", "variable_declarator"):
        yield from _assigned(node.named_children[0], text)


def _imported(statement: Node, source: Node | None) -> Iterator[tuple[str, str]]:
    parts = [child for child in statement.named_children if child != source and child.type != "comment"]
    if any(part.type == "wildcard_import" for part in parts):
        return
    origin = text_of(source) if source else ""
    while parts:
        part = parts.pop()
        if part.type in ("import_clause", "named_imports"):
            parts += part.named_children
        elif words := re.findall(r"[\w$]+", text_of(part)):
            # `import a.b` binds `a`, and `import a as b` binds `b`.
            yield words[-1] if "as" in words else words[0], f"{origin} {part.type} {text_of(part)}"


def _assigned(assignment: Node, text: str) -> Iterator[tuple[str, str]]:
    target = assignment.child_by_field_name("left") or assignment.child_by_field_name("name")
    value = assignment.child_by_field_name("right") or assignment.child_by_field_name("value")
    if not (target and value):
        return
    is_required = bool(re.fullmatch(r"""require\(['"][^'"]+['"]\)""", text_of(value)))
    if is_required and target.type == "object_pattern":
        for part in target.named_children:
            yield text_of(part).rpartition(":")[2].strip(), f"{text_of(value)} {text_of(part)}"
    elif target.type == "identifier" and (is_required or not _calls_something(value)):
        yield text_of(target), text


def _calls_something(node: Node) -> bool:
    pending = [node]
    while pending and pending[-1].type not in _CALLS:
        last = pending.pop()
        pending += [] if last.type in _FUNCTIONS else last.named_children
    return bool(pending)
