"""A YAML document as nodes that keep their line and their spelling, and the error for one that cannot be read."""

import re
from typing import Any, NamedTuple

from truepass.core.messages import say

DEEPEST = 40
"""How deep YAML and the lists of a Markdown plan may be nested."""


class Unreadable(Exception):
    """A fault of syntax, past which nothing in the file can be read."""

    def __init__(self, line: int, phrase: str, /, **values: object) -> None:
        """`phrase` is `RULE.CASE` in the `lint` phrases."""
        self.line = line
        self.rule = phrase.partition(".")[0]
        self.message = say(f"lint.{phrase}", **values)
        super().__init__(self.message)


class Scalar(NamedTuple):
    line: int
    text: str
    """As written, so that `007`, `1.50` and `no` stay what the author typed."""
    plain: bool
    """Whether it was written without quotes."""
    block: bool = False
    """Whether it was written on the lines below a `|` or a `>`."""
    comment: str = ""
    """For a value without quotes, the comment that ends it, with the space before the `#`."""

    @property
    def text_line(self) -> int:
        """The line on which its first word stands."""
        if not self.block:
            return self.line
        blank_lines = len(self.text) - len(self.text.lstrip("\n"))
        return self.line + 1 + blank_lines

    @property
    def value(self) -> str | int | float | bool | None:
        """The value as JSON would have it. Only what JSON spells as a number is one, so `007` and `no` are text."""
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


def plain_value(node: Node) -> Any:
    """Return a node as the dicts, lists and scalars that JSON would give."""
    if isinstance(node, Table):
        return {key: plain_value(value) for key, value in node.entries.items()}
    if isinstance(node, Items):
        return [plain_value(item) for item in node.items]
    return node.value
