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
    mappings: str
    marks: list[int]
    blind: str
    """Why the script cannot be marked. It then has no other key."""


class _Mark(NamedTuple):
    byte: int
    kind: StepKind
    number: int


class _UnmarkableError(Exception):
    pass


class _Original:
    """A watched file, which tells the step at a place and the marks that the step stands for."""

    def __init__(self, source: WatchedSource) -> None:
        self.text = source["text"].encode()
        self.lined = LinedText(self.text)
        self.root = _parsed(source["path"], self.text)
        self.steps = steps_of(self.root)
        numbers = {line: source["first_mark"] + place for place, line in enumerate(source["lines"])}
        shown = lines_shown(self.steps, numbers)
        self.numbers = {node: [numbers[line] for line in sorted(lines)] for node, lines in shown.items()}
        self._starts = [step.node.start_byte for step in self.steps]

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
        if mappings is None:
            marks = sorted(_marks_in_own_text(code, originals[0]), key=lambda mark: mark.byte)
            return {"code": _with_marks(code, marks), "marks": sorted({mark.number for mark in marks})}
        return _marked_through_map(code, mappings, originals)
    except _UnmarkableError as error:
        return {"blind": str(error)}


def _parsed(path: str, text: bytes) -> Node:
    root = syntax_tree(path, text)
    assert root, f"{path} is neither JavaScript nor TypeScript"
    return root


def _check_syntax(root: Node) -> None:
    """In a tree with an error, a mark might land where it breaks the script."""
    if root.has_error:
        raise _UnmarkableError("its syntax is not understood")


def _marks_in_own_text(code: bytes, original: _Original) -> Iterator[_Mark]:
    _check_syntax(original.root)
    offset = code.find(original.text)
    if offset < 0:
        raise _UnmarkableError("it was transformed without a source map")
    for step in original.steps:
        if step.node in original.numbers and (place := mark_place(step)) is not None:
            yield from (_Mark(offset + place, step.kind, number) for number in original.numbers[step.node])


class _Match(NamedTuple):
    original_byte: int
    generated: Step
    place: int


def _marked_through_map(code: bytes, mappings: str, originals: dict[int, _Original]) -> MarkedScript:
    root, lined = _parsed("generated.js", code), LinedText(code)
    _check_syntax(root)
    wrapper = _WRAPPER.match(code)
    indent = wrapper.end() if wrapper else 0

    def place_in_map(byte: int, line: int) -> TextPlace:
        return TextPlace(line, lined.place(line, byte).column - (0 if line else indent))

    segments, steps = read_segments(mappings), steps_of(root)
    matches: dict[tuple[int, Node], list[_Match]] = {}
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        for start, end in _heads(step, following):
            segment = _first_segment(segments, place_in_map(*start), place_in_map(*end))
            if segment and segment.source in originals:
                _add_match(matches, step, segment, originals[segment.source])
    unique = {
        _Mark(match.place, match.generated.kind, number)
        for (source, node), found in matches.items()
        for match in _beginnings(found)
        for number in originals[source].numbers[node]
    }
    marks = sorted(unique, key=lambda mark: (mark.byte, mark.number))
    insertions: dict[int, list[tuple[int, int]]] = {}
    for mark in marks:
        line, column = place_in_map(mark.byte, code.count(b"\n", 0, mark.byte))
        insertions.setdefault(line, []).append((column, len(_text_of(mark))))
    return {
        "code": _with_marks(code, marks),
        "mappings": with_insertions(mappings, insertions),
        "marks": sorted({mark.number for mark in marks}),
    }


def _heads(step: Step, following: Step | None) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Yield the stretches whose first segment tells where a generated step came from, as bytes with their lines."""
    node = step.node
    end = (node.end_byte, node.end_point.row)
    if following:
        end = min(end, (following.node.start_byte, following.node.start_point.row))
    yield (node.start_byte, node.start_point.row), end
    # An arrow function's expression may have become the value of a `return`.
    if node.type == "return_statement" and node.named_children:
        value = node.named_children[0]
        yield (value.start_byte, value.start_point.row), end


def _first_segment(segments: Sequence[MapSegment], start: TextPlace, end: TextPlace) -> MapSegment | None:
    place = bisect_left(segments, start, key=lambda segment: segment.generated)
    return segments[place] if place < len(segments) and segments[place].generated < end else None


def _add_match(
    matches: dict[tuple[int, Node], list[_Match]], step: Step, segment: MapSegment, original: _Original
) -> None:
    byte = original.lined.byte(segment.original)
    if byte is None:
        raise _UnmarkableError("its source map was made from another version of the source")
    origin = original.step_at(byte)
    if origin and origin.node in original.numbers and (place := mark_place(step)) is not None:
        matches.setdefault((segment.source, origin.node), []).append(_Match(byte, step, place))


def _beginnings(matches: Sequence[_Match]) -> list[_Match]:
    """Of the generated steps that point into one original step, return those with which it begins.

    A compiler's own additions often point at whatever token came before them, and may run when that did not.
    """
    earliest = min(match.original_byte for match in matches)
    return [matches[0], *(match for match in matches if match.original_byte == earliest)]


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
