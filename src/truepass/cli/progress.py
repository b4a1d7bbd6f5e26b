"""The progress of the commands that run agents or ask a judge."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from truepass.core.messages import say
from truepass.render import terminal
from truepass.skills.figures import notes, spending
from truepass.skills.runs.options import Progress, Watcher

_SECONDS_BETWEEN_LINES = 10.0
_SECONDS_BETWEEN_REDRAWS = 0.05


class _Notices(logging.Handler):
    """Shows what is logged during the work, such as a cluster's worker being left out."""

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr.isatty():
            terminal.status_line("")
        terminal.show([record.getMessage()], file=sys.stderr)


class _ProgressPrinter:
    """Shows progress on stderr: on a terminal as one line that changes, and elsewhere as a line now and then."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._is_live = sys.stderr.isatty()
        self._last_shown = 0.0
        self._has_warned = False
        self.has_begun = False

    def __call__(self, progress: Progress) -> None:
        self.has_begun = True
        # A run that failed has no cost to report, so it is no sign that --max-cost is being ignored.
        if progress.spent.unpriced > progress.errors and not self._has_warned:
            self._has_warned = True
            terminal.show(notes([say("skills.warning.unpriced")], self._lang), file=sys.stderr)
        if progress.notice:
            self.clear()
            terminal.show([progress.notice.text(self._lang)], file=sys.stderr)
        now = time.monotonic()
        pause = _SECONDS_BETWEEN_REDRAWS if self._is_live else _SECONDS_BETWEEN_LINES
        if now - self._last_shown < pause and progress.done < progress.total:
            return
        self._last_shown = now
        if self._is_live:
            terminal.status_line(self._text(progress))
        else:
            terminal.progress(self._text(progress))

    def clear(self) -> None:
        if self._is_live:
            terminal.status_line("")

    def _text(self, progress: Progress) -> str:
        parts = [f"{progress.done}/{progress.total}"]
        if progress.errors:
            parts.append(say("skills.figure.errors", count=progress.errors).text(self._lang))
        if spent := spending(progress.spent, self._lang):
            parts.append(spent)
        return ", ".join(parts)


@contextmanager
def watching(lang: str, *, resumable: bool = False) -> Iterator[Watcher]:
    """Yield a watcher that shows progress on stderr. With `resumable`, an interrupt says how to go on."""
    printer = _ProgressPrinter(lang)
    logger, notices = logging.getLogger("truepass"), _Notices()
    logger.addHandler(notices)
    try:
        try:
            yield printer
        finally:
            logger.removeHandler(notices)
            printer.clear()
    except KeyboardInterrupt:
        if resumable and printer.has_begun:
            terminal.show([say("skills.stop.interrupted").text(lang)], file=sys.stderr)
        raise
