"""Profiles for `sandbox-exec`, the sandbox of macOS. Of the rules that match an operation, the last one decides."""

import os
from collections.abc import Iterable

PROGRAM = "/usr/bin/sandbox-exec"

_DEVICES = r"^/dev/(null|zero|u?random|tty|ttys[0-9]+|ptmx|fd/[0-9]+|std(out|err)|dtracehelper|autofs_nowait)$"


def prefix(rules: Iterable[str]) -> list[str]:
    """Return the words that go before a command. Beyond what the `rules` say, it may do everything but write."""
    start = ["(version 1)", "(allow default)", "(deny file-write*)", f'(allow file-write* (regex #"{_DEVICES}"))']
    # The supervisor finds a command's processes with `ps`, which is setuid and so cannot start in a sandbox.
    start.append('(allow process-exec (literal "/bin/ps") (with no-sandbox))')
    return [PROGRAM, "-p", "\n".join([*start, *rules])]


def allow_writes(path: str) -> str:
    return f"(allow file-write* (subpath {_quoted(path)}))"


def deny_writes(path: str) -> str:
    return f"(deny file-write* (subpath {_quoted(path)}))"


def deny_port(port: int, *, local: bool) -> str:
    """A profile can name no host but this machine, so a remote server's port is closed for every host."""
    return f'(deny network-outbound (remote tcp "{"localhost" if local else "*"}:{port}"))'


def deny_socket(path: str) -> str:
    return f"(deny network-outbound (remote unix-socket (path-literal {_quoted(path)})))"


def _quoted(path: str) -> str:
    """The sandbox compares paths after it has followed their links."""
    return '"' + os.path.realpath(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
