"""When a command began, so that the files it wrote can be told from those that were edited before it."""

import os
from contextlib import suppress

from truepass.agents.hook_events import HookEvent
from truepass.core.paths import repository_root

FOLDER = "started"


def start(event: HookEvent) -> None:
    """Mark the start of the event's command with a file that names its folder and its line.

    The file's time is on the project's clock.
    """
    # Without the mark the stop only knows less, and a folder that cannot be written shows at the next event.
    with suppress(OSError, ValueError):
        if (root := repository_root(event.cwd)) is None:
            return
        path = _mark(root, event)
        if not os.path.isdir(folder := os.path.dirname(path)):
            os.mkdir(folder)
        if not os.path.islink(folder):
            with open(path, "wb") as mark:
                mark.write(b"%b\0%x" % (os.fsencode(event.cwd), checksum(event.tool.command if event.tool else "")))
            os.utime(path)


def first_folder(root: str, event: HookEvent) -> str:
    """Return where the event's command began, from the root. The event's own folder may be after the command's `cd`."""
    folder = event.cwd
    with suppress(OSError), open(_mark(root, event), "rb") as mark:
        folder = os.fsdecode(mark.read().partition(b"\0")[0]) or folder
    return os.path.relpath(os.path.realpath(folder), root)


def stop(root: str, event: HookEvent) -> int | None:
    """Remove the mark of the event's command and return its time in nanoseconds, or None if the start was missed."""
    mark = _mark(root, event)
    try:
        started = os.stat(mark).st_mtime_ns
        os.unlink(mark)
    except OSError:
        return None
    return started


def unended(root: str, session: str) -> list[tuple[float, int]]:
    """Return the start and the line's checksum of each command in a conversation whose end no event has told."""
    found = []
    with suppress(OSError), os.scandir(f"{root}/.truepass/local/{FOLDER}") as marks:
        for mark in (each for each in marks if each.name.startswith(f"{checksum(session):x}-")):
            with suppress(OSError, ValueError), open(mark, "rb") as file:
                found.append((mark.stat().st_mtime, int(file.read().partition(b"\0")[2], 16)))
    return found


def written_since(root: str, paths: tuple[str, ...], started: int) -> list[str]:
    """Return those of the paths whose files have changed since `started`."""
    written = []
    for path in paths:
        with suppress(OSError):
            if os.lstat(f"{root}/{path}").st_ctime_ns >= started:
                written.append(path)
    return written


def checksum(text: str) -> int:
    """Return a number that identifies a text, and is small enough for JSON to hold exactly."""
    return int.from_bytes(text.strip().encode(errors="replace")) % (2**53 - 111)


def _mark(root: str, event: HookEvent) -> str:
    call = (event.tool.id or event.tool.command) if event.tool else ""
    return f"{root}/.truepass/local/{FOLDER}/{checksum(event.session):x}-{checksum(call):x}"
