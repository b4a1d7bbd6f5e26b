"""What the engine asks of a check, and all that it has observed of one."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from truepass.core.messages import Message
from truepass.testruns.records import RanTest, Repeat
from truepass.verify.attempts import Attempt, End
from truepass.verify.reach.records import Reach
from truepass.verify.records import CannotRun, ChangedTest, SceneResult
from truepass.verify.runs import CommandRun
from truepass.verify.sides.side import Side
from truepass.verify.suspects.records import Suspect

if TYPE_CHECKING:
    from truepass.verify.contrasts import Contrast
    from truepass.verify.look.records import Redirect
    from truepass.verify.reach.api import Measurement
    from truepass.verify.verdict import Ruling


class Occasion(StrEnum):
    """Why a check is run."""

    BASE = "base"
    NOW = "now"
    OLD_TESTS = "old"
    EXPERIMENT = "experiment"
    """On files that were broken on purpose."""


class AttemptRequest(NamedTuple):
    occasion: Occasion
    only: Sequence[RanTest] | None = None
    """The tests that matter. A check that cannot narrow itself runs whole."""
    fail_fast: bool = False
    seconds: float | None = None
    """A shorter limit than the check's own."""
    tamper: Callable[[], None] | None = None
    """Called once the files are fresh and set up, right before the check."""
    others: Sequence[RanTest] = ()
    """The tests that are known not to matter. See `ProbeRequest`."""
    repeat: Repeat | None = None
    views: Collection[str] | None = None
    """For a look: the views that matter."""
    from_scratch: bool = False
    """For a look: the side is set up anew, even if nothing has touched it."""
    recheck: str = ""
    """For a look: the one view to see, with the actions done at its own size."""
    redirects: "Mapping[str, Redirect] | None" = None
    """For a look: the redirect of each view whose end is to be loaded before and after the request."""


class Check(Protocol):
    """A command, a scene of a spec, or a look."""

    @property
    def name(self) -> str: ...

    @property
    def guard(self) -> bool:
        """Whether it is meant to pass on the base too."""

    @property
    def runs(self) -> int:
        """Over 1, failures are counted in so many runs a side."""

    @property
    def known_failures(self) -> bool:
        """Whether untouched tests that fail alike on both sides are excused."""

    @property
    def needs_base(self) -> bool:
        """False for a scene that only shows something to a person, or that must wait."""

    @property
    def is_narrowable(self) -> bool:
        """Whether it is one run of a command, which can be asked for some of its tests."""

    @property
    def may_name_new_files(self) -> bool:
        """Whether a missing file is the code's defect, and no obstacle.

        A spec is written before the work, so the code is meant to add the files that it names. In a command, such a
        name is a typing error.
        """

    def announcement(self, occasion: Occasion) -> Message:
        """What to tell a person who waits for its first run on the base or on the current files."""

    def run(self, side: Side, request: AttemptRequest) -> Attempt:
        """Run the check once on fresh files. The side is set up first if it is not. Raises CannotRun."""

    def result(self, trial: "Trial", ruling: "Ruling") -> SceneResult:
        """Put the ruling into the words for this kind of check, with what each side showed. It decides nothing."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    """All attempts of one check. With `runs` at 1, a side's later attempts only confirm its first."""

    check: Check
    base: tuple[Attempt, ...]
    now: tuple[Attempt, ...]
    added: tuple[str, ...]
    """The change's new files that the base lacks."""
    same_files: bool
    """Whether only checks changed, so that both sides hold the same files."""
    alike: frozenset[str] = frozenset()
    """Untouched tests that fail alike on both sides."""
    changed_tests: tuple[ChangedTest, ...] = ()
    """Old tests that fail on the new code, and red ones that no longer run."""
    waiting: tuple[ChangedTest, ...] = ()
    """Those of them that no person has accepted."""
    inline_files: tuple[str, ...] = ()
    """Changed product files that hold changed tests, which the base therefore lacks."""
    stale_base: CannotRun | None = None
    """Why a pass on the base says nothing: both sides ran one old build, or the same installed packages."""
    base_has_new_package: bool = False
    """The base failed a guard with the new version of a package that the change adapts to."""
    unbuilt: str = ""
    """A build of the user's that may be why the check fails now."""
    obstacle: CannotRun | None = None
    """What is wrong with the environment, so that neither side's result is about the code."""
    rest_of_base: CommandRun | None = None
    """A run of the tests that are skipped now, where a failure ended the base's command before it came to them."""
    measurement: "Measurement | None" = None
    """What ran of the change in the first attempt on the current files."""
    reach: Reach | None = None
    misses_change: bool = False
    """What went from red to green executed none of the changed code."""
    suspects: tuple[Suspect, ...] = ()
    contrast: "Contrast | None" = None
    """How the sides differ, for a check that asks that."""

    @property
    def excused(self) -> Collection[str]:
        """The tests whose failure does not count."""
        return self.alike if self.check.known_failures else ()

    @property
    def counted_now(self) -> tuple[Attempt, ...]:
        """The attempts on the current files, without those that only confirm the first."""
        return self.now if self.check.runs > 1 else self.now[:1]

    @property
    def counted_base(self) -> tuple[Attempt, ...]:
        return self.base if self.check.runs > 1 else self.base[:1]

    @property
    def deciding(self) -> Attempt:
        """The attempt on the current files that the verdict rests on."""
        unknown = (each for each in self.counted_now if each.end is End.UNKNOWN)
        failed = (each for each in self.counted_now if each.has_failed(self.excused))
        return next(unknown, None) or next(failed, self.now[0])

    @property
    def holds_now(self) -> bool:
        return self.deciding.end is not End.UNKNOWN and not self.deciding.has_failed(self.excused)

    @property
    def suites_now(self) -> list[CommandRun]:
        return [step.suite for step in self.now[0].steps if step.suite]

    @property
    def newly_retried(self) -> list[RanTest]:
        """The tests that passed at once on the base, and now only when the runner tried them again."""
        return [
            case
            for base, now in self.suites()
            for case in now.cases.values()
            if case.was_retried and now.passed(case.id) and base.passed(case.id) and not base.cases[case.id].was_retried
        ]

    def request(self, occasion: Occasion, only: Sequence[RanTest] | None) -> AttemptRequest:
        """Return a request for these of the tests that the current files ran, or for the whole check."""
        if not only:
            return AttemptRequest(occasion)
        wanted = {case.id for case in only}
        others = [case for suite in self.suites_now for case in suite.cases.values() if case.id not in wanted]
        return AttemptRequest(occasion, only, others=others)

    def suites(self) -> Iterator[tuple[CommandRun, CommandRun]]:
        """Yield the base's and the current files' run of tests, for each step that both first attempts reached."""
        for before, after in zip(self.base[0].steps if self.base else (), self.now[0].steps, strict=False):
            if before.suite and after.suite:
                yield before.suite, after.suite
