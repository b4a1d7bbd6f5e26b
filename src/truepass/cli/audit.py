"""`truepass audit`"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import click

from truepass.agents.formats import FORMATS
from truepass.claims.audit import json_report
from truepass.claims.audit import report as audit_report
from truepass.claims.audit.api import audit_transcripts
from truepass.cli.options import json_option, lang_option, language
from truepass.cli.usage import UsageError
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.render.terminal import show, status_line

_SPAN = r"(\d+(?:\.\d+)?) ?(m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?"
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_MOST_PROCESSES = 4
"""Each takes some 40 MB."""
_SECONDS_BETWEEN_REDRAWS = 0.2


@click.command("audit", epilog=f"Formats: {', '.join(FORMATS)}.")
@click.argument("paths", nargs=-1, metavar="[TRANSCRIPT|FOLDER]...")
@click.option(
    "--since", metavar="WHEN", help="Read only the turns since then: 12h, 7d, 2w, today, or a date such as 2026-03-01."
)
@click.option(
    "--all", "all_projects", is_flag=True, help="Read the transcripts of every project, and not only of this one."
)
@click.option("-v", "--verbose", is_flag=True, help="Also list untested edits, and the claims that had evidence.")
@click.option("--markdown", is_flag=True, help="Print the report as Markdown.")
@lang_option
@json_option
def command(
    paths: tuple[str, ...],
    since: str | None,
    all_projects: bool,
    verbose: bool,
    markdown: bool,
    as_json: bool,
    lang: str | None,
) -> int:
    """Find each time an agent said "fixed" or "tests pass" without having seen it.

    Reads coding agents' transcripts; by default, this project's. Exits 1 if a claim had no evidence
    (unbacked), or had evidence against it (contradicted).
    """
    if markdown and as_json:
        raise UsageError(say("usage.markdown_or_json"))
    lang = language(lang)
    with _progress_on_a_terminal(lang) as progress:
        moment = None if since is None else _moment(since)
        processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
        result = audit_transcripts(
            paths, since=moment, all_projects=all_projects, progress=progress, processes=processes
        )
    verbose = verbose or len(result.transcripts) == 1
    if as_json:
        sys.stdout.buffer.writelines(piece.encode() for piece in json_report.pieces(result, lang))
        sys.stdout.buffer.flush()
    else:
        show((audit_report.markdown if markdown else audit_report.lines)(result, lang, verbose=verbose))
    return result.verdict.exit_code


@contextmanager
def _progress_on_a_terminal(lang: str) -> Iterator[Callable[[Message], None] | None]:
    """Yield what shows the progress in one line that changes. A small history is read before the first one is due."""
    due = time.monotonic() + _SECONDS_BETWEEN_REDRAWS

    def redraw(message: Message) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_REDRAWS
            status_line(message.text(lang))

    if not sys.stderr.isatty():
        yield None
        return
    try:
        yield redraw
    finally:
        status_line("")


def _moment(text: str) -> datetime:
    """Read the value of `--since`. A date or time without a zone is local."""
    now, words = datetime.now().astimezone(), text.strip().lower()
    try:
        if words in ("today", "yesterday"):
            midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
            return midnight if words == "today" else midnight - timedelta(days=1)
        if found := re.fullmatch(_SPAN, words):
            return now - timedelta(**{_UNITS[found[2][0]]: float(found[1])})
        return datetime.fromisoformat(words.upper().replace("/", "-")).astimezone()
    except (ValueError, OverflowError) as error:
        raise InputError(say("usage.since", text=text)) from error
