"""The result of an evaluation. An arm is described in four layers: activation, process, outcome and operation."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.core.stats.intervals import Interval
from truepass.core.verdict import Verdict
from truepass.skills.evals.analysis.diagnosis import Diagnosis
from truepass.skills.evals.analysis.habits import Habit
from truepass.skills.evals.analysis.history import Since
from truepass.skills.evals.records import Stop
from truepass.skills.figures import bounds
from truepass.skills.runs.options import check_shares


class Effect(StrEnum):
    """What the skill does on these cases, measured against the noise between runs."""

    HELPS = "helps"
    HURTS = "hurts"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """The limits that decide the exit code, as shares from 0 to 1. The two minimums apply to the estimate."""

    min_lift: float | None = None
    min_pass_rate: float | None = None
    margin: float | None = None
    """How much worse a cheaper version may be and still win."""
    fail_on_regression: bool = False
    since: str | None = None
    """The folder of the iteration to compare with, instead of the one before."""

    def __post_init__(self) -> None:
        check_shares(min_pass_rate=self.min_pass_rate, margin=self.margin)
        check_shares(min_lift=self.min_lift, least=-1)


class Share(NamedTuple):
    hits: int
    of: int


class Arm(NamedTuple):
    """The figures of one arm. Rates and prices are means over the cases that both arms have, weighted equally."""

    name: str
    runs: int
    errors: int
    fired: Share
    """The runs in which the skill fired, among the traced runs in which it should."""
    fired_wrongly: Share
    tools: dict[str, float]
    """The mean number of calls in a run, by tool."""
    process_checks: Share
    denied: int
    """Runs in which a call was refused."""
    overclaims: Share
    """Of the traced runs, those that end on a claim that the audit flags."""
    false_statements: int
    """Claims in answers that the judge found contradicted, with a quotation."""
    pass_rate: float | None
    success: float | None
    rubric: float | None
    """From 1 to 5."""
    pass_k: float | None
    """The chance that `k` runs of a case all succeed."""
    k: int
    seconds: float | None
    tokens: float | None
    cost: float | None
    output_characters: float | None


class CaseResult(NamedTuple):
    name: str
    tags: tuple[str, ...]
    should_trigger: bool | None
    subject: tuple[float, ...]
    """The pass rate of each graded run."""
    baseline: tuple[float, ...]
    difference: float | None
    errors: int
    fired: Share
    """The runs in which the skill fired, among the traced runs of the arm under test."""

    @property
    def is_unstable(self) -> bool:
        return len(set(self.subject)) > 1


class Slice(NamedTuple):
    """The cases that share a tag, with the mean score of each arm."""

    tag: str
    cases: int
    subject: float
    baseline: float
    lift: Interval


class RunError(NamedTuple):
    case: str
    arm: str
    kind: str
    detail: str
    path: str


class JudgeSummary(NamedTuple):
    """The judge of an iteration, and how far its grades can be trusted."""

    judge: str
    votes: int
    accuracy: Interval | None
    """None if it is uncalibrated."""
    calibrated_on: int
    could_explain_lift: bool
    split_votes: int


@dataclass(frozen=True, kw_only=True)
class EvalResult:
    iteration: str
    skill: str
    verdict: Effect
    basis: str
    """What the verdict rests on: `pass_rate`, or `rubric` for a suite without checks."""
    lift: Interval | None
    """In pass rate, from -1 to 1; None if no case was graded in both arms."""
    p: float | None
    success_lift: Interval | None
    rubric_lift: Interval | None
    """In points of the scale from 1 to 5."""
    compared_cases: int
    generalises: bool
    """Whether the difference also holds with the case as the unit."""
    runs_needed: int | None
    """How many runs of each case in each arm would settle an inconclusive difference of this size."""
    cases_needed: int | None
    no_worse_and_cheaper: bool | None
    """None without a margin."""
    arms: tuple[Arm, Arm]
    cases: tuple[CaseResult, ...]
    slices: tuple[Slice, ...]
    non_discriminating: tuple[str, ...]
    failing_in_both: tuple[str, ...]
    omitted_steps: dict[str, Share]
    """Process checks that runs with the skill failed."""
    weak_checks: dict[str, str]
    """The judge's comment: `too_easy` or `ambiguous`."""
    diagnoses: tuple[Diagnosis, ...]
    habits: tuple[Habit, ...]
    hypothesis: str
    changed: tuple[str, ...]
    """The parts of the skill that differ from the iteration before."""
    since: Since | None
    """How the arm under test has changed since the iteration before."""
    against_version: Since | None
    """How it differs, case by case, from the earlier version that `--baseline` names."""
    errors: int
    """Runs without a result. None of them is in any figure."""
    run_errors: tuple[RunError, ...]
    ungraded: int
    """Checks without a grade, over all runs."""
    unfinished: int
    """Planned runs that were never made."""
    agent_runs: int
    """The runs of the agent that this iteration paid for, failed attempts included."""
    reused: int
    """The runs that an earlier iteration paid for."""
    reused_baseline: int
    runs_per_case: int | None
    """The rounds that were begun. None in another tool's iteration."""
    most_runs_per_case: int | None
    """The last round of a sequential design. None for a fixed number of runs."""
    passes_nothing: bool
    """No run with the skill passed a check."""
    undone_by: tuple[str, ...]
    """The cases whose missing grades are all that stands in the way of a verdict."""
    total_tokens: int | None
    total_cost: float | None
    judge: JudgeSummary | None
    stop: Stop | None
    missed: tuple[Message, ...]
    """The thresholds that were missed."""
    warnings: tuple[Message, ...]
    open_threshold: bool
    """Whether a threshold cannot be checked, because part of the suite has no result."""
    has_answer: bool
    """False if errors, a limit or a missing grade leave the question, or a threshold, open."""
    resume: str
    """The command that continues the iteration. It is empty if that could add nothing."""

    @property
    def headline(self) -> Message:
        """The verdict in a sentence."""
        interval = self.rubric_lift if self.basis == "rubric" else self.lift
        if interval is None:
            return say("skills.verdict.nothing", skill=self.skill)
        scale, form = (1, "+.2f") if self.basis == "rubric" else (100, "+.0f")
        figures = bounds(interval, form=form, scale=scale)
        change = say(f"skills.verdict.{self.basis}", count=self.compared_cases, **figures)
        against = say("skills.verdict.no_skill" if self.arms[1].name == "without_skill" else "skills.verdict.baseline")
        return say(f"skills.verdict.{self.verdict}", skill=self.skill, against=against, change=change)

    @property
    def exit_code(self) -> int:
        if self.missed or (self.verdict is Effect.HURTS and not self.no_worse_and_cheaper):
            return Verdict.CODE_DEFECT.exit_code
        return 0 if self.has_answer else Verdict.CANNOT_RUN.exit_code
