"""Where the browser writes: in a temporary folder of its own, and never in the user's home."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from truepass.core.messages import say
from truepass.pages.records import CannotBrowse

_LONGEST_TMPDIR = 55
"""Chromium keeps a socket 45 bytes below TMPDIR, and aborts if that path is over the system's limit of about 104."""
_SHORT_TMPDIR = "/tmp"


@contextmanager
def browser_environment() -> Iterator[dict[str, str]]:
    """Yield the variables for a browser that runs during the block. Raises CannotBrowse.

    HOME and XDG_CONFIG_HOME stay, since they lead to the user's fonts and certificates.
    """
    with ExitStack() as stack:
        try:
            own = stack.enter_context(tempfile.TemporaryDirectory(prefix="chromium-", ignore_cleanup_errors=True))
        except OSError as error:
            raise CannotBrowse(say("pages.cannot.temporary", error=error.strerror or str(error))) from error
        # The first is for crash reports. Without a place for them, as in a read-only home, Chromium does not start.
        env = {**os.environ, "BREAKPAD_DUMP_LOCATION": own, "CHROME_CONFIG_HOME": own, "XDG_CACHE_HOME": own}
        if "TMPDIR" in env:
            env["TMPDIR"] = _short_path_to(os.path.dirname(own), stack)
        yield env


def _short_path_to(folder: str, stack: ExitStack) -> str:
    """Return a TMPDIR with room for a socket's name: the folder, `/tmp`, or Linux's name for the open folder."""
    if len(os.fsencode(folder)) <= _LONGEST_TMPDIR:
        return folder
    if _is_writable(_SHORT_TMPDIR):
        return _SHORT_TMPDIR
    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    if _is_writable(alias := f"{os.path.realpath('/proc/self')}/fd/{descriptor}"):
        return alias
    raise CannotBrowse(say("pages.cannot.long_tmpdir", folder=folder, most=_LONGEST_TMPDIR))


def _is_writable(folder: str) -> bool:
    # A sandbox may refuse what `os.access` allows.
    with suppress(OSError), tempfile.TemporaryDirectory(dir=folder):
        return True
    return False
