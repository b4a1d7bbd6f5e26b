"""Tests that live inside a product file and cannot be moved to another version of it."""

import ast
import re
import warnings
from collections.abc import Iterator

_TEST_NAME = re.compile(r"test|Test|_?self_?(test|check)")
# Blank lines, plain comments and attributes may stand between the lines of one doc comment.
_RUST_DOC_COMMENT = r"(?m)^[ \t]*(//[/!]).*\n(?:[ \t]*(?:\1.*|//(?![/!]).*|#!?\[.*\][ \t]*)?\n)*"
# What may follow the fence of a block that rustdoc compiles. Any other word names another language.
_RUST_FENCE_WORD = r"rust|should_panic|no_run|compile_fail|test_harness|standalone_crate|edition\d+|ignore-.+|E\d+"


def inline_tests(path: str, source: str, *, run_directly: bool = False) -> str:
    """Return the text of a file's doctests and test functions, for comparing two versions.

    In a Python file that is `run_directly`, as a script, whatever asserts is a test.
    """
    source = source.replace("\r\n", "\n")
    if path.endswith(".py"):
        examples = re.findall(r"(?m)^[ \t]*>>> .*\n(?:(?![ \t]*(?:\"\"\"|'''))[ \t]*\S.*\n)*", source + "\n")
        return "".join(examples) + "".join(text for text, is_test in _statements(source, run_directly) if is_test)
    if path.endswith(".rs"):
        return "\n".join(line for comment in _rust_doc_comments(source) for line in _fenced_rust(comment))
    if path.endswith(".zig"):
        return "".join(re.findall(r"(?ms)^test\b.*?(?:^}|\Z)", source))
    if path.endswith((".md", ".rst", ".txt")):
        return "".join(re.findall(r"(?m)^[ \t]*>>> .*\n(?:[ \t]*\S.*\n)*", source + "\n"))
    return source.partition("import.meta.vitest")[2]


def _rust_doc_comments(source: str) -> Iterator[list[str]]:
    for comment in re.finditer(_RUST_DOC_COMMENT, source + "\n"):
        yield re.findall(r"(?m)^[ \t]*//[/!](?!/)(.*)", comment[0])


def _fenced_rust(comment: list[str]) -> Iterator[str]:
    """Yield the lines of one doc comment's tests. A fence that is left open ends with the comment, as in rustdoc."""
    fence, is_test = "", False
    for line in comment:
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence, is_test = "", False
        elif not fence and (opening := re.fullmatch(r"\s*(`{3,}|~{3,})([^`]*)", line)):
            fence, words = opening[1], re.findall(r"[\w-]+", opening[2])
            is_test = not words or any(re.fullmatch(_RUST_FENCE_WORD, word) for word in words)
        if is_test:
            yield line


def python_code(source: str, *, run_directly: bool) -> str:
    """Return the definitions in a Python file that are not tests, for comparing two versions."""
    return "".join(text for text, is_test in _statements(source, run_directly) if not is_test)


def _statements(source: str, run_directly: bool) -> list[tuple[str, bool]]:
    """Return each top-level statement but imports, in a form that ignores layout, and whether it is a test."""
    try:
        with warnings.catch_warnings(action="ignore"):
            # As bytes, so that a byte order mark and a declared encoding count as they do when the file runs.
            body = ast.parse(source.encode(errors="surrogateescape")).body
            return [(ast.dump(node), _is_test(node, run_directly)) for node in body if not _is_import(node)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # The project's Python may be newer than ours. An edited assertion must not pass for a fix even then.
        return [(line, "assert" in line) for line in source.replace("\r\n", "\n").splitlines(keepends=True)]


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _is_test(node: ast.stmt, run_directly: bool) -> bool:
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return run_directly
    if _TEST_NAME.match(node.name):
        return True
    if isinstance(node, ast.ClassDef):
        return any("TestCase" in ast.unparse(parent) for parent in node.bases)
    return run_directly and any(isinstance(inner, ast.Assert) for inner in ast.walk(node))
