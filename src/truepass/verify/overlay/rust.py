"""Rust keeps tests inside the files that they test. This moves them from one version of a file to another."""

import re
from functools import cache
from typing import NamedTuple

import tree_sitter
import tree_sitter_rust

# `#[cfg(test)]`, `#[cfg(all(unix, test))]`, `#[test]` or `#[tokio::test]`.
_TEST_ATTRIBUTE = re.compile(rb"#\[\s*(cfg\(\s*(all\((\s*[^()]*,)?\s*)?test\b|(\w+::)*(test|rstest|test_case)\b)")


class _Item(NamedTuple):
    start: int
    """The offset of its first attribute or doc comment."""
    end: int
    is_test: bool
    module: bytes | None
    """Its name, if it is a module with a body."""
    body: tuple[int, int]
    """Inside the module's braces."""


def splice(product: str, checks: str) -> str:
    """Return the code of `product` with the tests of `checks`."""
    code, tests = (text.encode(errors="surrogateescape") for text in (product, checks))
    if _tests_only(code) == _tests_only(tests):
        return product
    return _spliced(code, tests).decode(errors="surrogateescape")


def without_tests(source: str) -> str:
    """Return the file's own code, with white space folded so that two versions can be compared."""
    return " ".join(_spliced(source.encode(errors="surrogateescape"), b"").decode(errors="replace").split())


def _spliced(code: bytes, tests: bytes) -> bytes:
    theirs = _items(tests)
    modules = {item.module: tests[slice(*item.body)] for item in theirs if item.module and not item.is_test}
    parts = []
    place = 0
    for item in _items(code):
        if item.is_test:
            parts.append(code[place : item.start])
            place = item.end
        elif item.module:
            parts += [code[place : item.body[0]], _spliced(code[slice(*item.body)], modules.get(item.module, b""))]
            place = item.body[1]
    parts.append(code[place:])
    parts += [b"\n" + tests[item.start : item.end] + b"\n" for item in theirs if item.is_test]
    return b"".join(parts)


def _tests_only(source: bytes) -> list[bytes]:
    return [source[start:end] for start, end in _test_spans(source)]


def _test_spans(source: bytes) -> list[tuple[int, int]]:
    spans = []
    for item in _items(source):
        if item.is_test:
            spans.append((item.start, item.end))
        elif item.module:
            offset = item.body[0]
            spans += [(start + offset, end + offset) for start, end in _test_spans(source[slice(*item.body)])]
    return spans


def _items(source: bytes) -> list[_Item]:
    items = []
    start: int | None = None
    is_test = False
    for node in _parser().parse(source).root_node.named_children:
        text = source[node.start_byte : node.end_byte]
        if node.type.endswith("comment") and not text.startswith((b"///", b"/**")):
            continue
        start = node.start_byte if start is None else start
        if node.type == "attribute_item" or node.type.endswith("comment"):
            is_test = is_test or bool(_TEST_ATTRIBUTE.match(text))
            continue
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if node.type == "mod_item" and name and body:
            items.append(_Item(start, node.end_byte, is_test, name.text, (body.start_byte + 1, body.end_byte - 1)))
        else:
            items.append(_Item(start, node.end_byte, is_test, None, (0, 0)))
        start, is_test = None, False
    return items


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_rust.language()))
