"""Reading the `mappings` of a source map, and keeping them true when text is put into the generated code."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_CONTINUES = 32


class TextPlace(NamedTuple):
    """Both count from 0, and the column counts UTF-16 units."""

    line: int
    column: int


class MapSegment(NamedTuple):
    generated: TextPlace
    source: int
    original: TextPlace


class LinedText:
    """Translates between a syntax tree's bytes and a source map's places, which count from the byte `start`."""

    def __init__(self, text: bytes, *, start: int = 0) -> None:
        self._lines = text[start:].split(b"\n")
        self._starts = [start]
        for line in self._lines:
            self._starts.append(self._starts[-1] + len(line) + 1)
        # A minified line is long, and is asked about often.
        self._is_ascii = [line.isascii() for line in self._lines]

    def place(self, byte: int) -> TextPlace:
        line = max(bisect_right(self._starts, byte) - 1, 0)
        column = max(byte - self._starts[line], 0)
        if not self._is_ascii[line]:
            column = len(self._lines[line][:column].decode().encode("utf-16-le")) // 2
        return TextPlace(line, column)

    def byte(self, place: TextPlace) -> int | None:
        """Return the byte at the place, or None if the text has no such place."""
        line, column = place
        if line >= len(self._lines) or column > len(self._lines[line]) + 1:
            return None
        if not self._is_ascii[line]:
            before = self._lines[line].decode().encode("utf-16-le")[: column * 2]
            column = len(before.decode("utf-16-le", errors="ignore").encode())
        return self._starts[line] + column


def read_segments(mappings: str) -> list[MapSegment]:
    """Return the segments that have a source, in the order of the generated code."""
    segments = []
    source = original_line = original_column = 0
    for line, group in enumerate(mappings.split(";")):
        column = 0
        for numbers in map(_decoded, filter(None, group.split(","))):
            column += numbers[0]
            if len(numbers) > 1:
                source += numbers[1]
                original_line += numbers[2]
                original_column += numbers[3]
                segments.append(MapSegment(TextPlace(line, column), source, TextPlace(original_line, original_column)))
    return sorted(segments)


def with_insertions(mappings: str, insertions: Sequence[tuple[TextPlace, int]]) -> str:
    """Return the mappings for code into which texts of these lengths were put at these places."""
    by_line: dict[int, list[tuple[int, int]]] = {}
    for (line, column), length in insertions:
        by_line.setdefault(line, []).append((column, length))
    groups = mappings.split(";")
    for line, added in by_line.items():
        if line < len(groups) and groups[line]:
            groups[line] = _moved(groups[line], sorted(added, reverse=True))
    return ";".join(groups)


def _moved(group: str, waiting: list[tuple[int, int]]) -> str:
    segments, column = [], 0
    for segment in group.split(","):
        step, *rest = _decoded(segment)
        column += step
        while waiting and waiting[-1][0] <= column:
            step += waiting.pop()[1]
        segments.append("".join(map(_encoded, [step, *rest])))
    return ",".join(segments)


@cache
def _decoded(segment: str) -> tuple[int, ...]:
    numbers, value, shift = [], 0, 0
    for digit in map(_DIGITS.index, segment):
        value += (digit % _CONTINUES) << shift
        shift += 5
        if digit < _CONTINUES:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return tuple(numbers)


def _encoded(number: int) -> str:
    value, digits = abs(number) * 2 + (number < 0), ""
    while value >= _CONTINUES:
        value, low = divmod(value, _CONTINUES)
        digits += _DIGITS[_CONTINUES + low]
    return digits + _DIGITS[value]
