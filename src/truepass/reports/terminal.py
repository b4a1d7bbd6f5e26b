"""The one home of the terminal. Text passes through as data: no markup, and no escape code of anyone else's."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TextIO

from truepass.verdict import Verdict

Line = str | tuple[str | tuple[str, str], ...]
"""Plain text, or parts that are each text or `(text, style)`, with a style of rich's such as `bold red`."""

VERDICT_STYLES = {
    Verdict.PASS: "bold green",
    Verdict.CODE_DEFECT: "bold red",
    Verdict.SPEC_DEFECT: "bold magenta",
    Verdict.NEEDS_HUMAN: "bold yellow",
    Verdict.CANNOT_RUN: "bold yellow",
}

_QUIET_SECONDS = 20
_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def harmless(text: str) -> str:
    """The text without escape sequences, control characters, direction overrides and lone surrogates."""
    return _ESCAPES.sub("", text)


def show(lines: Iterable[Line], *, file: TextIO | None = None) -> None:
    """Print lines, in colour on a terminal. They are never wrapped, so that a command in them can be copied."""
    file = file or sys.stdout
    rows = (
        [(harmless(part), "") if isinstance(part, str) else (harmless(part[0]), part[1]) for part in parts]
        for parts in ((line,) if isinstance(line, str) else line for line in lines)
    )
    if not file.isatty():
        for row in rows:
            print("".join(text for text, _style in row), file=file)
        file.flush()
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(file=file, soft_wrap=True, highlight=False)
    for row in rows:
        console.print(Text.assemble(*row))


def width(text: str) -> int:
    """In a terminal's columns."""
    from unicodedata import east_asian_width

    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)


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
