"""Planning and running the steps of one skill with one model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.judge.budget import Budget, StopCause
from truepass.judge.options import JudgeOptions
from truepass.skills.check import findings
from truepass.skills.check.planning import EvalStep, TriggerStep
from truepass.skills.check.records import Reason, SkillCheck
from truepass.skills.evals.api import plan_evaluation, run_evaluation
from truepass.skills.evals.planning.plan import EvalPlan
from truepass.skills.runs.options import RunOptions, Watcher
from truepass.skills.skillfile import SkillFile
from truepass.skills.triggers.api import run_triggers
from truepass.skills.triggers.plan import ProbePlan, make_plan

_OF_ONE_SKILL = (StopCause.DENIED, StopCause.CONTAMINATED, StopCause.NOT_LOADED)
"""Reasons to stop that say nothing of the next skill."""


@dataclass(frozen=True, kw_only=True)
class SkillJob:
    """A step is planned twice, to count its runs and to make them, since a plan holds all the files of its plugin."""

    skill: SkillFile
    steps: tuple[EvalStep | TriggerStep, ...]
    run: RunOptions
    judge: JudgeOptions

    def planned(self, row: SkillCheck) -> SkillCheck:
        """Return the row with the number of its runs, or with the reason why it cannot be run."""
        try:
            # The branch's own tests come first, since a fault in them is the one to mend.
            evaluations = [self._eval_plan(step) for step in reversed(self.steps) if isinstance(step, EvalStep)]
            probes = sum(self._trigger_plan(step).runs for step in self.steps if isinstance(step, TriggerStep))
        except InputError as problem:
            return _with(row, [_obstacle(problem)])
        estimates = [found.most for plan in evaluations if (found := plan.estimate())]
        return replace(
            row,
            first_runs=probes + sum(plan.first_runs for plan in evaluations),
            planned_runs=probes + sum(plan.runs for plan in evaluations),
            estimates=tuple(estimates),
        )

    def carried_out(self, row: SkillCheck, budget: Budget, lang: str, watch: Watcher) -> SkillCheck:
        """Return the row with the results of as many steps as the budget allows."""
        runs_before = budget.spent.runs
        for step in self.steps:
            if budget.halt:
                row = _with(row, [Reason(Verdict.CANNOT_RUN, findings.stop_message(budget.halt))])
                break
            try:
                if isinstance(step, EvalStep):
                    row = self._evaluated(row, step, budget, lang, watch)
                else:
                    row = self._triggered(row, step, budget, watch)
            except InputError as problem:
                row = _with(row, [_obstacle(problem)])
        if budget.halt and budget.halt.cause in _OF_ONE_SKILL:
            budget.halt = None
        return replace(row, agent_runs=budget.spent.runs - runs_before)

    def _eval_plan(self, step: EvalStep) -> EvalPlan:
        return plan_evaluation(self.skill.path, step.what, run=self.run, judge=self.judge, thresholds=step.thresholds)

    def _trigger_plan(self, step: TriggerStep) -> ProbePlan:
        return make_plan(self.skill, step.what, self.run, step.dropped)

    def _evaluated(self, row: SkillCheck, step: EvalStep, budget: Budget, lang: str, watch: Watcher) -> SkillCheck:
        plan = self._eval_plan(step)
        result = run_evaluation(
            plan, budget, run=self.run, judge=self.judge, thresholds=step.thresholds, lang=lang, progress=watch
        )
        reasons = findings.of_evaluation(result, lacks_judge=self._lacks_judge(plan))
        if step.is_former:
            return _with(replace(row, former_eval=result), findings.of_former_tests(reasons))
        return _with(replace(row, eval=result), reasons)

    def _lacks_judge(self, plan: EvalPlan) -> bool:
        """Whether checks in prose stay ungraded although nobody chose `--judge none`."""
        needs_one = any(each.case.has_prose or each.case.rubric for each in plan.cases)
        return needs_one and not plan.judge and not self.judge.judge

    def _triggered(self, row: SkillCheck, step: TriggerStep, budget: Budget, watch: Watcher) -> SkillCheck:
        result = run_triggers(self._trigger_plan(step), budget, step.what, run=self.run, progress=watch)
        reasons = findings.of_triggers(result)
        if step.dropped:
            return _with(replace(row, former_trigger=result), findings.of_former_tests(reasons))
        return _with(replace(row, trigger=result), reasons)


def _with(row: SkillCheck, reasons: Iterable[Reason]) -> SkillCheck:
    return replace(row, reasons=(*row.reasons, *(reason for reason in reasons if reason not in row.reasons)))


def _obstacle(problem: InputError) -> Reason:
    return Reason(Verdict.CANNOT_RUN, say("skill_check.reason.text", text=problem))
