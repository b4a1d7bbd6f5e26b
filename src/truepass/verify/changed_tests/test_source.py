"""Finding one test's source in a file of any language, to show what a change did to it."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from textwrap import dedent

from truepass.core.masking import masked_start

_MOST_LINES = 12
_LONGEST_ID = 1000
_MOST_COMPARED = 5000
"""Lines. Beyond this, all between the first difference and the last counts as different."""
# `def test_total(`, `fn total(`, or a quoted title as in `it("adds up", ...)`.
_DECLARATION = re.compile(r"""\b(?:def|fn|func|function|void|fun) (\w+)|[(\s](['"`])(?=((?:(?!\2).){1,500})\2)""")


def source_of(test_id: str, text: str) -> str | None:
    """Return the indented block that declares the test, with its decorators."""
    lines, declared = _declarations(text)
    bare = re.sub(
        r"\[.*\]$| \(.*\)$", "", test_id if len(test_id) <= _LONGEST_ID else test_id.partition("[")[0][-_LONGEST_ID:]
    )
    parts = [part for part in re.split(r"::| > | › ", bare) if part]
    for name in _names(parts[-1] if parts else ""):
        if places := declared.get(name):
            return _block(lines, _within_its_group(lines, places, test_id))
    return None


@lru_cache(maxsize=512)
def _declarations(text: str) -> tuple[list[str], dict[str, list[int]]]:
    """Return the lines, and where each function's name and each quoted text stands among them."""
    lines = text.splitlines()
    declared: dict[str, list[int]] = {}
    for place, line in enumerate(lines):
        for function, _quote, quoted in _DECLARATION.findall(line, 0, 2 * _LONGEST_ID):
            declared.setdefault(function or quoted, []).append(place)
    return lines, declared


def difference(old: str, new: str, *, within: str | None = None) -> tuple[str, str]:
    """Return the lines that only the old text has, and those that only the new one has.

    With `within`, a part of the old text, only the edits that touch that part count.
    """
    if "\0" in old or "\0" in new:
        return "(binary)", "(binary)"
    before, after = old.splitlines(), new.splitlines()
    edits = line_edits([line.strip() for line in before], [line.strip() for line in after])
    if within:
        first = "\n".join(before).partition(within)[0].count("\n")
        edits = [edit for edit in edits if edit[1] <= first + within.count("\n") and edit[2] > first]
    return (
        first_lines([line for _, start, end, _, _ in edits for line in before[start:end]]),
        first_lines([line for _, _, _, start, end in edits for line in after[start:end]]),
    )


def line_edits(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    """Return the ranges that differ, as `difflib` gives them."""
    if max(len(old), len(new)) <= _MOST_COMPARED:
        return [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    return [("replace", head, len(old) - tail, head, len(new) - tail)]


def _shared(old: list[str], new: list[str]) -> int:
    """How many lines both start with."""
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def first_lines(lines: list[str]) -> str:
    kept = [masked_start(line, 200) for line in lines if line.strip()]
    return dedent("\n".join(kept[:_MOST_LINES])) + ("\n..." if len(kept) > _MOST_LINES else "")


def _names(last: str) -> list[str]:
    """Return what the source may call the test. Runners put modules and groups before that, and subtests after."""
    words = last.split(" ")
    names = [" ".join(words[start:]) for start in range(len(words))]
    names += [words[0], *reversed(re.split(r"[./]", words[0])), *re.split(r"[./]", words[-1])]
    # Rails makes `test_adds_up` of `test "adds up"`.
    names.append(last.removeprefix("test_").replace("_", " "))
    return [name for name in dict.fromkeys(names) if len(name) > 1]


def _within_its_group(lines: list[str], places: list[int], test_id: str) -> int:
    """Of several tests with one name, the one in the class or group that the id names."""
    for place in places if len(places) > 1 else ():
        above = (lines[number] for number in range(place - 1, -1, -1))
        outer = (line for line in above if line.strip() and _depth(line) < _depth(lines[place]))
        group = re.search(r"(?:class|mod) (\w+)|['\"`](.+?)['\"`]", next(outer, ""))
        if group and re.search(rf"(?<!\w){re.escape(group[1] or group[2])}(?!\w)", test_id):
            return place
    return places[0]


def _block(lines: list[str], place: int) -> str:
    depth = _depth(lines[place])
    start = place
    while start and _continues(lines[start - 1], depth, ("@", "#[", ")", "]")):
        start -= 1
    # Those lines belong to the test only from its first decorator on.
    start = next((line for line in range(start, place) if lines[line].lstrip().startswith(("@", "#["))), place)
    end = place + 1
    while end < len(lines) and (not lines[end].strip() or _continues(lines[end], depth, ("{", ")", "}", "]", "end"))):
        end += 1
    return "\n".join(lines[start:end]).rstrip()


def _continues(line: str, depth: int, openings: tuple[str, ...]) -> bool:
    return bool(line.strip()) and (
        _depth(line) > depth or (_depth(line) == depth and line.lstrip().startswith(openings))
    )


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
