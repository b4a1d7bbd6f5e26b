"""The one home of the YAML parser: text as nodes that keep their line and their spelling."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from truepass.core.textfile import pasted_line
from truepass.specs.problems import DEEPEST, Problem, Unreadable, brief, error

_MOST_NODES = 50_000
_MOST_CHARACTERS = 4_000_000


class Scalar(NamedTuple):
    line: int
    text: str
    """As written, so that `007`, `1.50` and `no` stay what the author typed."""
    plain: bool
    """Without quotes."""

    @property
    def value(self) -> str | int | float | bool | None:
        """As JSON would have it. Only what JSON spells as a number is one."""
        if not self.plain:
            return self.text
        if self.text in ("", "~", "null", "Null", "NULL"):
            return None
        if self.text in ("true", "True", "TRUE", "false", "False", "FALSE"):
            return self.text[0] in "tT"
        if re.fullmatch(r"-?(0|[1-9][0-9]{0,200})", self.text):
            return int(self.text)
        is_float = re.fullmatch(r"-?(0|[1-9][0-9]{0,200})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?", self.text)
        return float(self.text) if is_float else self.text


class Items(NamedTuple):
    line: int
    items: tuple["Node", ...]


class Table(NamedTuple):
    line: int
    entries: dict[str, "Node"]
    lines: dict[str, int]
    """The line of each key."""


Node = Scalar | Items | Table


def read_tree(text: str) -> Node:
    """Raises Unreadable. Aliases are followed within a budget, and a key may stand only once."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _Builder(YAML(typ="safe", pure=True).parse(text)).document()
    except MarkedYAMLError as fault:
        problem = _syntax(fault, text.split("\n"))
        if (pasted := pasted_line(text)) and problem.line - 1 <= pasted[0] <= problem.line:
            problem = error(pasted[0], f"syntax.{pasted[1]}")
        raise Unreadable(problem) from fault
    except ReaderError as fault:
        line = text.count("\n", 0, fault.position) + 1
        raise Unreadable(error(line, "syntax.character", code=f"U+{fault.character:04X}")) from fault
    except (YAMLError, ValueError, OverflowError, AssertionError) as fault:
        # The parser lets the last three out for a bad escape or a bad %YAML directive.
        raise Unreadable(error(1, "syntax.invalid", detail=brief(str(fault)))) from fault


def _syntax(fault: MarkedYAMLError, lines: list[str]) -> Problem:
    line = min(fault.problem_mark.line if fault.problem_mark else 0, len(lines) - 1)
    if "\\t" in str(fault.problem) or re.match(r" *\t", lines[line]):
        return error(line + 1, "syntax.tab")
    if "escape" in str(fault.problem):
        return error(line + 1, "syntax.escape")
    if fault.context_mark and re.search("flow|quoted scalar|simple key", str(fault.context)):
        line = fault.context_mark.line
    return error(line + 1, "syntax.invalid", detail=fault.problem)


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        self._anchors: dict[str, tuple[Node, int, int, int]] = {}
        """Each anchored node, with its count of nodes, its count of characters and its height."""
        self._nodes = 0
        self._characters = 0
        self._deepest = 0

    def document(self) -> Node:
        found: list[Node] = []
        for event in self._stream:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, 0)
                if not isinstance(node, Scalar) or node.text:
                    found.append(node)
                if len(found) > 1:
                    raise Unreadable(error(node.line, "syntax.documents"))
        return found[0] if found else Scalar(1, "", plain=True)

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(error(line, "syntax.alias", name=event.anchor))
            node, nodes, characters, height = self._anchors[event.anchor]
            self._spend(line, nodes, characters, depth + height)
            return node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise Unreadable(error(line, "syntax.tag", tag=brief(event.tag)))
        nodes, characters, deepest, self._deepest = self._nodes, self._characters, self._deepest, depth
        self._spend(line, 1, len(getattr(event, "value", "")), depth)
        if isinstance(event, events.ScalarEvent):
            node = Scalar(line, _whole_characters(event.value, line), plain=not event.style and event.tag is None)
        elif isinstance(event, events.SequenceStartEvent):
            node = Items(line, tuple(self._children(depth)))
        else:
            node = self._table(line, self._children(depth))
        if event.anchor:
            spent = (self._nodes - nodes, self._characters - characters, self._deepest - depth)
            self._anchors[event.anchor] = (node, *spent)
        self._deepest = max(self._deepest, deepest)
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _table(self, line: int, children: Iterator[Node]) -> Table:
        table = Table(line, {}, {})
        merged: list[Node] = []
        for key in children:
            value = next(children)
            if not isinstance(key, Scalar):
                raise Unreadable(error(key.line, "syntax.braces"))
            if key.text == "<<" and key.plain:
                merged += value.items if isinstance(value, Items) else [value]
            elif key.text in table.entries:
                raise Unreadable(error(key.line, "duplicate_key.key", key=key.text, first=table.lines[key.text]))
            else:
                # The parser places a missing value at whatever follows it.
                missing = isinstance(value, Scalar) and not value.text
                table.entries[key.text] = value._replace(line=key.line) if missing else value
                table.lines[key.text] = key.line
        for other in merged:
            if not isinstance(other, Table):
                raise Unreadable(error(other.line, "wrong_type.table", key="<<"))
            for name, value in other.entries.items():
                table.entries.setdefault(name, value)
                table.lines.setdefault(name, other.lines[name])
        return table

    def _spend(self, line: int, nodes: int, characters: int, depth: int) -> None:
        self._nodes += nodes
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if self._nodes > _MOST_NODES or self._characters > _MOST_CHARACTERS:
            phrase = "syntax.too_large" if self._anchors else "syntax.too_long"
            raise Unreadable(error(line, phrase, most=f"{_MOST_NODES:,}"))
        if depth > DEEPEST:
            raise Unreadable(error(line, "syntax.too_deep", most=DEEPEST))


def _whole_characters(text: str, line: int) -> str:
    """JSON spells an emoji as two escapes. Half of one, or a NUL, could not be passed to a program."""
    if "\0" not in text:
        with suppress(UnicodeError):
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
    odd = next(letter for letter in text if letter == "\0" or "\ud800" <= letter <= "\udfff")
    raise Unreadable(error(line, "syntax.character", code=f"U+{ord(odd):04X}"))
