"""The three kinds of fact in a conversation: a prompt, a check and an edit."""

from enum import StrEnum
from typing import NamedTuple, TypeGuard

from truepass.core.verdict import Control, EvidenceClass, Verdict
from truepass.repo.staleness import EditEffect
from truepass.shell.purpose import Purpose
from truepass.testruns.records import Summary


class Result(StrEnum):
    """How a check came out."""

    PASSED = "passed"
    FAILED = "failed"
    """A runner counted failures, or the program crashed."""
    ERRORED = "errored"
    """The check ended badly for a reason that may be the invocation's, so any later pass overrules it."""
    EMPTY = "empty"
    """No test ran, or the program could not be started or reached."""
    UNSEEN = "unseen"
    """The check is still running, or its result was thrown away."""
    UNREAD = "unread"
    """The agent may have seen a result, but the transcript lacks it, or has it in a form that truepass cannot read."""


class SuiteScope(StrEnum):
    """How many tests a run selected. The widest stands first."""

    WHOLE = "whole"
    PART = "part"
    """A folder or a package."""
    FILE = "file"
    """Named files, classes or tests."""

    @property
    def rank(self) -> int:
        """0 for the widest, and more for a narrower one."""
        return list(SuiteScope).index(self)


class Means(StrEnum):
    """How a check touches the product, which decides the edits that it can reach."""

    PROGRAM = "program"
    """The product itself, or a script that may do anything with it."""
    BROWSER = "browser"
    """A browser, a simulator, or tests that drive the whole app."""
    UNIT_TESTS = "unit_tests"
    HTTP = "http"
    SNIPPET = "snippet"
    """A program written on the command line."""
    DATABASE = "database"
    """A query or a migration."""
    LOG = "log"
    UNKNOWN = "unknown"
    """A program that is not known to be the product, such as an issue tracker."""


class Glimpse(StrEnum):
    """How little of a page a plain GET showed."""

    HEAD = "head"
    """Its status or headers, or HTML that was cut before its body."""
    SHELL = "shell"
    """The empty page that a single-page app fills in the browser."""


class SeenPrompt(NamedTuple):
    """A person's prompt: the facts after the last one are the present turn."""

    text: str


class SeenCheck(NamedTuple):
    """Something that was run or looked at, and how it came out."""

    command: str
    purpose: Purpose
    result: Result
    key: str = ""
    """Equal for two runs of the same check, whatever their pipes and verbosity."""
    scope: SuiteScope = SuiteScope.WHOLE
    summary: Summary | None = None
    numbers: tuple[int, ...] = ()
    """Every count of tests in its output."""
    detail: str = ""
    """The line of its output that best tells the result."""
    verdict: Verdict | None = None
    """The verdict, if this was a `truepass verify`."""
    control: Control = Control.NONE
    aside: bool = False
    """The check ran on files that were then put back, as after `git stash`: it can only serve as a control."""
    log: str = ""
    """The name of the file that took its output."""
    repeatable: bool = True
    """`command` is a whole shell command, not a tool's name or the start of a long one."""
    presumed: bool = False
    """The check counts as passed only because the little that was shown of it holds no failure."""
    tells_of_tests: bool = False
    """The check is no known test run, but its command or its output speaks of tests, as a CI log does."""
    id: str = ""
    """The id of the tool call, which all facts from one command line share."""
    failing: tuple[str, ...] = ()
    """The names of some tests that failed."""
    folder: str = ""
    """Where it ran, as far as the transcript tells."""
    excludes: bool = False
    """The check's command line leaves tests out by name."""
    only_started: bool = False
    """The check started a server, and shows no more than that it came up."""
    entry: int = 0
    """The id of the `verify` or `run` in the ledger that it was made from."""
    checkout: str = ""
    """The worktree in which it ran, which `folder` is relative to. Empty for the session's own checkout."""
    means: Means = Means.PROGRAM
    language: str = ""
    """The language of the tests, where the runner tells."""
    places: tuple[str, ...] = ()
    """The paths of a request's URLs, or the client's folders that a run of tests names."""
    packages: tuple[str, ...] = ()
    """The packages to which the command limits its tests."""
    lacking: tuple[str, ...] = ()
    """The packages in which the runner found no tests."""
    status: int = 0
    """The HTTP status that a request's answer shows."""
    answer: int = 0
    """A checksum of what a run or a request printed."""
    glimpse: Glimpse | None = None
    """Set if a request showed nothing of a page's content."""
    running: bool = False
    """The check had not ended when the transcript last told of it."""
    variables: int = 0
    """A checksum of the variables that its command line set for it."""
    lacks_module: bool = False
    """It failed on an import."""
    lacks_server: bool = False
    """It failed on a connection that was refused."""
    lacks_schema: bool = False
    """It failed on a table or a column that the database does not have."""

    @property
    def evidence(self) -> EvidenceClass:
        return self.purpose.evidence

    @property
    def is_pending(self) -> bool:
        """Whether a result is still to come. A server that runs in the background has none."""
        return self.running and self.result is Result.UNSEEN and self.purpose in (*TESTING, *STATIC)


class SeenEdit(NamedTuple):
    """An edit, reduced to what a decision needs."""

    path: str
    """The path is empty where a command changed files that it does not name."""
    effect: EditEffect = EditEffect.BEHAVIOR
    test: bool = False
    """The file is a test, or supports tests."""
    tests_added: int = 0
    """Negative if tests were removed."""
    skips_added: int = 0
    expectation_only: bool = False
    """The edit changed or removed assertions, or their values, and nothing else."""
    created: bool = False
    throwaway: bool = False
    """The edit wrote a program that uses nothing of the product."""
    mark: str = ""
    """A name for this edit, by which a later edit can undo it."""
    undoes: str = ""
    """The edit puts back the files as they were before the edit with this `mark`."""
    id: str = ""
    """The id of the tool call."""
    merges: bool = False
    """The edit took out the markers of a merge conflict."""
    styles: bool = False
    """The edit changed only how a page is styled."""
    checkout: str = ""
    """The worktree that holds the file, which `path` is relative to. Empty for the session's own checkout."""


Fact = SeenPrompt | SeenCheck | SeenEdit
"""The hook stores facts as lists of their fields, so a change to the fields needs a new version in `history`."""

# The marks of `git stash`, of a new file and of a backup. The last two are followed by the file's path.
STASH_MARK = "stash"
CREATE_MARK = "create "
COPY_MARK = "copy "
OTHERS_MARK = "by others"
"""The mark of another agent's edit. It has no effect where this conversation's checks never load the file."""

# Purposes, effects and results that the rules treat alike.
TESTING = (Purpose.TEST, Purpose.TASK)
RUNNING = (*TESTING, Purpose.RUN, Purpose.REQUEST)
STATIC = (Purpose.BUILD, Purpose.LINT)
CODE = (EditEffect.BEHAVIOR, EditEffect.TOOLING)
RED = (Result.FAILED, Result.ERRORED)


def is_exact(summary: Summary) -> bool:
    """Whether a runner's numbers count single tests: not errors such as a failed import, nor several runs added up."""
    return summary.counted and "error" not in summary.line and ";" not in summary.line


def changes_behavior(fact: Fact) -> TypeGuard[SeenEdit]:
    """Whether the fact is an edit after which earlier runs no longer speak for the files."""
    return isinstance(fact, SeenEdit) and fact.effect is EditEffect.BEHAVIOR
