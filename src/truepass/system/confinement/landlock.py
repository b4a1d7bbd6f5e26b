"""Landlock, with which a Linux thread gives up rights for itself and for all that it starts.

As a bare script, `landlock.py FOLDER... -- COMMAND...` becomes COMMAND, which can then write only beneath the
FOLDERs. It imports nothing of truepass.
"""

import ctypes
import errno
import os
import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

DEVICES = (
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
    "/dev/mqueue",
)
"""What ordinary programs write to, and that holds nobody's files."""

_FIRST_USABLE = 2
"""The first version forbids every move of a file to another folder, which breaks ordinary programs."""
_FIRST_WITH_PORTS = 4
_FIRST_WITH_SCOPES = 6
_FIRST_WITH_SOCKETS = 9

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_RULE_PATH, _RULE_PORT = 1, 2
_PR_SET_NO_NEW_PRIVS = 38

_WRITE_FILE, _TRUNCATE, _RESOLVE_UNIX = 1 << 1, 1 << 14, 1 << 16
_CHANGE_FOLDER = sum(1 << bit for bit in range(4, 14))
"""Removing, making and moving each kind of entry."""
_CONNECT_TCP = 1 << 1
_SCOPE_SIGNAL = 1 << 1

_libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """Return the version of Landlock's interface that the kernel offers, or 0 for none."""
    return max(_libc.syscall(_CREATE_RULESET, None, 0, 1), 0) if sys.platform == "linux" else 0


def forgo_privileges() -> None:
    """Keep programs such as sudo from gaining rights. The kernel asks this of a thread that confines itself."""
    _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))))


def restrict(
    writable: "Iterable[str]",
    *,
    closed_ports: "Collection[int]" = (),
    open_sockets: "Iterable[str] | None" = None,
    own_signals_only: bool = False,
) -> None:
    """Confine the calling thread for good. Raises OSError. What this kernel cannot refuse is left allowed.

    With `open_sockets`, other programs' Unix sockets can be reached only at or beneath those paths.
    """
    offered = version()
    if offered < _FIRST_USABLE:
        raise OSError(errno.ENOSYS, "this kernel has no Landlock")
    on_files = _WRITE_FILE | (_TRUNCATE if offered > _FIRST_USABLE else 0)
    on_sockets = _RESOLVE_UNIX if open_sockets is not None and offered >= _FIRST_WITH_SOCKETS else 0
    on_ports = _CONNECT_TCP if closed_ports and offered >= _FIRST_WITH_PORTS else 0
    scope = _SCOPE_SIGNAL if own_signals_only and offered >= _FIRST_WITH_SCOPES else 0
    handled = struct.pack("QQQ", on_files | on_sockets | _CHANGE_FOLDER, on_ports, scope)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, handled, len(handled), 0))
    try:
        for path in (*writable, *DEVICES):
            _allow(ruleset, path, on_files | (_CHANGE_FOLDER if os.path.isdir(path) else 0))
        if on_sockets:
            for path in open_sockets or ():
                _allow(ruleset, path, on_sockets)
        if on_ports:
            _allow_other_ports(ruleset, closed_ports)
        forgo_privileges()
        _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))
    finally:
        os.close(ruleset)


def nearest_existing(path: str) -> str:
    """Return the path or the nearest folder above it that exists, since a rule can name only what exists."""
    return path if os.path.exists(path) else nearest_existing(os.path.dirname(path))


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        place = os.open(path, os.O_PATH)
    except OSError:
        return
    try:
        _checked(_libc.syscall(_ADD_RULE, ruleset, _RULE_PATH, struct.pack("=Qi", rights, place), 0))
    finally:
        os.close(place)


def _allow_other_ports(ruleset: int, closed_ports: "Collection[int]") -> None:
    """Landlock can only allow, so closing a port means opening all the others."""
    for port in set(range(1, 2**16)).difference(closed_ports):
        _checked(_libc.syscall(_ADD_RULE, ruleset, _RULE_PORT, struct.pack("QQ", _CONNECT_TCP, port), 0))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _exec_confined(words: list[str]) -> None:
    import _signal as signal  # type: ignore[import-not-found]  # `signal` would double the time to start.

    split = words.index("--")
    folders, argv = words[:split], words[split + 1 :]
    restrict(folders)
    # Python ignores these two, and an ignored signal would stay so in the command.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if error.errno == errno.ENOENT else 126)


if __name__ == "__main__":
    _exec_confined(sys.argv[1:])
