"""Writes down which watched lines run in this process, as they run. `sitecustomize` calls `start`.

Like its neighbours, it runs inside the user's interpreter, which may be old, and imports nothing of truepass.
"""

from __future__ import annotations

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# coverage.py leaves a module with such a name out of the user's report.
__file__ = "<truepass reach>"

_MOST_TESTS = 20
"""A line that so many tests have run is put down to all of them, and costs nothing from then on."""
_MOST_HITS = 4000
"""After so many in one process, that goes for every line, and for the entries of functions too."""
_CHILDREN = -1
"""`RUSAGE_CHILDREN`"""


class WatchedStatement:
    """A watched statement. `real` is true until it has run in the current test.

    Marked code holds it as a constant. Pickled with that code it becomes 0, whose `real` is false.
    """

    __slots__ = ("file", "is_entry", "last_line", "line", "real", "recorder", "tests")

    def __init__(self, recorder: Recorder, file: str, line: int, last_line: int, *, is_entry: bool) -> None:
        self.recorder, self.file, self.line, self.last_line, self.is_entry = recorder, file, line, last_line, is_entry
        self.real, self.tests = True, 0

    def hit(self) -> None:
        try:
            self.recorder.ran(self)
        except RecursionError:
            return

    def __reduce__(self) -> tuple[Any, ...]:
        self.recorder.blind(self.file, "its code was sent to another process")
        return int, ()


class Recorder:
    """Keeps its own functions of `os`, since tests replace them."""

    def __init__(self, folder: str, root: str, wanted: dict[str, tuple[dict[int, int], list[int]]]) -> None:
        self.on_rearm: Callable[[], None] | None = None
        self._folder, self._root, self._wanted = folder, root, wanted
        self._open, self._read, self._write, self._close, self._stat = os.open, os.read, os.write, os.close, os.stat
        self._waitid, self._urandom = getattr(os, "waitid", None), os.urandom
        self._names = {file.rpartition("/")[2] for file in wanted}
        self._loaded: dict[str, list[WatchedStatement]] = {}
        self._spent: list[WatchedStatement] = []
        self._hits = 0
        self._getrusage: Any = None
        self._used = ()
        self._test, self._runs_tests = os.environ.get("TRUEPASS_TEST", ""), False
        self._log, self._log_identity = -1, (0, 0)

    def file_at(self, path: str) -> str | None:
        """Return the changed file that this path is, or of which it is an installed copy."""
        name = path.rpartition("/")[2]
        if name not in self._names:
            return None
        named = [file for file in self._wanted if file.rpartition("/")[2] == name]
        identity = self._identity(path)
        for file in named:
            if identity and identity == self._identity(f"{self._root}/{file}"):
                return file
        if not identity or "-packages/" not in path:
            return None
        package = "/" + path.rpartition("-packages/")[2]
        copies = (file for file in named if f"/{file}".endswith(package))
        return next((file for file in copies if self.content(f"{self._root}/{file}") == self.content(path)), None)

    def content(self, path: str) -> bytes:
        try:
            descriptor = self._open(path, os.O_RDONLY)
        except OSError:
            return b""
        try:
            return self._read(descriptor, self._stat(descriptor).st_size)
        finally:
            self._close(descriptor)

    def load(self, file: str) -> list[WatchedStatement]:
        if file not in self._loaded:
            last_lines, entries = self._wanted[file]
            self._loaded[file] = [
                WatchedStatement(self, file, line, last, is_entry=line in entries) for line, last in last_lines.items()
            ]
            self._add(f'"file": {_quoted(file)}, "watched": {list(last_lines)}')
        return self._loaded[file]

    def ran(self, statement: WatchedStatement) -> None:
        statement.tests += 1
        self._hits += 1
        is_common = self._hits > _MOST_HITS or (statement.tests > _MOST_TESTS and not statement.is_entry)
        # A module is imported once, for all the tests that follow.
        test = "" if is_common or (self._runs_tests and _is_importing()) else self._test
        self._add(f'"file": {_quoted(statement.file)}, "ran": [{statement.line}], "test": {_quoted(test)}')
        statement.real = False
        if test:
            self._spent.append(statement)

    def blind(self, file: str, reason: str) -> None:
        self._add(f'"file": {_quoted(file)}, "blind": "{reason}"')

    def switch_to(self, test: str) -> None:
        self._getrusage = self._getrusage or __import__("resource").getrusage
        # What the children have used grows whenever one of them ends.
        used, self._used = self._used, self._getrusage(_CHILDREN)
        if self._test and self._runs_tests:
            if self._has_children():
                self._add(f'"outlived": {_quoted(self._test)}')
            if used != self._used:
                self._add(f'"started_process": {_quoted(self._test)}')
        self._test, self._runs_tests = test, True
        self._rearm()

    def after_fork(self) -> None:
        self._log, self._runs_tests = -1, False
        self._rearm()

    def look_for_unseen(self) -> None:
        """Own up to each changed file that became a module in a way that was not watched."""
        for module in list(sys.modules.values()):
            # Asking a lazy module for an attribute would load it.
            names = object.__getattribute__(module, "__dict__") if issubclass(type(module), type(sys)) else {}
            path = names.get("__file__")
            file = self.file_at(path) if isinstance(path, str) else None
            if file and file not in self._loaded:
                self.blind(file, "another loader compiled it")

    def announce(self) -> None:
        # Opening a file for writing is slow in the sandbox, so only the first process does it.
        path = f"{self._folder}/python.jsonl"
        if not self._identity(path):
            with open(path, "ab") as file:
                file.write(b'{"runtime": "python"}\n')

    def _rearm(self) -> None:
        spent, self._spent = self._spent, []
        for statement in spent:
            statement.real = True
        if spent and self.on_rearm:
            self.on_rearm()

    def _has_children(self) -> bool:
        try:
            if self._waitid:
                self._waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except OSError:
            return False
        return True

    def _identity(self, file: str | int) -> tuple[int, int] | None:
        try:
            facts = self._stat(file)
        except (OSError, ValueError):
            return None
        return facts.st_dev, facts.st_ino

    def _add(self, fields: str) -> None:
        try:
            # A program that closes all its files may have given the log's number to one of its own.
            if self._log < 0 or self._identity(self._log) != self._log_identity:
                path = f"{self._folder}/{self._urandom(8).hex()}.jsonl"
                log = self._open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
                self._log, self._log_identity = log, self._identity(log) or (0, 0)
            self._write(self._log, f"{{{fields}}}\n".encode("utf-8", "backslashreplace"))
        except OSError:
            return


def _quoted(text: str) -> str:
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return '"' + "".join(each if each >= " " and each not in '"\\' else f"\\u{ord(each):04x}" for each in text) + '"'


def _is_importing() -> bool:
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    return frame is not None


def start() -> None:
    folder = os.environ.get("TRUEPASS_REACH", "")
    try:
        with open(f"{folder}/request.txt", "rb") as file:
            recorder = Recorder(folder, *eval(file.read()))
        method = __import__("truepass_monitoring" if hasattr(sys, "monitoring") else "truepass_marking")
        if not method.watch(recorder):
            return
        recorder.announce()
    except OSError:
        return
    os.register_at_fork(after_in_child=recorder.after_fork)
    atexit.register(recorder.look_for_unseen)
    if "truepass_probe" in sys.modules:
        sys.modules["truepass_probe"].listeners.append(recorder.switch_to)
