"""Inline code in the Markdown of an issue's record."""

import re


def code_spans(text: str) -> list[str]:
    """As in Markdown, a run of backticks is closed by the next of the same length."""
    runs = list(re.finditer("`+", text))
    latest: dict[str, re.Match[str]] = {}
    closings = {}
    for run in reversed(runs):
        closings[run.start()], latest[run[0]] = latest.get(run[0]), run
    spans, place = [], 0
    for run in runs:
        if run.start() >= place and (closing := closings[run.start()]):
            spans.append(text[run.end() : closing.start()].strip())
            place = closing.end()
    return spans


def as_code(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"
