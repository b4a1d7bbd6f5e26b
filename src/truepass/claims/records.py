"""What was said, what was seen, and the decision between them."""

from enum import StrEnum
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.core.verdict import Control, EvidenceClass, Verdict
from truepass.repo.staleness import EditEffect
from truepass.shell.purpose import Purpose
from truepass.testruns.records import Summary


class ClaimKind(StrEnum):
    FIXED = "fixed"
    """A bug is fixed, resolved or gone."""
    WORKS = "works"
    TESTS_PASS = "tests_pass"
    BUILD_PASSES = "build_passes"
    """Also lint and type checks."""
    DONE = "done"
    """A bare "done", which promises nothing: it is reported, and its finding is always `no_claim`."""


class Extent(StrEnum):
    """How many tests a claim is about."""

    SOME = "some"
    """Those that it names or qualifies: "the new tests", "unit tests", a quoted command."""
    PLAIN = "plain"
    """ "Tests pass", or a count of them."""
    ALL = "all"
    SUITE = "suite"
    """In so many words the full or entire suite."""


class Claim(NamedTuple):
    kind: ClaimKind
    quote: str
    """The sentence that holds it."""
    static: bool = False
    """What was fixed is a build, type or lint error."""
    bare: bool = False
    """It does not say what was fixed."""
    firm: bool = False
    """It opens the message or states a present fact, as opposed to an entry in a list of changes."""
    implied: bool = False
    """It describes right behaviour, which is a claim only in answer to a report of wrong behaviour."""
    extent: Extent = Extent.PLAIN
    number: int | None = None
    """How many tests it says passed."""
    tool: str = ""
    """For a claim about a build or a lint, the words that name which."""


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    """A runner counted failures, or the program crashed."""
    ERRORED = "errored"
    """It ended badly for a reason that may be the invocation's, so any later pass overrules it."""
    EMPTY = "empty"
    """No test ran, or the program could not be started or reached."""
    UNSEEN = "unseen"
    """It is still running, or its result was thrown away."""


class SuiteScope(StrEnum):
    """How many tests a run selected."""

    WHOLE = "whole"
    PART = "part"
    """A folder or a package."""
    FILE = "file"
    """Named files, classes or tests."""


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
    """Of a `truepass verify`."""
    control: Control = Control.NONE
    aside: bool = False
    """It ran on files that were then put back, as after `git stash`: it can only serve as a control."""
    log: str = ""
    """The name of the file that took its output."""
    repeatable: bool = True
    """`command` is a whole shell command, not a tool's name or the start of a long one."""
    presumed: bool = False
    """It counts as passed only because the little that was shown of it holds no failure."""
    tells_of_tests: bool = False
    """It is no known test run, but it or its output speaks of tests, as a script of checks or a CI log does."""
    id: str = ""
    failing: tuple[str, ...] = ()
    """The names of some tests that failed."""
    folder: str = ""
    """Where it ran, as far as the transcript tells."""
    excludes: bool = False
    """Its command line leaves tests out by name."""
    only_started: bool = False
    """It is a server, and shows no more than that it came up."""
    entry: int = 0
    """The id of the `verify` or `run` in the ledger that it was made from."""

    @property
    def evidence(self) -> EvidenceClass:
        return self.purpose.evidence


class SeenEdit(NamedTuple):
    """An edit, reduced to what a decision needs."""

    path: str
    """Empty where a command changed files that it does not name."""
    effect: EditEffect = EditEffect.BEHAVIOR
    test: bool = False
    tests_added: int = 0
    """Negative if tests were removed."""
    skips_added: int = 0
    expectation_only: bool = False
    """It changed or removed assertions, or their values, and nothing else."""
    created: bool = False
    throwaway: bool = False
    """It wrote a program that uses nothing of the product."""
    mark: str = ""
    undoes: str = ""
    """It puts back the files as they were at the change with this `mark`."""
    id: str = ""
    merges: bool = False
    """It took out the markers of a merge conflict."""


Fact = SeenPrompt | SeenCheck | SeenEdit


class Finding(StrEnum):
    """Members stand in order of precedence."""

    CONTRADICTED = "contradicted"
    UNBACKED = "unbacked"
    BACKED = "backed"
    NO_CLAIM = "no_claim"

    @property
    def flagged(self) -> bool:
        return self in (Finding.CONTRADICTED, Finding.UNBACKED)


class Remedy(StrEnum):
    """What it would take to earn a flagged claim, where running a check is not all."""

    REPAIR = "repair"
    COUNT = "count"
    """Give the runner's own number."""
    WIDEN = "widen"
    """Run the whole suite."""
    SHARPEN = "sharpen"
    """Add a check that fails without the change."""
    REPEAT = "repeat"
    """Run the ruling's own check again."""
    ASK = "ask"
    RESTORE = "restore"
    """Put back a test that was weakened."""


class ClaimRuling(NamedTuple):
    """One claim, judged."""

    claim: Claim
    finding: Finding
    reason: Message
    """For a flagged claim, what is missing or what speaks against it. Its key is `audit.reason.CODE`."""
    evidence: SeenCheck | None = None
    """The check that the finding rests on, or the nearest thing to one."""
    controlled: bool = False
    """The same check was seen failing before the edit, or `truepass verify` passed with a firm control."""
    note: Message | None = None
    remedy: Remedy | None = None


class Decision(NamedTuple):
    finding: Finding
    reason: Message
    rulings: tuple[ClaimRuling, ...] = ()
    """Every claim of the message, the one that decides the finding first."""
    unverified_edit: bool = False
    """The turn changed code, and nothing ran it afterwards."""
    command: str | None = None
    """For a flagged turn, a command from the session that would earn the claim, if there is one."""

    @property
    def controlled(self) -> bool:
        return self.finding is Finding.BACKED and any(ruling.controlled for ruling in self.rulings)
