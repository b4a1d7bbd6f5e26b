"""When a command began, so that the files it wrote can be told from those that were edited before it."""

import os
from contextlib import suppress

from truepass.agents.hook_events import HookEvent

FOLDER = "started"


def start(event: HookEvent) -> None:
    """The mark is an empty file: its time comes from the same clock as that of the project's files."""
    # Without the mark the stop only knows less, and a folder that cannot be written shows at the next event.
    with suppress(OSError):
        path = _mark(root_around(os.path.abspath(event.cwd)), event)
        if not os.path.isdir(folder := os.path.dirname(path)):
            os.mkdir(folder)
        if not os.path.islink(folder):
            open(path, "wb").close()
            os.utime(path)


def stop(root: str, event: HookEvent) -> int | None:
    """When the event's command began, in the files' nanoseconds. None where its start was missed."""
    try:
        started = os.stat(mark := _mark(root, event)).st_mtime_ns
        os.unlink(mark)
    except OSError:
        return None
    return started


def written_since(root: str, paths: tuple[str, ...], started: int) -> list[str]:
    written = []
    for path in paths:
        with suppress(OSError):
            if os.lstat(f"{root}/{path}").st_ctime_ns >= started:
                written.append(path)
    return written


def root_around(folder: str) -> str:
    """The nearest folder with a `.git`, or else the top of the file system."""
    while not os.path.lexists(f"{folder}/.git") and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return folder


def checksum(text: str) -> int:
    return int.from_bytes(text.strip().encode(errors="replace")) % (2**53 - 111)


def _mark(root: str, event: HookEvent) -> str:
    call = event.tool and (event.tool.id or event.tool.command)
    return f"{root}/.truepass/local/{FOLDER}/{checksum(f'{event.session} {call}'):x}"
