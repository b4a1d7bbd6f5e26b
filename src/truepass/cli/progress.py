"""The progress of the commands that run agents or ask a judge."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from truepass.core.messages import say
from truepass.render import terminal
from truepass.skills.figures import notes, spending
from truepass.skills.options import Progress, Watcher

_SECONDS_BETWEEN_LINES = 10.0


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr.isatty():
            terminal.status_line("")
        terminal.show([record.getMessage()], file=sys.stderr)


@contextmanager
def watching(lang: str, *, resumable: bool = False) -> Iterator[Watcher]:
    """Progress on stderr: one line that changes on a terminal, else a line now and then."""
    last, is_live, has_begun, unpriced = 0.0, sys.stderr.isatty(), False, 0

    def watch(progress: Progress) -> None:
        nonlocal last, has_begun, unpriced
        if progress.spent.unpriced > progress.errors and not unpriced:
            unpriced = progress.spent.unpriced
            terminal.show(notes([say("skills.warning.unpriced")], lang), file=sys.stderr)
        has_begun, now = True, time.monotonic()
        if now - last < (0.05 if is_live else _SECONDS_BETWEEN_LINES) and progress.done < progress.total:
            return
        last = now
        errors = say("skills.figure.errors", count=progress.errors).text(lang) * bool(progress.errors)
        text = ", ".join(filter(None, [f"{progress.done}/{progress.total}", errors, spending(progress.spent, lang)]))
        (terminal.status_line if is_live else terminal.progress)(text)

    logger, notices = logging.getLogger("truepass"), _Notices()
    logger.addHandler(notices)
    try:
        try:
            yield watch
        finally:
            logger.removeHandler(notices)
            if is_live:
                terminal.status_line("")
    except KeyboardInterrupt:
        if resumable and has_begun:
            terminal.show([say("skills.stop.interrupted").text(lang)], file=sys.stderr)
        raise
