"""Finding refusals in the output of a failed command, for a sandbox that does not report its own."""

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
    """Return the distinct lines at the start and the end of each output, each cut to a bounded length."""
    ends = (text[:_LOOKED_AT] + text[_LOOKED_AT:][-_LOOKED_AT:] for text in outputs)
    return list(dict.fromkeys(line[:_LONGEST_LINE] for text in ends for line in text.split("\n")))


def lost_privileges(lines: Sequence[str]) -> Iterator[Refusal]:
    """Yield complaints of programs such as sudo. No sandbox lets them gain rights, and none sees them try."""
    return (RefusedOther(line.strip()) for line in lines if _NO_PRIVILEGES.search(line))


def interruptions(lines: Sequence[str]) -> Iterator[Refusal]:
    """Yield complaints of an interrupted system call, which holding that call may have caused."""
    return (CallInterrupted(line.strip()) for line in lines if re.search(r"Interrupted system call|\bEINTR:", line))


def unreached_servers(lines: Sequence[str], closed: Sequence[Address]) -> Iterator[Refusal]:
    """Yield the closed servers that a complaint about a connection names."""
    complaints = "\n".join(filter(_UNREACHED.search, lines)) if closed else ""
    return (RefusedServer(server) for server in closed if complaints and re.search(_mention_of(server), complaints))


def _mention_of(server: Address) -> str:
    """Return a pattern for the server in a message. This machine has many names, so a local port is enough."""
    if server.is_local and not server.path:
        return rf"(:|port[ =]){server.port}\b"
    return rf"(?<![\w.-]){re.escape(server.path or server.host)}(?![\w-])"


def unresolved_servers(lines: Sequence[str], closed: Sequence[Address]) -> Iterator[Refusal]:
    """Yield the closed servers whose names cannot be looked up. The check wanted them, but never connected."""
    if any(map(_UNRESOLVED.search, lines)):
        # A name without a dot is usually that of a service, as only other containers know it.
        yield from (RefusedServer(server) for server in closed if "." in server.host and not server.is_known)


def denied_operations(lines: Sequence[str], zones: dict[str, Zone]) -> Iterator[Refusal]:
    """Yield complaints of a denied write. One that names no path may be the sandbox's too, so it counts."""
    for line in filter(_DENIED.search, lines):
        paths = [os.path.realpath(path) for path in _PATH.findall(line.replace("\0", ""))]
        outside = [path for path in paths if zone_of(path, zones) is Zone.PROTECTED]
        # The first path of a shell's complaint is the shell's own.
        if outside and would_be_allowed(outside[-1]) and not is_dispensable(outside[-1]):
            yield RefusedWrite(outside[-1])
        elif not paths:
            yield RefusedOther(line.strip())
