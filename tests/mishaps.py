"""What befalls a long command: a signal, and a full disk.

with started(project, "verify", "--", command, until=marker.exists) as run:
    ran = run.interrupt()  # or run.kill(); each asserts that no process is left

with small_disk(project, project.temp, kib=256) as disk:
    disk.fill(leave_kib=8)
    ran = disk.truepass("verify", "--", command)
    assert list(disk.seen(project.temp).iterdir()) == [disk.filler]

Python passes over a temporary folder that is wholly full at the start: leave a page there, or fill it midway.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest

from tests.forks import PROGRAM
from tests.project import Project, Ran, need_program

TRUEPASS = Path(sys.executable).with_name("truepass")
PATIENCE = 60


def wait_until(condition, explain=lambda: "the condition never held"):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.02)


def _processes():
    """`{(pid, start time): parent's pid}` of every process that still runs."""
    found = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):
            fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
            if fields[0] != b"Z":
                found[int(name), fields[19]] = int(fields[1])
    return found


def _proc(pid, name):
    try:
        return Path("/proc", str(pid), name).read_bytes()
    except OSError:
        return b""


class Running:
    """truepass in a session of its own. Its processes are its descendants and those that inherit its mark."""

    def __init__(self, project, argv, cwd, env, streams):
        self._mark, self._seen, self._streams = uuid4().hex, set(), streams
        self.child = subprocess.Popen(
            [str(word) for word in argv],
            cwd=project.root / cwd,
            env=project.env | (env or {}) | {"MISHAP_MARK": self._mark},
            stdin=subprocess.DEVNULL,
            stdout=streams[0],
            stderr=streams[1],
            start_new_session=True,
        )

    def left(self):
        """`{pid: command line}` of the processes of this run that are alive."""
        processes = _processes()
        ours = [key for key in processes if key in self._seen or self._mark.encode() in _proc(key[0], "environ")]
        for pid, _started in ours:
            ours.extend(key for key, parent in processes.items() if parent == pid and key not in ours)
        self._seen.update(ours)
        return {pid: _proc(pid, "cmdline").replace(b"\0", b" ") for pid, _started in ours}

    def so_far(self):
        out, err = (os.pread(file.fileno(), 2**26, 0).decode(errors="replace") for file in self._streams)
        return Ran(self.child.poll(), out, err)

    def wait_until(self, condition):
        wait_until(lambda: condition() or self.child.poll() is not None, self.so_far)
        assert self.child.poll() is None, f"truepass ended too early: {self.so_far()}"

    def end(self, number, *, group):
        """Send a signal, wait for the end, and assert that no process is left and that no traceback was printed."""
        self.left()
        (os.killpg if group else os.kill)(self.child.pid, number)
        self.child.wait(PATIENCE)
        wait_until(lambda: not self.left(), lambda: f"left running: {self.left()}")
        ran = self.so_far()
        assert "Traceback" not in ran.err, ran
        return ran

    def kill(self, *, group=False):
        return self.end(signal.SIGKILL, group=group)

    def interrupt(self, *, group=True):
        """Ctrl-C. A terminal sends it to the whole group; a parent program, to the one process."""
        return self.end(signal.SIGINT, group=group)


@contextmanager
def started(project, *arguments, until, cwd=".", env=None, program=TRUEPASS):
    """Start truepass and wait for `until()`. Whatever a failed test leaves running is killed."""
    if not os.path.exists("/proc/self/stat"):
        pytest.skip("there is no /proc to find processes in")
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        run = Running(project, [program, *arguments], cwd, env, (out, err))
        try:
            run.wait_until(until)
            yield run
        finally:
            for pid in run.left():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            run.child.wait()


@dataclass
class SmallDisk(Project):
    """The project as seen from where `folder` is a small disk. `run`, `git` and `truepass` work there."""

    folder: Path
    holder: int

    def seen(self, path):
        """Where the test itself can read and write what commands on this disk know as `path`. Do not resolve it."""
        return Path(f"/proc/{self.holder}/root{self.root / path}")

    @property
    def filler(self):
        return self.seen(self.folder / "filler")

    def fill(self, *, leave_kib=0):
        """Take all the room but this much. Room is counted in pages of 4 KiB; empty files and folders take none."""
        self.free()
        room = shutil.disk_usage(self.seen(self.folder)).free
        self.filler.write_bytes(bytes(max(0, room - 1024 * leave_kib)))

    @property
    def fill_command(self):
        """A shell command that takes all the room, to have the disk fill up in the middle of a run."""
        return f"cat /dev/zero >> '{self.folder}/filler' 2>/dev/null || true"

    def free(self):
        self.filler.unlink(missing_ok=True)

    def write(self, files):
        Project(self.seen("."), self.home, self.temp, self.env).write(files)

    def run(self, *argv, cwd=".", **options):
        enter = ("nsenter", "-t", self.holder, "-U", "-m", "--preserve-credentials", "env", "-C", self.root / cwd)
        return Project(self.home, self.home, self.temp, self.env).run(*enter, *argv, **options)

    def truepass(self, *arguments, confirmations=None, **options):
        """A fork would not see the disk."""
        return self.run(PROGRAM, *arguments, **options)


@contextmanager
def small_disk(project, folder, *, kib=1024):
    """Put `folder`, with a copy of what it holds, on a disk of this size. The real folder stays as it is."""
    need_program("nsenter")
    folder = project.root / folder
    folder.mkdir(parents=True, exist_ok=True)
    script = 'mount -t tmpfs -o "size=$1k" small "$0" && echo ready && read -r _'
    argv = [need_program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, folder, str(kib)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("mounting a small disk is not allowed here")
        disk = SmallDisk(project.root, project.home, project.temp, project.env, folder, holder.pid)
        shutil.copytree(folder, disk.seen(folder), symlinks=True, dirs_exist_ok=True)
        yield disk
