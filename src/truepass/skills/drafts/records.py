"""What a draft will cost, and what became of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from truepass.agents.headless.records import Agent
from truepass.core.messages import Message
from truepass.core.verdict import Verdict
from truepass.judge.budget import Halt, Spending, is_cut_off
from truepass.judge.models import Model
from truepass.skills.drafts.trial import TrialFinding
from truepass.skills.drafts.writing import KINDS, OF_EACH_KIND
from truepass.skills.skillfile import SkillFile
from truepass.specs.lint import LintResult


@dataclass(frozen=True, kw_only=True)
class DraftPlan:
    skill: SkillFile
    suite: Path
    """The new file for the cases."""
    queries: Path | None
    """The new file for the trigger queries; None if the skill has some."""
    agent: Agent
    writer: Model
    """It also grades the trial's checks in prose."""
    runs_per_case: int
    cases: int = OF_EACH_KIND * len(KINDS)

    @property
    def runs(self) -> int:
        """The most runs of the agent."""
        return self.cases * self.runs_per_case

    @property
    def questions(self) -> int:
        """The most questions to the writer, but for those that ask it to mend a reply."""
        return len(KINDS) + bool(self.queries) + self.runs


class TriedCheck(NamedTuple):
    text: str
    finding: TrialFinding


class TriedCase(NamedTuple):
    name: str
    kind: str
    prompt: str
    kept: bool
    checks: tuple[TriedCheck, ...]


@dataclass(frozen=True, kw_only=True)
class DraftResult:
    suite: str | None
    """The file that was written; None if no case was left."""
    queries: str | None
    cases: tuple[TriedCase, ...]
    lint: LintResult
    warnings: tuple[Message, ...]
    spent: Spending
    stop: Halt | None

    @property
    def exit_code(self) -> int:
        was_tried = any(check.finding is not TrialFinding.UNTRIED for case in self.cases for check in case.checks)
        is_whole = self.suite and not is_cut_off(self.stop) and (was_tried or self.stop)
        return 0 if is_whole else Verdict.CANNOT_RUN.exit_code
