"""What a caller asks of `verify`: the checks, the options, and the issue that the result counts for."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.repo.project import Project
from truepass.system.process import shell
from truepass.verify.command.check import CommandCheck
from truepass.verify.sabotage.campaign import SabotagePlan
from truepass.verify.sides.pair import Progress
from truepass.verify.sides.preparation import STEP_SECONDS, Preparation, preparation_for

if TYPE_CHECKING:
    from truepass.specs.loading import LoadedSpec
    from truepass.verify.look.request import Look

_APP_VARIABLE = r"^\$(APP\b|\{APP\})"


class IssueLabel(NamedTuple):
    """All that `verify` knows of an issue: a base to compare with, and a label for the ledger's entry."""

    name: str
    attempt: str
    """The key of the issue's current attempt."""
    covers: Sequence[str]
    """The ids of the issue's items that the check is said to show."""
    opened_on: str
    """The day on which the attempt began."""
    commit: str
    """HEAD on that day. Empty if it is unknown."""
    tree: str
    """The snapshot of that day, with uncommitted work. Only the clone that took it has it."""
    has_recurred: bool


class CheckOptions(NamedTuple):
    """A request's flags, joined with the project's settings."""

    preparation: Preparation
    """A spec adds its own set-up and variables to this."""
    step_seconds: float
    runs: int
    sabotage: SabotagePlan
    progress: Progress


def silent(_step: Message) -> None:
    """The `progress` of a caller that shows none."""


@dataclass(frozen=True, kw_only=True)
class VerifyRequest:
    """The checks are any number of specs and at most one command. Raises InputError for a number out of range."""

    specs: Sequence["LoadedSpec"] = ()
    command: CommandCheck | None = None
    look: "Look | None" = None
    """In the place of both."""
    base: str | None = None
    """The revision that the user named. With None, `verify` works out the base."""
    setup: Sequence[str] = ()
    timeout: float | None = None
    runs: int = 1
    sabotage: SabotagePlan = field(default_factory=SabotagePlan)
    progress: Progress = silent
    saved_flags: Sequence[str] = ()
    """The flags that the ledger keeps, so that the check can be run again in the same way."""
    issue: IssueLabel | None = None
    is_recheck: bool = False
    """Ask only whether the checks still hold, with no base. A closed issue showed its control when it was closed."""
    tests_that_showed_the_fix: Sequence[str] = ()
    """For the recheck of a command. If they are known, another test's failure is not this issue coming back."""

    def __post_init__(self) -> None:
        if self.runs < 1:
            raise InputError(say("verify_errors.runs", runs=self.runs))
        for name, seconds in (("timeout", self.timeout), ("budget", self.sabotage.budget)):
            # Written with `not`, so that NaN is refused too.
            if seconds and not seconds > 0:
                raise InputError(say("verify_errors.seconds", name=name, seconds=seconds))

    @property
    def name(self) -> str:
        """The name under which to report an obstacle that stops all the checks."""
        if self.look:
            return self.look.line
        if self.command and not self.specs:
            return self.command.name
        return ", ".join(spec.shown for spec in self.specs)

    @property
    def defective_specs(self) -> list["LoadedSpec"]:
        """The specs in which lint found an error. If there is one, nothing is run."""
        return [loaded for loaded in self.specs if loaded.spec is None]

    def options_in(self, project: Project) -> CheckOptions:
        preparation = preparation_for(project, setup=self.setup, timeout=self.timeout)
        step_seconds = self.timeout or min(STEP_SECONDS, preparation.timeout)
        return CheckOptions(preparation, step_seconds, self.runs, self.sabotage, self.progress)


def parse_command(command: str | Sequence[str]) -> tuple[tuple[str, ...], str]:
    """Return the arguments to run, and the same command as a shell line. Raises InputError for an empty command.

    A single word that holds spaces or other shell syntax, such as `"pytest -q | tail"`, is run by the shell.
    """
    words = [command] if isinstance(command, str) else list(command)
    if not words or not words[0].strip() or any("\0" in word for word in words):
        raise InputError(say("verify_errors.no_command"))
    first = words[0]
    if len(words) > 1 and any(re.search(_APP_VARIABLE, word) for word in words):
        # The user's own shell has no such variable, so it was quoted to be filled in on each side.
        line = " ".join(map(_with_app_unquoted, words))
        return tuple(shell(line)), line
    if len(words) == 1 and shlex.quote(first) != first and not os.path.isfile(first):
        return tuple(shell(first)), first
    variable, equals, _value = first.partition("=")
    if equals and variable.isidentifier():
        # `DEBUG=1 pytest` is no program's name.
        return ("env", *words), shlex.join(words)
    return tuple(words), shlex.join(words)


def _with_app_unquoted(word: str) -> str:
    rest = re.sub(_APP_VARIABLE, "", word)
    return shlex.quote(word) if rest == word else '"$APP"' + (rest and shlex.quote(rest))
