"""Parsed files, what is new in them, and what the names in them stand for."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.nodes import bare, contains, enclosing, field, parts, squeezed, walk
from truepass.verify.syntax import syntax_tree, text_of

_LARGEST = 1_000_000
_MOST_FOLLOWED = 60
_PATTERNS = ("pattern_list", "tuple_pattern", "array_pattern", "object_pattern", "pair_pattern", "as_pattern_target")
_LOOPS = ("for_statement", "for_in_statement", "for_in_clause")
_IMPORTED = (*nodes.IMPORTS, "import_specifier", "namespace_import", "import_clause", "aliased_import", "dotted_name")

Span = tuple[int, int]


class SourceFile:
    """One file of Python, JavaScript, TypeScript or JSON, with its text before the change."""

    def __init__(self, path: str, data: bytes, root: Node, old_data: bytes) -> None:
        self.path, self.data, self.root, self.old_data = path, data, root, old_data
        self.is_python = path.endswith(".py")
        self._mentions: dict[str, list[Node]] = {}
        self._gains: dict[Node, int] = {}

    @cached_property
    def old(self) -> "SourceFile | None":
        return parsed(self.path, self.old_data) if self.old_data else None

    @cached_property
    def new_nodes(self) -> list[Node]:
        """The nodes that touch a line which the old text lacks, outer ones first. `gained` tells more exactly."""
        lines = self.data.splitlines(keepends=True)
        added = Counter(map(bytes.strip, lines)) - Counter(map(bytes.strip, self.old_data.splitlines()))
        ends = list(accumulate(map(len, lines)))
        spans = [(end, end - len(line)) for end, line in zip(ends, lines, strict=True) if line.strip() in added]
        found, pending = [], [self.root]
        while pending:
            node = pending.pop()
            place = bisect_left(spans, (node.start_byte + 1, 0))
            if place < len(spans) and spans[place][1] < node.end_byte:
                found.append(node)
                pending += reversed(node.named_children)
        return found

    @cached_property
    def _squeezed(self) -> tuple[str, str]:
        old, new = (squeezed(data.decode(errors="surrogateescape")) for data in (self.old_data, self.data))
        return old, new

    def gained(self, node: Node) -> int:
        """Return how many more times than before the file has this code. Moving or reformatting it gains nothing."""
        if node not in self._gains:
            old, new = self._squeezed
            code = squeezed(text_of(node))
            self._gains[node] = new.count(code) - old.count(code)
        return self._gains[node]

    def mentions(self, name: str) -> list[Node]:
        """Return the innermost node at each place where this word stands, outside comments."""
        if name not in self._mentions:
            word = re.escape(name.encode(errors="surrogateescape"))
            places = re.finditer(word + rb"(?![\w$])(?<![\w$]" + word + b")", self.data)
            found = (self.root.named_descendant_for_byte_range(*place.span()) for place in places)
            self._mentions[name] = [node for node in found if node and node.type != "comment"]
        return self._mentions[name]

    def edited(self, edits: Iterable[tuple[Node | Span, str]]) -> str:
        """Return the text with these nodes replaced. Of nodes that overlap, the outer one counts."""
        pieces, done = [], 0
        spans = [(place.byte_range if isinstance(place, Node) else place, text) for place, text in edits]
        for (start, end), text in sorted(spans, key=lambda edit: (edit[0][0], -edit[0][1])):
            if start >= done:
                pieces += [self.data[done:start].decode(errors="surrogateescape"), text]
                done = end
        return "".join(pieces) + self.data[done:].decode(errors="surrogateescape")

    @property
    def empty_statement(self) -> str:
        return "pass" if self.is_python else ";"

    def boolean(self, value: bool) -> str:
        return str(value) if self.is_python else str(value).lower()


def is_readable(path: str) -> bool:
    return path.endswith((".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".json"))


def parsed(path: str, data: bytes, old_data: bytes = b"") -> SourceFile | None:
    """Return None for a file in another language, and for one so large that a program must have made it."""
    if len(data) > _LARGEST:
        return None
    # The grammar of JavaScript reads a JSON document as an expression.
    root = syntax_tree(f"{path}.js" if path.endswith(".json") else path, data)
    return SourceFile(path, data, root, old_data) if root else None


def unparsed(path: str, data: bytes, old_data: bytes) -> SourceFile | None:
    """Return a file of data with an empty tree, or None for one that is too large."""
    root = syntax_tree("empty.py", b"") if len(data) <= _LARGEST else None
    return SourceFile(path, data, root, old_data) if root else None


class Names:
    """Follows names to their definitions, within a file and through its imports into the other `files`."""

    def __init__(self, files: Sequence[SourceFile], *, has_fixtures: bool = False) -> None:
        """With `has_fixtures`, a Python function's parameter stands for the function of that name, as in pytest."""
        self._files = {file.root.id: file for file in files}
        self._has_fixtures = has_fixtures
        self._homes: dict[Node, SourceFile] = {}
        self._definitions: dict[Node, list[Node]] = {}
        self._used: dict[Node, list[Node]] = {}
        self._bindings: dict[tuple[int, str], list[tuple[Node | None, Node]]] = {}

    def file_of(self, node: Node) -> SourceFile:
        if node not in self._homes:
            self._homes[node] = self._files[[node, *nodes.ancestors(node)][-1].id]
        return self._homes[node]

    def definitions(self, use: Node) -> list[Node]:
        """Return the values, functions, classes and imports that a name may stand for where it is used."""
        if use not in self._definitions:
            self._definitions[use] = self._look_up(use)
        return self._definitions[use]

    def _look_up(self, use: Node) -> list[Node]:
        file, name, parent = self.file_of(use), text_of(use), use.parent
        if parent and parent.type in nodes.MEMBERS and field(parent, "object") != use:
            return self._members(parent, file, name)
        if use.type == "property_identifier" or (parent and field(parent, "name") == use):
            return []
        return self._variable(use, file, name)

    def _variable(self, use: Node, file: SourceFile, name: str) -> list[Node]:
        bound = self._bound(file, name)
        for function in (outer for outer in nodes.ancestors(use) if outer.type in nodes.FUNCTIONS):
            if local := [value for scope, value in bound if scope == function]:
                return local
            if name in nodes.parameters(function):
                return self._exported(name) if self._has_fixtures and file.is_python else []
        # A variable of JavaScript is often declared in one function and set in another.
        found = [value for scope, value in bound if not scope] or [value for _, value in bound if not file.is_python]
        return found + self._exported(name, but=file) if any(map(is_import, found)) else found

    def closure(self, start: Iterable[Node], *, only: Callable[[Node], bool] = bool) -> list[Node]:
        """Return these nodes with the definitions of the names in them, and so on, as far as `only` lets pass."""
        found = list(start)
        for node in found:
            for definition in filter(only, self._used_by(node)):
                if len(found) < _MOST_FOLLOWED and not any(self.holds(known, definition) for known in found):
                    found.append(definition)
        return found

    def _used_by(self, node: Node) -> list[Node]:
        if node not in self._used:
            uses = () if node.type in nodes.IMPORTS else (use for use in walk(node) if use.type in nodes.NAMES)
            self._used[node] = list(dict.fromkeys(each for use in uses for each in self.definitions(use)))
        return self._used[node]

    def reached(self, node: Node) -> Iterator[Node]:
        """Yield every node of the closure."""
        return (inner for outer in self.closure([node]) for inner in walk(outer))

    def holds(self, outer: Node, inner: Node) -> bool:
        return contains(outer, inner) and self.file_of(outer) is self.file_of(inner)

    def resolved(self, node: Node) -> Node:
        """Return the one value that a name stands for, or else the expression itself."""
        for _ in range(5):
            node = bare(node)
            use = field(node, "attribute", "property") if node.type in nodes.MEMBERS else node
            found = self.definitions(use) if use and use.type in nodes.NAMES else []
            values = [value for value in found if not is_import(value)]
            if len(values) != 1 or (values[0].parent and values[0].parent.type in _LOOPS):
                break
            node = values[0]
        return node

    def _members(self, member: Node, file: SourceFile, name: str) -> list[Node]:
        owner = field(member, "object")
        if not owner or owner.type not in ("identifier", "this"):
            return []
        owners = self.definitions(owner)
        if text_of(owner) in ("self", "cls", "this") or any(each.type in nodes.CLASSES for each in owners):
            return [value for scope, value in self._bound(file, name) if not scope]
        return self._exported(name, but=file) if any(map(is_import, owners)) else []

    def _exported(self, name: str, *, but: SourceFile | None = None) -> list[Node]:
        bound = (each for file in self._files.values() if file is not but for each in self._bound(file, name))
        return [value for scope, value in bound if not scope and not is_import(value)]

    def _bound(self, file: SourceFile, name: str) -> list[tuple[Node | None, Node]]:
        """Return each value that the file gives this name, after the function within which that holds."""
        key = (file.root.id, name)
        if key not in self._bindings:
            self._bindings[key] = list(filter(None, map(_binding, file.mentions(name))))
        return self._bindings[key]


def is_import(node: Node) -> bool:
    if node.type in nodes.IMPORTS:
        return True
    calls = (link for link in nodes.chain(node) if link.type in nodes.CALLS)
    return {nodes.field_text(call, "function") for call in calls} in ({"require"}, {"import"})


def _binding(name: Node) -> tuple[Node | None, Node] | None:
    """If a name is given a value here, return the function within which that holds, and the value."""
    target, parent = name, name.parent
    is_member = bool(parent and parent.type in nodes.MEMBERS and field(parent, "object") != name)
    if parent and parent.type.endswith("assignment_pattern") and field(parent, "left") == name:
        target, parent = parent, parent.parent
    while parent and (parent.type in _PATTERNS or (is_member and target is name)):
        target, parent = parent, parent.parent
    if not parent:
        return None
    value = _bound_value(target, parent)
    return value and (None if is_member else enclosing(parent, nodes.FUNCTIONS), value)


def _bound_value(target: Node, parent: Node) -> Node | None:
    if parent.type in _IMPORTED:
        return parent if parent.type in nodes.IMPORTS else enclosing(parent, nodes.IMPORTS)
    if parent.type == "as_pattern":
        return parts(parent)[0] if field(parent, "alias") == target else None
    if field(parent, "name", "left") != target:
        return None
    if parent.type in (*nodes.NAMED_FUNCTIONS, *nodes.CLASSES):
        return parent
    return field(parent, "right", "value") if parent.type in (*nodes.ASSIGNMENTS, *_LOOPS, "named_expression") else None
