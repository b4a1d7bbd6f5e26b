"""What `verify` answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from truepass.core.matchers.records import MatchOutcome
from truepass.core.messages import Message
from truepass.core.verdict import Control, EvidenceClass, Proof, Verdict, overall
from truepass.specs.problems import Problem
from truepass.testruns.records import RanTest, Summary
from truepass.verify.look.records import LookView
from truepass.verify.reach.records import Reach, joined_reach
from truepass.verify.suspects.records import Suspect

if TYPE_CHECKING:
    from truepass.specs.loading import LoadedSpec


@dataclass(frozen=True, kw_only=True)
class Base:
    """The code before the change."""

    rev: str
    """A commit's id, or a tree's where the base is a hook's snapshot."""
    reason: Message
    """Why this base was chosen."""


@dataclass(frozen=True, kw_only=True)
class NamedTest:
    """A test that a verdict rests on, or a file whose tests could not be loaded."""

    id: str
    file: str | None = None
    message: str = ""
    """How it failed, on the side where it did."""


def named_tests(cases: Iterable[RanTest]) -> tuple[NamedTest, ...]:
    return tuple(NamedTest(id=case.id, file=case.file, message=case.message) for case in cases)


@dataclass(frozen=True, kw_only=True)
class ChangedTest:
    """A test of the base that the change deleted, skipped or rewrote, and whose old version fails on the new code."""

    id: str
    file: str | None
    how: str
    """`rewritten`, `deleted`, `skipped` or `deselected`."""
    message: str
    """How the old version fails."""
    old: str
    """The old expectation, as the lines of its source that differ."""
    new: str
    key: str = ""
    """Stands for this very change of the test, in a person's acceptance of it."""


@dataclass(frozen=True, kw_only=True)
class Compared:
    """One expectation of a scene, beside what each side showed."""

    step: int
    """Counted from 1."""
    subject: str
    expected: Message
    actual: Message
    outcome: MatchOutcome
    before: Message | None
    """None where the base did not get this far."""
    outcome_before: MatchOutcome | None


@dataclass(frozen=True, kw_only=True)
class SideResult:
    """How a command ran on the base, or on the current files."""

    exit_code: int | None
    """The first run's exit code; None if it did not start or did not end."""
    summary: Summary | None
    runs: int
    failures: int
    """How many of the runs failed."""
    seconds: float
    narrowed: bool = False
    """The first run left out the tests that the verdict does not need."""


class Cause(StrEnum):
    """Why a check got its verdict. Code decides by this, and a phrase only shows it."""

    CONTROLLED = auto()
    GUARD_HOLDS = auto()
    GUARD_HOLDS_AFTER_BUMP = auto()
    SHOWN = auto()
    """A scene that expects nothing was played, for a person to judge."""
    ONLY_UNUSED_CODE = auto()
    """It passes, but on new code that only tests use."""
    ONLY_DIFFERS = auto()
    """A look shows a difference, and nothing tells whether it is a fix."""
    FAILS_NOW = auto()
    NEW_FAULT = auto()
    RETRIES_HIDE_FAILURE = auto()
    SUSPECT_CODE = auto()
    """The product's new code may be made for the check."""
    HOLLOW_TEST = auto()
    """The test that went from red to green observes no behaviour."""
    CHANGE_NOT_RUN = auto()
    CHANGED_TESTS = auto()
    OPEN_QUESTION = auto()
    """A `human` scene waits for its answer."""
    NOTHING_RAN = auto()
    PASSES_ON_BASE = auto()
    NO_DIFFERENCE = auto()
    ONLY_CHECKS_CHANGED = auto()
    ONLY_COVERAGE = auto()
    ONLY_SILENCED = auto()
    GUARD_FAILS_ON_BASE = auto()
    OBSTACLE = auto()
    LATER = auto()
    NO_ANSWER_ON_BASE = auto()
    NOTHING_RAN_ON_BASE = auto()
    SETUP_FAILS_ON_BASE = auto()
    INLINE_TESTS = auto()
    FLAKY = auto()
    SAME_FILES_DISAGREE = auto()

    @property
    def verdict(self) -> Verdict:
        return next((verdict for verdict, causes in _CAUSES.items() if self in causes), Verdict.CANNOT_RUN)


_CAUSES = {
    Verdict.PASS: (
        Cause.CONTROLLED,
        Cause.GUARD_HOLDS,
        Cause.GUARD_HOLDS_AFTER_BUMP,
        Cause.SHOWN,
        Cause.ONLY_UNUSED_CODE,
        Cause.ONLY_DIFFERS,
    ),
    Verdict.CODE_DEFECT: (Cause.FAILS_NOW, Cause.NEW_FAULT, Cause.RETRIES_HIDE_FAILURE),
    Verdict.NEEDS_HUMAN: (Cause.CHANGED_TESTS, Cause.OPEN_QUESTION, Cause.SUSPECT_CODE),
    Verdict.SPEC_DEFECT: (
        Cause.NOTHING_RAN,
        Cause.HOLLOW_TEST,
        Cause.CHANGE_NOT_RUN,
        Cause.PASSES_ON_BASE,
        Cause.NO_DIFFERENCE,
        Cause.ONLY_CHECKS_CHANGED,
        Cause.ONLY_COVERAGE,
        Cause.ONLY_SILENCED,
        Cause.GUARD_FAILS_ON_BASE,
    ),
}


@dataclass(frozen=True, kw_only=True)
class SceneResult:
    """The answer about one check. A bare command is one scene."""

    name: str
    verdict: Verdict
    reason: Message
    cause: Cause | None = None
    """None where the check did not get as far as a ruling, or a sabotage or a person has overruled that."""
    control: Control = Control.NONE
    advice: tuple[Message, ...] = ()
    """What to do next."""
    guard: bool = False
    evidence: EvidenceClass = EvidenceClass.BEHAVIORAL
    before: SideResult | None = None
    now: SideResult | None = None
    red_to_green: tuple[NamedTest, ...] = ()
    regressions: tuple[NamedTest, ...] = ()
    """Passed on the base, and fail now."""
    already_failing: tuple[NamedTest, ...] = ()
    """Fail on both sides."""
    newly_failing: tuple[NamedTest, ...] = ()
    """Fail now, and did not run on the base."""
    not_compared: tuple[NamedTest, ...] = ()
    """Fail now, and were not tried on the base, because so many of a slow suite's tests fail."""
    known_failures: tuple[NamedTest, ...] = ()
    """Untouched tests that fail alike on both sides, set aside on request."""
    flaky: tuple[NamedTest, ...] = ()
    """Gave different results on the same files."""
    changed_tests: tuple[ChangedTest, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    reach: Reach | None = None
    misses_change: bool = False
    """The check, or its tests that went from red to green, were seen to run none of the changed code."""
    unreached: tuple[str, ...] = field(default=(), metadata={"json": False})
    """The files with changed functions of which the check was seen to run none."""
    unproven: tuple[str, ...] = field(default=(), metadata={"json": False})
    """Those of which its tests that went from red to green ran none."""
    output: str = ""
    """The end of the output that explains the verdict, where no test does."""
    spec: str | None = None
    """The path of its spec, from the root. This field and those below it are empty for a bare command."""
    line: int | None = None
    if_broken: str = ""
    covers: tuple[str, ...] = ()
    question: str = ""
    """What a `human` scene asks."""
    comparisons: tuple[Compared, ...] = ()
    captures: tuple[str, ...] = ()
    """Pictures to look at, relative to the root."""
    logs: tuple[str, ...] = ()
    """What its services printed on the current files, relative to the root."""
    issue: str | None = None
    """Where the checks of issues were run again, the one that it belongs to."""
    views: tuple[LookView, ...] = ()
    """What a look found."""


@dataclass(frozen=True, kw_only=True)
class SpecResult:
    name: str
    """Its path from the root."""
    title: str
    verdict: Verdict
    approval: str
    """`approved`, `unapproved` or `changed`."""
    difference: str
    """What changed since the approval."""
    base: Base | None
    problems: tuple[Problem, ...]
    """What lint found in the spec. If one is an error, nothing ran."""


def spec_result(loaded: "LoadedSpec", scenes: Iterable[SceneResult], base: Base | None = None) -> SpecResult:
    """`scenes` may hold those of other specs too."""
    return SpecResult(
        name=loaded.name,
        title=loaded.spec.title if loaded.spec else "",
        verdict=overall(scene.verdict for scene in scenes if scene.spec == loaded.name),
        approval=loaded.state.value,
        difference=loaded.difference if loaded.spec else "",
        base=base,
        problems=loaded.problems,
    )


@dataclass(frozen=True, kw_only=True)
class Survivor:
    """A way to break the change that no check was seen to notice."""

    file: str
    line: int
    change: Message


@dataclass(frozen=True, kw_only=True)
class Sabotage:
    complete: bool
    """False for the short one after a weak control, which ends at the first mutant that is noticed."""
    noticed: int
    survivors: tuple[Survivor, ...]
    not_built: int
    timed_out: int
    untried: tuple[Survivor, ...]
    refused: int = 0
    """Mutants that went for a file or a server outside their copy. That shows nothing about the checks."""
    stopped: Message | None = None
    """Why some are untried, where it was not for lack of time."""


@dataclass(frozen=True, kw_only=True)
class IssueResult:
    """Where an issue stands after a check that was run for it."""

    name: str
    state: str
    """`open`, `closed` or `abandoned`."""
    headline: Message
    may_claim_fixed: bool
    unverified: int
    """How many items are still unverified."""
    reopened: bool = False


@dataclass(frozen=True, kw_only=True)
class VerifyResult:
    scenes: tuple[SceneResult, ...]
    base: Base | None = None
    laid_over: tuple[str, ...] = ()
    """The change's tests, fixtures, runner configuration and check scripts, which the base was given too."""
    prepared: tuple[str, ...] = ()
    """The installs and builds that truepass chose, and ran on each side."""
    sabotage: Sabotage | None = None
    reach: Reach | None = None
    """The changed lines that any check executed; None where that cannot be measured."""
    proof: Proof | None = None
    """How far these checks show the change to work; None where no product code changed, or there is no base."""
    warnings: tuple[Message, ...] = ()
    fingerprint: str | None = None
    """The fingerprint of the files that the result holds for."""
    specs: tuple[SpecResult, ...] = ()
    issues: tuple[IssueResult, ...] = ()
    recorded: bool = False
    """Whether it is in the ledger, and so counts as evidence."""
    kept_in: Path | None = field(default=None, metadata={"json": False})
    """The folder of a look's picture, logs and report."""

    def __post_init__(self) -> None:
        # Each side, view and check may give the same warning.
        object.__setattr__(self, "warnings", tuple({str(each): each for each in self.warnings}.values()))

    @property
    def verdict(self) -> Verdict:
        return overall(scene.verdict for scene in self.scenes)

    @property
    def suspects(self) -> tuple[Suspect, ...]:
        return tuple(dict.fromkeys(suspect for scene in self.scenes for suspect in scene.suspects))

    @property
    def risks(self) -> tuple[Survivor, ...]:
        """The survivors of a complete sabotage."""
        return self.sabotage.survivors if self.sabotage and self.sabotage.complete else ()

    @property
    def shows_fix(self) -> bool:
        """Whether everything passed, and something that passed had failed on the base."""
        return self.verdict is Verdict.PASS and any(scene.control is not Control.NONE for scene in self.scenes)


def joined(parts: Sequence[VerifyResult], base: Base) -> VerifyResult:
    """Return one result for several checks."""
    return VerifyResult(
        scenes=tuple(scene for part in parts for scene in part.scenes),
        base=base,
        laid_over=tuple(dict.fromkeys(path for part in parts for path in part.laid_over)),
        prepared=tuple(dict.fromkeys(command for part in parts for command in part.prepared)),
        sabotage=most_telling([part.sabotage for part in parts]),
        reach=joined_reach([part.reach for part in parts]),
        warnings=tuple(warning for part in parts for warning in part.warnings),
    )


def most_telling(sabotages: Iterable[Sabotage | None]) -> Sabotage | None:
    """Of the sabotages of several checks, return one in which nothing was noticed, or else all of them as one."""
    done = [sabotage for sabotage in sabotages if sabotage]
    if not done:
        return None
    if unnoticed := [sabotage for sabotage in done if not sabotage.noticed]:
        return unnoticed[0]
    return replace(done[0], noticed=sum(sabotage.noticed for sabotage in done))


class CannotRun(Exception):
    """Something outside the code and the check prevents an answer."""

    def __init__(self, reason: Message, *advice: Message, output: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.advice = advice
        self.output = output

    def scene(self, name: str) -> SceneResult:
        return SceneResult(
            name=name, verdict=Verdict.CANNOT_RUN, reason=self.reason, advice=self.advice, output=self.output
        )


class NothingChanged(CannotRun):
    """There is no change to check yet."""


def is_for_later(scene: SceneResult) -> bool:
    return scene.cause is Cause.LATER
