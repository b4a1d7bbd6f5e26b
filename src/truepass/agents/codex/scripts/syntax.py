"""Parsing a script, and reading its literals."""

import re
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from truepass.agents.codex.scripts.values import NotUnderstood

_ESCAPE = re.compile(r"(?s)\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}


@cache
def _parser() -> Parser:
    # TypeScript's grammar takes in JavaScript, and is installed already.
    return Parser(Language(tree_sitter_typescript.language_typescript()))


def parsed(source: str) -> Node:
    """Return the script's syntax tree. Raises NotUnderstood."""
    root = _parser().parse(source.encode(errors="replace")).root_node
    if root.has_error:
        raise NotUnderstood
    return root


def source_of(node: Node) -> str:
    return (node.text or b"").decode()


def child(node: Node, name: str) -> Node:
    if (found := node.child_by_field_name(name)) is None:
        raise NotUnderstood
    return found


def children(node: Node) -> list[Node]:
    """Return the named children, without comments."""
    return [each for each in node.named_children if not each.is_extra]


def unescaped(text: str) -> str:
    """Return the value of what stands between a string's quotes."""
    if "\\" not in text:
        return text
    # Two escapes may be the halves of one letter.
    return _ESCAPE.sub(_letter, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _letter(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2] or escape[3]:
        return chr(int(code, 16))
    return _ESCAPED.get(escape[4], escape[4])
