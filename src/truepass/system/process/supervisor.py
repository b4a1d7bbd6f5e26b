"""A program that runs one command and, once released, ends every process that the command started.

It reads the request from a control pipe and writes the outcome to a status pipe. The control pipe closing is the
release, so the command's processes end even when truepass is killed outright. On Linux it adopts orphans, which
catches daemons that leave their process group. It runs as a bare script and imports nothing of truepass.

The mode `once` does just that. `serve` takes one command after another, which saves starting an interpreter for each.
`attached` leaves the command in the terminal's process group, and spares what it started if one more byte comes.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` would double the time to start.
import marshal
import os
import sys
import time
from _thread import LockType, allocate_lock, start_new_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PR_SET_CHILD_SUBREAPER = 36
_ENOSYS = 38
_GRACE_SECONDS = 2.0


def _adopt_orphans() -> bool:
    try:
        import ctypes

        return not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    except (ImportError, AttributeError, OSError):
        return False


def _parents() -> dict[int, int]:
    if not os.path.exists("/proc/self/stat"):
        with os.popen("exec ps -A -o pid= -o ppid= -o comm= 2>/dev/null") as listing:
            rows = [line.split() for line in listing]
        return {int(row[0]): int(row[1]) for row in rows if row[2:] != ["ps"]}
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                parents[int(name)] = int(file.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
    return parents


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for child, parent in _parents().items():
        children.setdefault(parent, []).append(child)
    found = [os.getpid()]
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found[1:]


def _kill(pid: int, number: int) -> None:
    try:
        os.kill(pid, number)
    except OSError as error:
        if error.errno != _ENOSYS or pid < 0:
            raise
        # In a sandbox each `kill` waits for a ruling by truepass, and fails once truepass has itself been killed.
        process = os.pidfd_open(pid)
        try:
            signal.pidfd_send_signal(process, number)
        finally:
            os.close(process)


def _send(pids: list[int], number: int) -> bool:
    """Send a signal to these processes, and return whether it reached any. Signal 0 only asks."""
    reached = False
    for pid in pids:
        try:
            _kill(pid, number)
        except OSError:
            continue
        reached = True
    return reached


def _end_all(leader: int) -> None:
    """Ask all of the command's processes to end, and kill those that are left after the grace period."""
    group = [-leader]
    if not _send(_descendants() or group, signal.SIGTERM):
        return
    start = time.monotonic()
    while (waited := time.monotonic() - start) < 2 * _GRACE_SECONDS:
        if not _send(_descendants() + group, signal.SIGKILL if waited > _GRACE_SECONDS else 0):
            return
        time.sleep(0.01)


def _watch(leader: int, status: int) -> LockType:
    """Report the command's end from another thread. The lock is released once this process has no child."""
    alone = allocate_lock()
    alone.acquire()
    start_new_thread(_reap, (leader, status, alone))
    return alone


def _reap(leader: int, status: int, alone: LockType) -> None:
    try:
        while True:
            pid, state = os.wait()
            if pid == leader:
                _report(status, f"exit {os.waitstatus_to_exitcode(state)}")
    except ChildProcessError:
        alone.release()


def _clear(leader: int, alone: LockType) -> bool:
    """End what is left of a command. False if something would not end."""
    if not alone.acquire(timeout=0.005):
        _end_all(leader)
        return alone.acquire(timeout=_GRACE_SECONDS)
    if not _ADOPTS and _send([-leader], 0):
        _end_all(leader)
    return True


def _report(status: int, line: str) -> None:
    try:
        os.write(status, line.encode(errors="replace") + b"\n")
    except BrokenPipeError:
        return


def _start(argv: list[bytes], env: dict[bytes, bytes], *, attached: bool = False) -> int:
    """Start the command and return its id. It gets a process group of its own, unless it is `attached`."""
    group: dict[str, Any] = {} if attached else {"setpgroup": 0}
    os.environb[b"PATH"] = env.get(b"PATH", os.defpath.encode())
    defaults = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT)
    try:
        return os.posix_spawnp(argv[0], argv, env, setsigdef=defaults, **group)
    except OSError as error:
        import errno

        if error.errno != errno.ENOEXEC:
            raise
        # A script without a #! line: a shell runs it as its own.
        through_shell = [b"/bin/sh", b"-c", b'exec "$@"', b"sh", *argv]
        return os.posix_spawn(through_shell[0], through_shell, env, setsigdef=defaults, **group)


def _once(control: int, status: int, *, attached: bool) -> None:
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM) if attached else ():
        # These reach the whole group. A handler, unlike an ignored signal, is not handed down to the command.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    with open(control, "rb") as requests:
        argv, env = marshal.load(requests)
        try:
            leader = _start(argv, env, attached=attached)
        except OSError as error:
            _report(status, f"error {error.strerror}")
            return
        alone = _watch(leader, status)
        is_spared = requests.read(1)
    if not is_spared:
        _clear(leader, alone)


def _serve(control: int, status: int) -> None:
    """Run one command after another. One byte ends each, and is answered with `clear` once nothing of it is left."""
    with open(control, "rb") as requests:
        while requests.peek(1):
            argv, env, folder, stdin = marshal.load(requests)
            try:
                os.chdir(folder)
                with open(stdin, "rb") as file:
                    os.dup2(file.fileno(), 0)
                leader = _start(argv, env)
            except OSError as error:
                _report(status, f"error {error.strerror}")
                requests.read(1)
                _report(status, "clear")
                continue
            alone = _watch(leader, status)
            requests.read(1)
            if not _clear(leader, alone):
                return
            _report(status, "clear")


def _main(control: int, status: int, mode: str) -> None:
    os.set_inheritable(control, False)
    os.set_inheritable(status, False)
    if mode == "serve":
        _serve(control, status)
    else:
        _once(control, status, attached=mode == "attached")


if __name__ == "__main__":
    _ADOPTS = _adopt_orphans()
    _main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
    # An orderly shutdown would take as long as many a command.
    os._exit(0)
