"""The one home of the YAML parser: `read_tree` turns text into the nodes of `tree`."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from truepass.core.messages import clipped
from truepass.core.textfile import pasted_line
from truepass.system.datafiles.tree import DEEPEST, Items, Node, Scalar, Table, Unreadable

# An alias counts with all that it stands for: a few lines of nested aliases can stand for billions of values.
_MOST_NODES = 50_000
_MOST_CHARACTERS = 4_000_000
# What follows a value on its line, or a key and its colon.
_COMMENT = re.compile(r"(?:[ \t]*:)?([ \t]+#.*)")


def read_tree(text: str) -> Node:
    """Parse one YAML document, with its aliases followed. Raises Unreadable, also for a key that stands twice."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _Builder(YAML(typ="safe", pure=True).parse(text), text).document()
    except MarkedYAMLError as fault:
        raise _explained(fault, text) from fault
    except ReaderError as fault:
        line = text.count("\n", 0, fault.position) + 1
        raise Unreadable(line, "syntax.character", code=f"U+{fault.character:04X}") from fault
    except (YAMLError, ValueError, OverflowError, AssertionError) as fault:
        # The parser lets the last three out for a bad escape or a bad %YAML directive.
        raise Unreadable(1, "syntax.invalid", detail=clipped(str(fault), 60)) from fault


def _explained(fault: MarkedYAMLError, text: str) -> Unreadable:
    """Name the likely cause of a syntax error. A mark left by pasting counts if it is on that line or just above."""
    found = _syntax_error(fault, text.split("\n"))
    if pasted := pasted_line(text):
        line, kind = pasted
        if found.line - 1 <= line <= found.line:
            return Unreadable(line, f"syntax.{kind}")
    return found


def _syntax_error(fault: MarkedYAMLError, lines: list[str]) -> Unreadable:
    index = min(fault.problem_mark.line if fault.problem_mark else 0, len(lines) - 1)
    if "\\t" in str(fault.problem) or re.match(r" *\t", lines[index]):
        return Unreadable(index + 1, "syntax.tab")
    if "escape" in str(fault.problem):
        return Unreadable(index + 1, "syntax.escape")
    # The parser notices a bracket or a quote that is never closed only lines later. Point at where it opens.
    if fault.context_mark and re.search("flow|quoted scalar|simple key", str(fault.context)):
        index = fault.context_mark.line
    return Unreadable(index + 1, "syntax.invalid", detail=fault.problem)


class _Anchor(NamedTuple):
    """An anchored node, and what each alias of it adds to the size of the document."""

    node: Node
    nodes: int
    characters: int
    height: int


class _Builder:
    """Turns the parser's events into nodes, and keeps the document within the limits of size and depth."""

    def __init__(self, stream: Iterator[Any], text: str) -> None:
        self._stream, self._text = stream, text
        self._anchors: dict[str, _Anchor] = {}
        self._nodes = 0
        self._characters = 0
        self._deepest = 0
        """The greatest depth reached within the node that is being read."""

    def document(self) -> Node:
        """Return the one document that is not empty. A `---` at the end of a file starts an empty one."""
        found: list[Node] = []
        for event in self._stream:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, 0)
                if not isinstance(node, Scalar) or node.text:
                    found.append(node)
                if len(found) > 1:
                    raise Unreadable(node.line, "syntax.documents")
        return found[0] if found else Scalar(1, "", plain=True)

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, line, depth)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise Unreadable(line, "syntax.tag", tag=clipped(event.tag, 60))
        nodes_before, characters_before, deepest_before = self._nodes, self._characters, self._deepest
        self._deepest = depth
        self._count(line, 1, len(getattr(event, "value", "")), depth)
        node = self._content(event, line, depth)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(
                node, self._nodes - nodes_before, self._characters - characters_before, self._deepest - depth
            )
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if name not in self._anchors:
            raise Unreadable(line, "syntax.alias", name=name)
        anchor = self._anchors[name]
        self._count(line, anchor.nodes, anchor.characters, depth + anchor.height)
        return anchor.node

    def _content(self, event: Any, line: int, depth: int) -> Node:
        if isinstance(event, events.ScalarEvent):
            text = _whole_characters(event.value, line)
            comment = None if event.style else _COMMENT.match(self._text, event.end_mark.index)
            is_plain, is_block = not event.style and event.tag is None, event.style in ("|", ">")
            return Scalar(line, text, is_plain, is_block, comment[1].rstrip() if comment else "")
        if isinstance(event, events.SequenceStartEvent):
            return Items(line, tuple(self._children(depth)))
        return _table(line, self._children(depth))

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _count(self, line: int, nodes: int, characters: int, depth: int) -> None:
        """Add to the size of the document. Raises Unreadable past a limit."""
        self._nodes += nodes
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if self._nodes > _MOST_NODES or self._characters > _MOST_CHARACTERS:
            phrase = "syntax.too_large" if self._anchors else "syntax.too_long"
            raise Unreadable(line, phrase, most=f"{_MOST_NODES:,}")
        if depth > DEEPEST:
            raise Unreadable(line, "syntax.too_deep", most=DEEPEST)


def _table(line: int, children: Iterator[Node]) -> Table:
    """Build a map from keys and values that take turns. Its own keys win over those that `<<` merges in."""
    table = Table(line, {}, {})
    merged: list[Node] = []
    for key in children:
        value = next(children)
        if not isinstance(key, Scalar):
            raise Unreadable(key.line, "syntax.braces")
        if key.text == "<<" and key.plain:
            merged += value.items if isinstance(value, Items) else [value]
        elif key.text in table.entries:
            raise Unreadable(key.line, "duplicate_key.key", key=key.text, first=table.lines[key.text])
        else:
            # The parser places a missing value at whatever follows it.
            if isinstance(value, Scalar) and not value.text:
                value = value._replace(line=key.line, comment=key.comment if value.plain else "")
            table.entries[key.text] = value
            table.lines[key.text] = key.line
    for other in merged:
        if not isinstance(other, Table):
            raise Unreadable(other.line, "wrong_type.table", key="<<")
        for name, value in other.entries.items():
            table.entries.setdefault(name, value)
            table.lines.setdefault(name, other.lines[name])
    return table


def _whole_characters(text: str, line: int) -> str:
    """Join the two escapes by which JSON spells an emoji. Refuse half of one, or a NUL: no program could take it."""
    if "\0" not in text:
        with suppress(UnicodeError):
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
    odd = next(letter for letter in text if letter == "\0" or "\ud800" <= letter <= "\udfff")
    raise Unreadable(line, "syntax.character", code=f"U+{ord(odd):04X}")
