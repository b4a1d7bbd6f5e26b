"""Running a command as the user's shell would: with their input, their signals and no time limit."""

import errno
import marshal
import os
import select
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from truepass.system.process.output import DEFAULT_LIMIT, Output
from truepass.system.process.signals import uninterrupted
from truepass.system.process.supervised import Finished, encoded, read_outcome, start_supervisor

_GRACE_SECONDS = 0.5
"""A terminal's Ctrl-C reaches the command too, which gets this long to end in its own way."""


def run_attached(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str],
    stdout: Callable[[bytes], None] | None,
    stderr: Callable[[bytes], None] | None,
) -> Finished:
    """Run a command, handing its output to `stdout` and `stderr` as it comes and keeping it too.

    The exit code is the one that a shell would report. What the command leaves in the background stays, unless truepass
    ends before the command does.
    """
    started, request = time.monotonic(), marshal.dumps(encoded(argv, os.environ))
    supervisor, control, status = start_supervisor("attached", cwd=cwd, split_stderr=True)
    pipes = ((supervisor.stdout, stdout), (supervisor.stderr, stderr))
    outputs = [Output(pipe, limit=DEFAULT_LIMIT, echo=echo) for pipe, echo in pipes if pipe]
    try:
        control.write(request)
        control.flush()
        kind, _, detail = read_outcome(status).partition(" ")
        control.write(b".")
    except KeyboardInterrupt:
        select.select([status], [], [], _GRACE_SECONDS)
        raise
    finally:
        with uninterrupted(), status:
            with suppress(BrokenPipeError):
                control.close()
            supervisor.wait()
    if kind == "error":
        return Finished(127 if detail == os.strerror(errno.ENOENT) else 126, "", start_error=detail)
    code, seconds = int(detail), time.monotonic() - started
    output, errors = (stream.settled_text() for stream in outputs)
    return Finished(128 - code if code < 0 else code, output, errors, seconds)
