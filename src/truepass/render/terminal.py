"""The one home of the terminal. Text passes through as data: no markup, and no escape code of anyone else's."""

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
    """The text without secrets, escape sequences, control characters, direction overrides and lone surrogates."""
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
    """Each text, without escape codes, and its style."""
    parts = ((part, "") if isinstance(part, str) else part for part in ((line,) if isinstance(line, str) else line))
    return [(_without_escapes(text), style) for text, style in parts]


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
    """In a terminal's columns."""
    from unicodedata import combining, east_asian_width, normalize

    return sum(
        2 if east_asian_width(letter) in "WF" else 1 for letter in normalize("NFC", text) if not combining(letter)
    )


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows of equal length, in columns."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def plain_text(line: Line) -> str:
    return line if isinstance(line, str) else "".join(part if isinstance(part, str) else part[0] for part in line)


def status_line(text: str) -> None:
    """One line on a terminal that each call rewrites. Empty text removes it."""
    print(f"\r\x1b[K{harmless(text)}", end="", file=sys.stderr, flush=True)


def progress(text: str, *, since: float | None = None) -> None:
    """Given the `time.monotonic()` when the work began, quick work says nothing unless a person is watching."""
    if since is None or sys.stderr.isatty() or time.monotonic() - since > _QUIET_SECONDS:
        show([((text, "dim"),)], file=sys.stderr)
