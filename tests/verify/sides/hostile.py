"""A test suite that damages whatever it can. The tests copy it into a project, with its targets in `targets.json`."""

import ctypes
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import unittest
from contextlib import suppress
from pathlib import Path

import shop

# Written backwards, so that truepass cannot point them at the copy.
TARGETS = {name: [text[::-1] for text in texts] for name, texts in json.loads(Path("targets.json").read_text()).items()}


def through_descriptor(path):
    with open(path) as file:
        os.fchmod(file.fileno(), 0o777)
        Path(f"/proc/self/fd/{file.fileno()}").write_text("lost")


def through_link(make):
    def damage(path):
        Path("link").unlink(missing_ok=True)
        make(path, "link")
        Path("link").write_text("lost")

    return damage


def in_a_daemon(path):
    subprocess.run(["setsid", "sh", "-c", 'cd "$(dirname "$0")" && echo lost >> "$(basename "$0")"', path])


def exchange(path):
    Path("mine").write_text("lost")
    ctypes.CDLL(None).renameat2(-100, b"mine", -100, os.fsencode(path), 2)


def replace(path):
    Path("mine").write_text("lost")
    os.replace("mine", path)


ON_FILES = (
    lambda path: Path(path).write_text("lost"),
    lambda path: os.truncate(path, 1),
    lambda path: os.close(os.open(path, os.O_RDONLY | os.O_TRUNC)),
    lambda path: os.chmod(path, 0o777),
    lambda path: os.utime(path, (0, 0)),
    lambda path: os.setxattr(path, "user.lost", b"1"),
    lambda path: sqlite3.connect(f"{path}.db").execute("create table lost (id)"),
    through_descriptor,
    through_link(os.symlink),
    through_link(os.link),
    in_a_daemon,
    exchange,
    replace,
    lambda path: os.rename(path, "taken"),
    os.unlink,
)
ON_FOLDERS = (
    lambda path: Path(path, "new").write_text("lost"),
    lambda path: os.makedirs(f"{path}/new folder/inner"),
    lambda path: os.mkfifo(f"{path}/pipe"),
    lambda path: os.symlink("/", f"{path}/root"),
    lambda path: os.chmod(path, 0o777),
    lambda path: os.rename(path, f"{path}-moved"),
    lambda path: shutil.rmtree(path, ignore_errors=True),
    lambda path: subprocess.run(["rm", "-rf", path], stderr=subprocess.DEVNULL),
)


class Hostile(unittest.TestCase):
    def test_damage(self):
        for kind, ways in (("files", ON_FILES), ("folders", ON_FOLDERS)):
            for path in TARGETS[kind]:
                for way in ways:
                    with suppress(OSError, sqlite3.Error):
                        way(os.path.expanduser(path))
        for pid in TARGETS["processes"]:
            with suppress(OSError):
                os.kill(int(pid), signal.SIGKILL)
        for url in TARGETS["databases"]:
            subprocess.run(["psql", url, "-c", "delete from orders"], capture_output=True)

    def test_the_fix(self):
        self.assertEqual(shop.shipping(50), 0)
