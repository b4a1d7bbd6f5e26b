"""What `skill check` is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.core.verdict import Verdict, overall
from truepass.judge.budget import Halt, Spending
from truepass.skills.evals.planning.planner import EvalOptions
from truepass.skills.evals.results import EvalResult
from truepass.skills.triggers.measuring import TriggerResult
from truepass.skills.triggers.plan import TriggerOptions
from truepass.specs.lint import LintResult
from truepass.specs.problems import Problem


@dataclass(frozen=True, kw_only=True)
class SkillCheckOptions:
    base: str | None = None
    """Only the skills that changed since the merge base with this revision are run. Default: all are."""
    is_merge_base: bool = False
    """`base` is known to be the merge base, which a shallow clone cannot show."""
    models: Sequence[str] = ()
    """Each skill is run with each of these. Default: the model of `RunOptions`."""
    evaluation: EvalOptions = field(default_factory=EvalOptions)
    triggers: TriggerOptions = field(default_factory=TriggerOptions)


class ChangeKind(StrEnum):
    """What a branch did to a skill. Skills are run in this order, so that a budget goes to the likeliest faults."""

    EDITED = "edited"
    MOVED = "moved"
    NEW = "new"
    SHARED = "shared"
    """Only files outside its folder changed: those that it refers to, or its plugin's hooks."""
    TESTS = "tests"
    """Only its suite or its queries changed."""
    UNKNOWN = "unknown"
    """There is no base."""
    DELETED = "deleted"
    NONE = "none"

    @property
    def alters_skill(self) -> bool:
        return self in (ChangeKind.EDITED, ChangeKind.MOVED, ChangeKind.NEW, ChangeKind.SHARED)


class Reason(NamedTuple):
    """One thing to say of a skill. With the verdict `pass`, it is only a note."""

    verdict: Verdict
    message: Message


@dataclass(frozen=True, kw_only=True)
class SkillCheck:
    """The result for one skill, with one model."""

    name: str
    path: str
    model: str | None = None
    change: ChangeKind
    changed_files: tuple[str, ...] = ()
    lint: LintResult
    old_errors: tuple[Problem, ...] = ()
    """The errors among lint's problems that the base has too. They fail nothing."""
    has_suite: bool = False
    trigger: TriggerResult | None = None
    eval: EvalResult | None = None
    former_trigger: TriggerResult | None = None
    """On the base's queries that the branch drops or relabels."""
    former_eval: EvalResult | None = None
    """On the base's cases that the branch drops or alters."""
    first_runs: int = 0
    """The runs of the agent that were planned before its evaluations could stop."""
    planned_runs: int = 0
    """The most that were planned."""
    estimates: tuple[Spending, ...] = ()
    """The most that each of its evaluations would cost, where earlier runs tell."""
    agent_runs: int = 0
    reasons: tuple[Reason, ...] = ()

    @property
    def changed(self) -> bool:
        return self.change is not ChangeKind.NONE

    @property
    def verdict(self) -> Verdict:
        return overall([Verdict.PASS, *(reason.verdict for reason in self.reasons)])


@dataclass(frozen=True, kw_only=True)
class SkillCheckResult:
    """The result of a check. As its plan, it has no `trigger` or `eval` yet, and nothing is spent."""

    base: str | None
    """The commit that the skills are held against."""
    skills: tuple[SkillCheck, ...]
    agent: str = ""
    """Empty if nothing was to be run."""
    left_out: tuple[str, ...] = ()
    """The skills that were taken for the fixtures of tests."""
    spent: Spending = field(default_factory=Spending)
    stop: Halt | None = None

    @property
    def agent_runs(self) -> int:
        return self.spent.runs

    @property
    def planned_runs(self) -> int:
        return sum(skill.planned_runs for skill in self.skills)

    @property
    def verdict(self) -> Verdict:
        return overall(skill.verdict for skill in self.skills)

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code
