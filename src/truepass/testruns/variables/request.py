"""What one run is asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.testruns.records import RanTest

INJECT = Path(__file__).parent.with_name("inject")
_MOST_NAMES = 500
_LONGEST_NAMES = 50_000
_SPECIAL = frozenset("\\.^$|?*+()[]{}/")


class ProbeRequest(NamedTuple):
    root: Path
    """The real path."""
    cwd: Path
    scratch: Path
    only: Sequence[RanTest]
    """The tests to narrow the run to. Empty for a whole run."""
    keep_going: bool
    fail_fast: bool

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


def within_limits(names: set[str]) -> list[str]:
    """Return the names in order, or none if they are too many for one argument or variable."""
    fits = len(names) <= _MOST_NAMES and sum(len(name.encode()) for name in names) <= _LONGEST_NAMES
    return sorted(names) if fits else []


def literal(title: str) -> str:
    """Return a pattern for a title that JavaScript, Rust and PHP all accept, which `re.escape` does not give.

    An id has a space where the title had a line break.
    """
    return "".join(f"\\{letter}" if letter in _SPECIAL else letter for letter in title).replace(" ", r"\s")
