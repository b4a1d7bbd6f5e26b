"""Running a trusted tool without `subprocess`, whose import costs a hook more than the tool does."""

import os
import select
from collections.abc import Mapping, Sequence

from truepass.system.process import Captured

_SIGKILL = 9


def spawn(argv: Sequence[str], *, env: Mapping[str, str], stdin: bytes = b"") -> Captured:
    """Run a tool to its end, in this process's folder. Raises OSError if it cannot start; an interrupt ends it."""
    (their_input, feed), (output, their_output), (errors, their_errors) = os.pipe(), os.pipe(), os.pipe()
    theirs = (their_input, their_output, their_errors)
    with open(feed, "wb", buffering=0) as writer, open(output, "rb"), open(errors, "rb"):
        try:
            streams = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(theirs)]
            child = os.posix_spawnp(argv[0], list(argv), env, file_actions=streams)
        finally:
            for end in theirs:
                os.close(end)
        received: dict[int, list[bytes]] = {output: [], errors: []}
        try:
            os.set_blocking(feed, False)
            ends = select.poll()
            for end, event in ((feed, select.POLLOUT), (output, select.POLLIN), (errors, select.POLLIN)):
                ends.register(end, event)
            unsent, open_ends = memoryview(stdin), 3
            while open_ends:
                for end, _event in ends.poll():
                    if end == feed:
                        if unsent := _send(feed, unsent):
                            continue
                        writer.close()
                    elif chunk := os.read(end, 2**16):
                        received[end].append(chunk)
                        continue
                    ends.unregister(end)
                    open_ends -= 1
        except BaseException:
            os.kill(child, _SIGKILL)
            raise
        finally:
            status = os.waitpid(child, 0)[1]
    return Captured(os.waitstatus_to_exitcode(status), b"".join(received[output]), b"".join(received[errors]))


def _send(end: int, data: memoryview) -> memoryview:
    """Write what the pipe takes now, and give the rest."""
    try:
        return data[os.write(end, data) :]
    except BlockingIOError:
        return data
    except BrokenPipeError:
        return data[:0]
