"""What a test run showed, in no runner's terms."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple


class CaseOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    """Also an error in the test's set-up or clean-up."""
    SKIPPED = "skipped"
    """Also an expected failure, a todo, and a test that was reported but never run."""


class RanTest(NamedTuple):
    """One test in one run."""

    id: str
    """Unique in its run, and equal across runs and copies: no absolute path, duration, address or ordinal."""
    outcome: CaseOutcome
    file: str | None = None
    """The test's file, relative to the repository root, where the runner tells."""
    message: str = ""
    """Why it failed: a few lines at most, the expectation first, with no path of the copy."""
    missing_name: bool = False
    """It failed on an import, a compilation or a name that does not exist, not on behaviour."""
    was_retried: bool = False
    """It passed, but only after the runner had seen it fail and tried it again."""
    is_unexpected_pass: bool = False
    """It failed only because it is marked as an expected failure, and its assertions held."""
    ends_run: bool = False
    """The runner's process ended in it, so the tests after it never ran."""


def whole_file(path: str) -> RanTest:
    """Return a stand-in for the tests of a file that no run has named, to ask for them in a narrowed run."""
    return RanTest(path, CaseOutcome.SKIPPED, path)


class Repeat(NamedTuple):
    """A wish that a runner run some tests again before it exits, each time with nothing kept in memory."""

    tests: Sequence[RanTest]
    times: int


class LoadFailure(NamedTuple):
    """A file, package or whole suite whose tests never ran, because it could not be imported or compiled."""

    scope: str
    """A file or folder relative to the repository root; empty for the whole suite."""
    message: str


class Summary(NamedTuple):
    """A runner's own closing count. Several runs in one output are added up."""

    runner: str
    passed: int
    failed: int
    """Failures and errors, those of loading included."""
    skipped: int
    line: str
    """The runner's words, on one line, without escape codes."""
    counted: bool = True
    """False where the runner gave no count of tests (`ok  pkg 0.1s`): the numbers then count packages or builds."""

    @property
    def ran_nothing(self) -> bool:
        return self.passed == 0 and self.failed == 0


class Results(NamedTuple):
    """Everything that could be read of one run of a command. All empty for a command that is no known runner."""

    runners: tuple[str, ...] = ()
    cases: tuple[RanTest, ...] = ()
    load_failures: tuple[LoadFailure, ...] = ()
    summary: Summary | None = None
    seconds: Mapping[str, float] = MappingProxyType({})
    """How long each test took, by its id, where the runner tells."""
