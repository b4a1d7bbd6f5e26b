"""Printing to the terminal. Text passes through as data: it has no markup, and others' escape codes are removed."""

import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TextIO

from truepass.core.masking import mask
from truepass.core.verdict import Verdict

Line = str | tuple[str | tuple[str, str], ...]
"""Plain text, or parts that are each text or `(text, style)`, with a weight, a colour or both: `bold red`."""

VERDICT_STYLES = {
    Verdict.PASS: "bold green",
    Verdict.CODE_DEFECT: "bold red",
    Verdict.SPEC_DEFECT: "bold magenta",
    Verdict.NEEDS_HUMAN: "bold yellow",
    Verdict.CANNOT_RUN: "bold yellow",
}

_COLOURS = ("red", "green", "yellow", "blue", "magenta", "cyan")
_QUIET_SECONDS = 20
_ESCAPES = (
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def harmless(text: str) -> str:
    """Return the text without secrets, escapes, control characters, direction overrides and lone surrogates."""
    return mask(_without_escapes(text))


def _without_escapes(text: str) -> str:
    # Most texts have none, and compiling the pattern is a cost that the hook would pay at every stop.
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_ESCAPES, "", text)


def show(lines: Iterable[Line], *, file: TextIO | None = None) -> None:
    """Print lines, in colour on a terminal. They are never wrapped, so that a command in them can be copied."""
    file = file or sys.stdout
    is_styled = file.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    rows = [_parts(line) for line in lines]
    texts = ["".join(text for text, _style in row) for row in rows]
    # Masked as one text, since a secret can stand in another part than its name, and a key has many lines.
    masked_lines = iter(mask("\n".join(texts)).split("\n"))
    for row, text in zip(rows, texts, strict=True):
        shown = "\n".join(islice(masked_lines, text.count("\n") + 1))
        if is_styled and shown == text:
            shown = "".join(_styled(*part) for part in row)
        print(shown, file=file)
    file.flush()


def _parts(line: Line) -> list[tuple[str, str]]:
    """Return each text of the line, without escape codes, with its style."""
    parts = (line,) if isinstance(line, str) else line
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return [(_without_escapes(text), style) for text, style in styled]


def _styled(text: str, style: str) -> str:
    # The hook uses this module too, but never colours, and cannot afford to load click.
    import click

    words = style.split()
    colour = None
    if not os.environ.get("NO_COLOR"):
        colour = next((word for word in words if word in _COLOURS), None)
    weights: dict[str, Any] = {word: True for word in words if word in ("bold", "dim")}
    if not text or not (colour or weights):
        return text
    return click.style(text, fg=colour, **weights)


def width(text: str) -> int:
    """Return the number of columns that the text takes in a terminal. A Korean letter takes two."""
    from unicodedata import combining, east_asian_width, normalize

    return sum(
        2 if east_asian_width(letter) in "WF" else 1 for letter in normalize("NFC", text) if not combining(letter)
    )


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the rows, which are of equal length, as lines with aligned columns."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def plain_text(line: Line) -> str:
    """Return the line without its styles."""
    if isinstance(line, str):
        return line
    return "".join(part if isinstance(part, str) else part[0] for part in line)


def status_line(text: str) -> None:
    """Show one line on the terminal, in the place of the last such line. Empty text removes it."""
    print(f"\r\x1b[K{harmless(text)}", end="", file=sys.stderr, flush=True)


def progress(text: str, *, since: float | None = None) -> None:
    """Print a note on standard error.

    `since` is the `time.monotonic()` at which the work began. With it, quick work prints nothing but on a terminal.
    """
    if since is None or sys.stderr.isatty() or time.monotonic() - since > _QUIET_SECONDS:
        show([((text, "dim"),)], file=sys.stderr)
