"""Trying drafted cases without the skill, to find the checks that cannot show what it adds."""

from enum import StrEnum
from typing import NamedTuple

from truepass.judge.budget import Halted
from truepass.skills.evals.grading.grader import Grader
from truepass.skills.evals.planning.plan import EvalPlan, PlannedCase, Slot
from truepass.skills.runs.execute import Runner
from truepass.skills.suites.records import CaseCheck


class TrialFinding(StrEnum):
    NEEDS_SKILL = "needs_skill"
    """A run without the skill failed it."""
    GUARD = "guard"
    """It forbids something, and held. It shows no gain, but would catch a skill that does harm."""
    ALREADY_PASSES = "already_passes"
    UNTRIED = "untried"
    """It failed no run, but some run or grade is missing."""


class CaseTrial(NamedTuple):
    findings: tuple[tuple[CaseCheck, TrialFinding], ...]
    error: str = ""

    @property
    def can_show_a_gain(self) -> bool:
        return any(finding in (TrialFinding.NEEDS_SKILL, TrialFinding.UNTRIED) for _check, finding in self.findings)


def try_case(
    planned: PlannedCase, plan: EvalPlan, runner: Runner, grader: Grader, *, runs: int, timeout: float
) -> CaseTrial:
    """Run a case without the skill, until each check has failed once or the runs are made. Raises OSError.

    The runs are not kept. The checks are chosen for failing in them, so as a baseline they would flatter the skill.
    """
    case, error = planned.case, ""
    results: dict[str, list[bool | None]] = {check.text: [] for check in case.checks}
    try:
        for number in range(1, runs + 1):
            outcome = runner.run(plan.task(Slot(planned, plan.arms[1], number), timeout), lambda _failure: None)
            if outcome.fault:
                error = outcome.fault.detail
                break
            for grade in grader.grade(case, planned.inputs, outcome, has_skill=False).grades:
                results[grade.text].append(grade.passed)
            if _is_settled(case.checks, results):
                runs = number
                break
    except Halted:
        pass
    return CaseTrial(tuple((check, _finding(check, results[check.text], runs)) for check in case.checks), error)


def _is_settled(checks: tuple[CaseCheck, ...], results: dict[str, list[bool | None]]) -> bool:
    """Whether no further run could drop a check or the case. A guard stays as long as its case does."""
    has_failed = [check for check in checks if False in results[check.text]]
    return bool(has_failed) and all(check.negated or check in has_failed for check in checks)


def _finding(check: CaseCheck, results: list[bool | None], runs: int) -> TrialFinding:
    if False in results:
        return TrialFinding.NEEDS_SKILL
    if results.count(True) < runs:
        return TrialFinding.UNTRIED
    return TrialFinding.GUARD if check.negated else TrialFinding.ALREADY_PASSES
