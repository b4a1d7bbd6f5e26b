"""The tests that a CMake or Meson file registers, and how to take them from another version of the file."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from truepass.repo.roles import CHECK_WORD, Role, has_word, role_by_name

_CMAKE_PIECE = r'(?s)#\[(=*)\[.*?\]\1\]|\[(=*)\[.*?\]\2\]|#[^\n]*|"(?:\\.|[^"\\])*"|\\.|[()\n]'
_MESON_PIECE = r"(?s)#[^\n]*|'''.*?'''|'(?:\\.|[^'\\])*'|\\\n|[][(){}\n]"
_REGISTERS_A_TEST = r"add_test|\w+_(discover|add)_tests|test|benchmark"
_SETS_UP_TESTS = r"enable_testing|set_tests_properties|add_test_setup"
_LOADS = ("include", "add_subdirectory", "subdir", "find_package")
_TEST_FRAMEWORK = r"(?i)ctest|g(oogle)?test|catch2?|doctest|cmocka"
_MAKES_A_PROGRAM = ("add_executable", "executable")
_OPENS = ("if", "foreach", "while", "function", "macro")
_CONTINUES = ("else", "elseif", "elif")


class _Statement(NamedTuple):
    text: str
    """With the comments and blank lines before it."""
    command: str
    """In lower case. For an assignment of Meson's, the function that it calls, or `set`."""
    words: tuple[str, ...]
    """Its arguments. The variable that Meson assigns to comes first, where CMake has it too."""


def splice(path: str, product: str, checks: str, *, absent: Collection[str] = ()) -> str:
    """Return `product` with the tests of `checks` and the targets that only those need.

    `absent` are the product's files that this side lacks. A test program is built without them.
    """
    ours, theirs = _statements(path, product), _statements(path, checks)
    our_checks, their_checks = _check_places(ours), _check_places(theirs)
    our_keys = [(each.command, each.words, place in our_checks) for place, each in enumerate(ours)]
    their_keys = [(each.command, each.words, place in their_checks) for place, each in enumerate(theirs)]
    if [key for key in our_keys if key[2]] == [key for key in their_keys if key[2]]:
        return product
    parts = []
    for kind, start, end, their_start, their_end in SequenceMatcher(None, our_keys, their_keys, False).get_opcodes():
        parts += [ours[place].text for place in range(start, end) if kind == "equal" or place not in our_checks]
        taken = (place for place in range(their_start, their_end) if kind != "equal" and place in their_checks)
        parts += [_without_files(theirs[place].text, path, absent) for place in taken]
    return "".join(parts)


def has_only_tests(path: str, text: str) -> bool:
    statements = _statements(path, text)
    return bool(statements) and len(_check_places(statements)) == len(statements)


def test_sources(path: str, text: str) -> set[str]:
    """Return the files with a check's name that only test programs are built from, by their path from the root."""
    statements = _statements(path, text)
    checks = _check_places(statements)
    own = {
        word for place in checks if statements[place].command in _MAKES_A_PROGRAM for word in statements[place].words
    }
    shared = {word for place, each in enumerate(statements) if place not in checks for word in each.words}
    return {os.path.normpath(os.path.join(os.path.dirname(path), word)) for word in own - shared if _is_testlike(word)}


def _statements(path: str, text: str) -> list[_Statement]:
    is_meson = path.endswith("meson.build")
    found, before = [], ""
    for source, code in _logical_lines(text, _MESON_PIECE if is_meson else _CMAKE_PIECE):
        words = re.findall(r"(?:\$\{\w+\}|[\w./@-]|\+(?!=))+", code)
        if not words:
            before += source
            continue
        if is_meson and (assignment := re.match(r"\s*\w+\s*\+?=\s*(?:(\w+)\()?", code)):
            command = assignment[1] if re.search("executable|librar|target", assignment[1] or "") else "set"
        else:
            command = words.pop(0).lower()
        found.append(_Statement(before + source, command, tuple(words)))
        before = ""
    return found


def _logical_lines(text: str, piece: str) -> Iterator[tuple[str, str]]:
    """Yield each line together with those that its brackets span, as written and without comments."""
    text = text.removeprefix("\ufeff").rstrip("\n") + "\n"
    start = depth = 0
    for found in re.finditer(piece, text):
        if found[0] in ("(", "[", "{"):
            depth += 1
        elif found[0] in (")", "]", "}"):
            depth -= 1
        elif found[0] == "\n" and depth <= 0:
            source, start = text[start : found.end()], found.end()
            yield source, re.sub(piece, lambda each: "" if each[0].startswith("#") else each[0], source)
    if start < len(text):
        yield text[start:], text[start:]


def _check_places(statements: Sequence[_Statement]) -> set[int]:
    """Return the places of the statements that are there for the tests alone."""
    blocks = _blocks(statements)
    registering = {place for place, each in enumerate(statements) if re.fullmatch(_REGISTERS_A_TEST, each.command)}
    # A function of the project's own that registers a test, as in `add_unit_test(edge)`.
    wrappers = {
        statements[block[0]].words[0].lower()
        for block in blocks
        if statements[block[0]].command in ("function", "macro")
        and statements[block[0]].words
        and registering.intersection(range(block[0], block[-1]))
    }
    registering |= {place for place, each in enumerate(statements) if each.command in wrappers}
    programs = _test_programs(statements, {word for place in registering for word in statements[place].words})
    checks = registering | {place for place, each in enumerate(statements) if _serves_tests(each, programs)}
    # A block may hold nothing but variables of tests, and the head of a loop may be the only use of a variable.
    for _ in range(2):
        checks |= _variables_of(checks, statements)
        for block in blocks:
            inside = set(range(block[0], block[-1])).difference(block)
            if inside and inside <= checks:
                checks.update(block)
    return checks


def _blocks(statements: Sequence[_Statement]) -> list[list[int]]:
    """Return the places of each block's own statements, such as `if`, `else` and `endif`. Inner blocks come first."""
    closed: list[list[int]] = []
    unclosed: list[list[int]] = []
    for place, each in enumerate(statements):
        if each.command in _OPENS:
            unclosed.append([place])
        elif unclosed and each.command in _CONTINUES:
            unclosed[-1].append(place)
        elif unclosed and each.command.removeprefix("end") in _OPENS:
            closed.append([*unclosed.pop(), place])
    return closed


def _test_programs(statements: Sequence[_Statement], named_by_tests: Collection[str]) -> set[str]:
    """Return the programs that tests run, without those that are the product and that a test only calls."""
    return {
        each.words[0]
        for each in statements
        if each.command in _MAKES_A_PROGRAM
        and each.words
        and each.words[0] in named_by_tests
        and (any(map(_is_testlike, each.words)) or re.search(r"\$\{(?!\w*PROJECT)", each.words[0]))
    }


def _serves_tests(statement: _Statement, programs: Collection[str]) -> bool:
    command, first = statement.command, next(iter(statement.words), "")
    if command in _LOADS:
        return bool(re.fullmatch(_TEST_FRAMEWORK, first)) or role_by_name(f"{first}/") is Role.TEST
    if command in (*_MAKES_A_PROGRAM, "set_target_properties", "add_dependencies") or command.startswith("target_"):
        return first in programs
    return bool(re.fullmatch(_SETS_UP_TESTS, command)) or (command, first) == ("set_property", "TEST")


def _variables_of(checks: Collection[int], statements: Sequence[_Statement]) -> set[int]:
    """Return the places of the assignments to variables that the checks use, and that nothing else does."""
    assigned: dict[str, set[int]] = {}
    for place, each in enumerate(statements):
        # `list(APPEND NAME ...)` and `file(GLOB NAME ...)` have the name second.
        names = {"set": each.words[:1], "list": each.words[1:2], "file": each.words[1:2]}.get(each.command, ())
        for name in names:
            assigned.setdefault(name, set()).add(place)
    users: dict[str, set[int]] = {name: set() for name in assigned}
    for place, each in enumerate(statements):
        for name in assigned.keys() & re.findall(r"\w+", " ".join(each.words)):
            users[name] |= {place} - assigned[name]
    # CMake itself reads the variables with its name.
    own = (name for name, places in users.items() if places and places.issubset(checks) and name[:6] != "CMAKE_")
    return {place for name in own for place in assigned[name]}


def _is_testlike(word: str) -> bool:
    return role_by_name(word) is Role.TEST or has_word(word, CHECK_WORD)


def _without_files(text: str, path: str, files: Collection[str]) -> str:
    for file in files:
        name = re.escape(os.path.relpath(file, os.path.dirname(path) or "."))
        text = re.sub(rf"""'{name}'\s*,?|(?<=[\s(])"?(\$\{{\w+\}}/)?{name}"?(?=[\s)])""", "", text)
    return text
