"""What one run is asked for, and the file that tells the probes in `inject` of it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.testruns.records import RanTest, Repeat

INJECT = Path(__file__).parent.with_name("inject")
NO_REPEAT = Repeat((), 0)
OPEN_RUNNERS = frozenset({"pytest", "unittest", "jest", "vitest", "mocha", "node:test"})
"""The runners that can be asked for a `whole_file`, and so find tests that no earlier run has named."""

_MOST_NAMES = 500
_LONGEST_NAMES = 50_000
_SPECIAL = frozenset("\\.^$|?*+()[]{}/")


class ProbeRequest(NamedTuple):
    root: Path
    """The real path."""
    cwd: Path
    scratch: Path
    command: str = ""
    """The shell line that will run, where the caller tells."""
    only: Sequence[RanTest] = ()
    """The tests to narrow the run to. Empty for a whole run."""
    others: Sequence[RanTest] = ()
    """The remaining tests of an earlier run. With them, a wanted file's tests that are in neither list run too."""
    repeat: Repeat = NO_REPEAT
    keep_going: bool = False
    """Run every test, even where the command says to stop at a failure."""
    fail_fast: bool = False

    @property
    def repeat_folders(self) -> list[Path]:
        return [self.scratch / f"repeat{number}" for number in range(1, self.repeat.times + 1)]

    def write(self) -> None:
        """Write the request into its folder, and one for each of its repeats into a folder beneath that."""
        knows_files = all(case.file for case in self.only)
        other_files = set(_files(self.others)).difference(_files(self.only)) if knows_files else set()
        request = {
            "root": str(self.root),
            "ids": [case.id for case in self.only],
            "files": _files(self.only),
            "knows_files": knows_files,
            "others": [case.id for case in self.others],
            "other_files": sorted(other_files),
            "repeats": self.repeat.times,
            "repeated_files": _files(self.repeat.tests),
            "keep_going": self.keep_going,
            "fail_fast": self.fail_fast,
        }
        (self.scratch / "request.json").write_text(json.dumps(request), encoding="utf-8")
        for folder in self.repeat_folders:
            folder.mkdir()
            self.of_repeat(folder).write()

    def of_repeat(self, folder: Path) -> "ProbeRequest":
        repeated = {case.id for case in self.repeat.tests}
        others = [case for case in (*self.only, *self.others) if case.id not in repeated]
        return self._replace(scratch=folder, only=self.repeat.tests, others=others, repeat=NO_REPEAT)

    @property
    def stopping(self) -> str:
        """`keep_going`, `fail_fast`, or empty where the command decides."""
        if self.keep_going:
            return "keep_going"
        return "fail_fast" if self.fail_fast else ""

    def titles(self) -> list[str]:
        """Return what follows the file in the wanted ids of the form `FILE > TITLE`.

        It is empty if a whole file or suite is wanted, since no title would select that.
        """
        if any(case.id == case.file or not case.file for case in self.only):
            return []
        prefixed = (case for case in self.only if case.id.startswith(f"{case.file} > "))
        return within_limits({case.id.removeprefix(f"{case.file} > ") for case in prefixed})


def _files(tests: Sequence[RanTest]) -> list[str]:
    return sorted({case.file for case in tests if case.file})


def within_limits(names: set[str]) -> list[str]:
    """Return the names in order, or none if they are too many for one argument or variable."""
    fits = len(names) <= _MOST_NAMES and sum(len(name.encode()) for name in names) <= _LONGEST_NAMES
    return sorted(names) if fits else []


def literal(title: str) -> str:
    """Return a pattern for a title that JavaScript, Rust and PHP all accept, which `re.escape` does not give.

    An id has a space where the title had a line break.
    """
    return "".join(f"\\{letter}" if letter in _SPECIAL else letter for letter in title).replace(" ", r"\s")
