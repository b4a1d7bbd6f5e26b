"""Refusals as a failed command tells of them, for a sandbox that does not report its own."""

import os
import re
from collections.abc import Iterator, Sequence

from truepass.system.confinement.addresses import Address
from truepass.system.confinement.rules import (
    CallInterrupted,
    Refusal,
    RefusedOther,
    RefusedServer,
    RefusedWrite,
    Zone,
    is_dispensable,
    would_be_allowed,
    zone_of,
)

_LOOKED_AT = 2**19
_LONGEST_LINE = 1000
_DENIED = re.compile(
    r"(?i)\[Errno (1|13)\]|\b(EACCES|EPERM)\b|\(os error (1|13)\)|[:(@-] ?permission denied|operation not permitted"
    r"|readonly database|unable to open database file|허가 거부|명령을 허용하지 않음"
)
_UNRESOLVED = re.compile(r"(?i)gaierror|ENOTFOUND|EAI_AGAIN|not (translate|resolve) host|no such host|UnknownHost")
_UNREACHED = re.compile(
    rf"{_UNRESOLVED.pattern}|(failed to|not|n't|unable to) connect|connect(ion)? .*(failed|EACCES|EPERM)|\bdial\b"
)
_NO_PRIVILEGES = re.compile(r"(?i)no new privileges|effective uid is not 0|snap-confine|sandbox_apply")
_PATH = re.compile(r"""(?<=['"‘“`])/[^'"’”`\n]+|(?<![\w.~/'"‘“`])/[^\s'":,;)]+""")


def lines_of(outputs: Sequence[str]) -> list[str]:
    ends = (text[:_LOOKED_AT] + text[_LOOKED_AT:][-_LOOKED_AT:] for text in outputs)
    return list(dict.fromkeys(line[:_LONGEST_LINE] for text in ends for line in text.split("\n")))


def lost_privileges(lines: Sequence[str]) -> Iterator[Refusal]:
    """No sandbox lets a program gain rights, or nest one of macOS's, and none sees it try."""
    return (RefusedOther(line.strip()) for line in lines if _NO_PRIVILEGES.search(line))


def interruptions(lines: Sequence[str]) -> Iterator[Refusal]:
    return (CallInterrupted(line.strip()) for line in lines if re.search(r"Interrupted system call|\bEINTR:", line))


def unreached_servers(lines: Sequence[str], closed: Sequence[Address]) -> Iterator[Refusal]:
    said = "\n".join(line for line in lines if _UNREACHED.search(line)) if closed else ""
    for server in closed if said else ():
        name = server.path or ("" if server.is_local else server.host)
        if re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])" if name else rf"(:|port[ =]){server.port}\b", said):
            yield RefusedServer(server)


def unresolved_servers(lines: Sequence[str], closed: Sequence[Address]) -> Iterator[Refusal]:
    """A name that cannot be looked up leads to no connection to refuse, yet the check wanted that server."""
    if any(map(_UNRESOLVED.search, lines)):
        # A name without a dot is usually that of a service, as only other containers know it.
        yield from (RefusedServer(server) for server in closed if "." in server.host and not server.is_known)


def denied_operations(lines: Sequence[str], zones: dict[str, Zone]) -> Iterator[Refusal]:
    """A denial that names no path may be the sandbox's too, so it counts."""
    for line in filter(_DENIED.search, lines):
        paths = [os.path.realpath(path) for path in _PATH.findall(line.replace("\0", ""))]
        outside = [path for path in paths if zone_of(path, zones) is Zone.PROTECTED]
        # The first path of a shell's complaint is the shell's own.
        if outside and would_be_allowed(outside[-1]) and not is_dispensable(outside[-1]):
            yield RefusedWrite(outside[-1])
        elif not paths:
            yield RefusedOther(line.strip())
