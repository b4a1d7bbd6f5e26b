"""Putting marks into one script. Run as a program, it reads a `ScriptToMark` as JSON and prints a `MarkedScript`."""

import json
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

from tree_sitter import Node

from truepass.verify.reach.node.source_maps import LinedText, MapSegment, TextPlace, read_segments, with_insertions
from truepass.verify.reach.node.steps import Step, StepKind, lines_shown, mark_place, steps_of
from truepass.verify.syntax import syntax_tree

# Each form only stands before its step, and leaves the script's own value alone. inject/node/marks.cjs knows them too.
_FORMS = {
    StepKind.LISTED: ";{{let _=__truepass({})}}",
    StepKind.BARE: " if(__truepass({}));else ",
    StepKind.ARROW: " __truepass({})?0:",
    StepKind.FIELD: " __truepass({})?0:",
}
# Jest, Vitest and their like put the head of a function before the first line, and the map does not know of it.
_WRAPPER = re.compile(
    rb"""(?:'use strict';)?(?:\(\{"[^"]*":function|\((?:async )?function ?|async )"""
    rb"""\((?=[^)]*(?:__dirname|__vite_ssr))[\w$, ]*\) ?(?:=>)? ?\{[{ ]?"""
)
# Istanbul's counters, and the function that holds their table, point at any statement.
_COUNTING = re.compile(rb"(function |var )?cov_\w+(\(\)|\.[bfs]\[| ?= ?function)")


class WatchedSource(TypedDict):
    path: str
    text: str
    lines: list[int]
    first_mark: int
    """The number of the mark for the first of the lines. The others follow."""


class ScriptToMark(TypedDict):
    code: str
    mappings: str | None
    """Without a map, the code has to hold the text of its one source."""
    sources: list[WatchedSource | None]
    """In the order of the map's sources."""


class MarkedScript(TypedDict, total=False):
    code: str
    mappings: str | None
    visible: dict[str, list[int]]
    """The lines that have a mark, for each of the sources."""
    blind: str
    """Why the script cannot be marked. It then has no other key."""


class _Mark(NamedTuple):
    byte: int
    kind: StepKind
    number: int


class _Match(NamedTuple):
    """A place for a mark in the generated code, and the byte of the original that its step points at."""

    original_byte: int
    place: int
    step: Step


class _UnmarkableError(Exception):
    pass


class _Original:
    """A watched file, which tells the step at a place and the marks that the step stands for."""

    def __init__(self, source: WatchedSource) -> None:
        self.path, self.text = source["path"], source["text"].encode()
        self.lined = LinedText(self.text)
        self.root = _parsed(self.path, self.text)
        self.steps = steps_of(self.root)
        numbers = {line: source["first_mark"] + place for place, line in enumerate(source["lines"])}
        shown = lines_shown(self.steps, numbers)
        self.numbers = {node: [numbers[line] for line in sorted(lines)] for node, lines in shown.items()}
        self._starts = [step.node.start_byte for step in self.steps]
        self._number_by_line = numbers

    def lines_of(self, numbers: set[int]) -> list[int]:
        return [line for line, number in self._number_by_line.items() if number in numbers]

    def step_at(self, byte: int) -> Step | None:
        """Return the innermost step that holds the byte."""
        for place in reversed(range(bisect_right(self._starts, byte))):
            if byte < self.steps[place].node.end_byte:
                return self.steps[place]
        return None


def mark_script(script: ScriptToMark) -> MarkedScript:
    """Return the script with a mark wherever a watched line starts to run, or the reason why that is not known."""
    code, mappings = script["code"].encode(), script["mappings"]
    originals = {place: _Original(source) for place, source in enumerate(script["sources"]) if source}
    try:
        marks = _marks_in_own_text(code, originals[0]) if mappings is None else _mapped_marks(code, mappings, originals)
    except _UnmarkableError as error:
        return {"blind": str(error)}
    placed = sorted(marks, key=lambda mark: (mark.byte, mark.number))
    numbers = {mark.number for mark in placed}
    visible = {each.path: each.lines_of(numbers) for each in originals.values()}
    moved = None if mappings is None else _moved_mappings(code, mappings, placed)
    return {"code": _with_marks(code, placed), "mappings": moved, "visible": visible}


def _parsed(path: str, text: bytes) -> Node:
    root = syntax_tree(path, text)
    assert root, f"{path} is neither JavaScript nor TypeScript"
    return root


def _check_syntax(root: Node) -> None:
    """In a tree with an error, a mark might land where it breaks the script."""
    if root.has_error:
        raise _UnmarkableError("its syntax is not understood")


def _marks_in_own_text(code: bytes, original: _Original) -> set[_Mark]:
    _check_syntax(original.root)
    offset = code.find(original.text)
    if offset < 0:
        raise _UnmarkableError("it was transformed without a source map")
    return {
        _Mark(offset + place, step.kind, number)
        for step in original.steps
        if step.node in original.numbers and (place := mark_place(step)) is not None
        for number in original.numbers[step.node]
    }


def _mapped_marks(code: bytes, mappings: str, originals: dict[int, _Original]) -> set[_Mark]:
    root = _parsed("generated.js", code)
    _check_syntax(root)
    matches: dict[tuple[int, Node], list[_Match]] = {}
    for step, segment in _origins(code, steps_of(root), read_segments(mappings)):
        if not (original := originals.get(segment.source)):
            continue
        byte = original.lined.byte(segment.original)
        if byte is None:
            raise _UnmarkableError("its source map was made from another version of the source")
        origin = original.step_at(byte)
        if origin and origin.node in original.numbers and (place := mark_place(step)) is not None:
            matches.setdefault((segment.source, origin.node), []).append(_Match(byte, place, step))
    return {
        _Mark(match.place, match.step.kind, number)
        for (source, node), found in matches.items()
        for match in _beginnings(found)
        for number in originals[source].numbers[node]
    }


def _origins(code: bytes, steps: Sequence[Step], segments: Sequence[MapSegment]) -> Iterator[tuple[Step, MapSegment]]:
    """Yield each generated step with the first segment that lies in it and not in a step of its own."""
    lined, counting_end = _as_mapped(code), 0
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        node = step.node
        if _COUNTING.match(code, node.start_byte):
            counting_end = max(counting_end, node.end_byte)
        if node.start_byte < counting_end:
            continue
        end = lined.place(min(node.end_byte, following.node.start_byte if following else len(code)))
        # An arrow function's expression may have become the value of a `return`.
        returned = node.named_children[:1] if node.type == "return_statement" else []
        for head in (node, *returned):
            if segment := _first_segment(segments, lined.place(head.start_byte), end):
                yield step, segment


def _as_mapped(code: bytes) -> LinedText:
    wrapper = _WRAPPER.match(code)
    return LinedText(code, start=wrapper.end() if wrapper else 0)


def _first_segment(segments: Sequence[MapSegment], start: TextPlace, end: TextPlace) -> MapSegment | None:
    place = bisect_left(segments, start, key=lambda segment: segment.generated)
    return segments[place] if place < len(segments) and segments[place].generated < end else None


def _beginnings(matches: Sequence[_Match]) -> list[_Match]:
    """Of the generated steps that point into one original step, return those with which it begins.

    A compiler's own additions often point at whatever token came before them, and may run when that did not.
    """
    earliest = min(match.original_byte for match in matches)
    beginnings = [match for match in matches if match.original_byte == earliest]
    # In a state machine, `const a = await b` becomes a `return` of b, and later an assignment to a.
    if matches[0].step.node.type == "return_statement":
        beginnings.append(matches[0])
    return beginnings


def _moved_mappings(code: bytes, mappings: str, marks: Sequence[_Mark]) -> str:
    lined = _as_mapped(code)
    return with_insertions(mappings, [(lined.place(mark.byte), len(_text_of(mark))) for mark in marks])


def _text_of(mark: _Mark) -> str:
    return _FORMS[mark.kind].format(mark.number)


def _with_marks(code: bytes, marks: Sequence[_Mark]) -> str:
    pieces, done = [], 0
    for mark in marks:
        pieces += [code[done : mark.byte].decode(), _text_of(mark)]
        done = mark.byte
    return "".join([*pieces, code[done:].decode()])


if __name__ == "__main__":
    json.dump(mark_script(json.load(sys.stdin.buffer)), sys.stdout)
