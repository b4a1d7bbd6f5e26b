"""Running a command as the user's shell would: with their input, their signals and no time limit."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence

from truepass.process.output import DEFAULT_LIMIT, Output
from truepass.process.supervised import Finished

_GRACE_SECONDS = 2.0


def run_attached(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str],
    stdout: Callable[[bytes], None] | None,
    stderr: Callable[[bytes], None] | None,
) -> Finished:
    """Hands the output on as it comes, and keeps it too. The exit code is the one that a shell would report."""
    started = time.monotonic()
    try:
        child = subprocess.Popen(argv, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        return Finished(127 if isinstance(error, FileNotFoundError) else 126, "", start_error=error.strerror)
    pipes = ((child.stdout, stdout), (child.stderr, stderr))
    outputs = [Output(pipe, limit=DEFAULT_LIMIT, echo=echo) for pipe, echo in pipes if pipe]
    try:
        code = child.wait()
    except BaseException:
        child.terminate()
        try:
            child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
        raise
    seconds = time.monotonic() - started
    output, errors = (stream.settled_text() for stream in outputs)
    return Finished(128 - code if code < 0 else code, output, errors, seconds)
