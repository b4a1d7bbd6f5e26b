"""Strings that know the line of the file on which they start, so that lint can point at a value."""

from typing import Self


class LocatedText(str):
    """A string with its line. Like any `str` method's result, a slice or a concatenation of it is a plain string."""

    line: int

    def __new__(cls, text: str, line: int) -> Self:
        located = super().__new__(cls, text)
        located.line = line
        return located


def line_of(*values: object) -> int | None:
    """Return the line of the first value that has one. A map stands at its first key, and a list at its first item."""
    for value in values:
        if isinstance(value, LocatedText):
            return value.line
        if isinstance(value, dict | list) and (line := line_of(next(iter(value), None))):
            return line
    return None


def on_line_of(source: object, text: str) -> str:
    """Return a text that was made from `source`, with the line of `source` if that has one."""
    line = line_of(source)
    return text if line is None else LocatedText(text, line)
