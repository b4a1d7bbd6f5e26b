"""What playing a scene once, on one side, showed."""

from dataclasses import dataclass
from enum import Enum, auto

from truepass.expectation.records import Comparison, Outcome
from truepass.language import Message, say
from truepass.verify.records import CannotRun
from truepass.verify.runs import Run


class End(Enum):
    HELD = auto()
    FAILED = auto()
    UNKNOWN = auto()
    VACUOUS = auto()
    """Nothing could have failed, as when a test runner finds no test."""


@dataclass(frozen=True, kw_only=True)
class Seen:
    """One try of one step, or a failure to get as far as a step."""

    comparisons: tuple[Comparison, ...] = ()
    fault: Message | None = None
    """A failure that left nothing to compare: a crashed service, a refused request."""
    obstacle: CannotRun | None = None
    vacuous: Message | None = None
    missing_name: bool = False
    """It failed on an import, a compilation or a name that does not exist, not on behaviour."""
    timed_out: bool = False
    run: Run | None = None
    """The command or the service that it is about, with both streams as its output."""
    output: str = ""
    """The end of what explains a failure, or what a person is asked to judge."""
    captures: tuple[str, ...] = ()
    """Pictures for a person to open, relative to the repository root."""
    unverified: tuple[Message, ...] = ()
    """What was not looked at; reported as warnings."""

    @property
    def end(self) -> End:
        outcomes = {comparison.outcome for comparison in self.comparisons}
        if self.obstacle:
            return End.UNKNOWN
        if self.vacuous:
            return End.VACUOUS
        if self.fault or Outcome.FAILED in outcomes:
            return End.FAILED
        return End.UNKNOWN if Outcome.UNKNOWN in outcomes else End.HELD


@dataclass(frozen=True, kw_only=True)
class Take:
    """A scene ends at its first step that does not hold."""

    steps: tuple[Seen, ...] = ()
    mishap: Seen | None = None
    """What went wrong around the steps: in the set-up, a build or a service. It outranks them."""
    waits: Message | None = None
    """The condition of the step at which it stopped for now."""
    seconds: float = 0.0
    logs: tuple[str, ...] = ()

    @property
    def last(self) -> Seen:
        return self.mishap or (self.steps[-1] if self.steps else Seen())

    @property
    def end(self) -> End:
        return End.UNKNOWN if self.waits and self.last.end is End.HELD else self.last.end


def timed_out(what: Message, seconds: float, output: str = "") -> Seen:
    reason = say("scenes.cannot.timeout", what=what, seconds=f"{seconds:.3g}")
    return Seen(obstacle=CannotRun(reason, say("scenes.do.raise_timeout")), timed_out=True, output=output)
