"""The one home of subprocesses and of everything POSIX-only.

`capture` is for short, trusted tools such as git. A user's command goes through `process.supervised`.
"""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Captured(NamedTuple):
    """How a tool ended, and what it printed."""

    exit_code: int
    stdout: bytes
    stderr: bytes


def capture(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
) -> Captured:
    """Run a tool to its end. Raises OSError if it cannot start, and its subclass TimeoutError after `timeout`."""
    import subprocess

    try:
        done = subprocess.run(argv, cwd=cwd, env=env, input=stdin, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired as error:
        # Imported here, because the hook loads this module for events about which it says nothing.
        from truepass.core.messages import say

        raise TimeoutError(say("errors.not_ended", program=argv[0], timeout=timeout)) from error
    return Captured(done.returncode, done.stdout, done.stderr)


def shell(command: str) -> list[str]:
    """Return the arguments that run a command line. They use bash where there is one, since people write for it."""
    return ["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", command]
