"""From an iteration's runs to a verdict. No model is asked, and nothing is written."""

from collections.abc import Sequence
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.core.stats.intervals import Interval
from truepass.core.stats.lift import mean
from truepass.judge.budget import StopCause
from truepass.skills.evals.analysis import layers, scores
from truepass.skills.evals.analysis.caveats import history_caveats, run_caveats
from truepass.skills.evals.analysis.diagnosis import diagnoses
from truepass.skills.evals.analysis.earlier import EarlierIterations
from truepass.skills.evals.analysis.effect import MeasuredEffect, is_no_worse_and_cheaper, measure_effect
from truepass.skills.evals.analysis.habits import habits
from truepass.skills.evals.analysis.history import since
from truepass.skills.evals.analysis.regression import RegressionRuling, against_version, rule_on_regression
from truepass.skills.evals.analysis.scores import ScoredCase, scored_case, strata_of
from truepass.skills.evals.records import EvalRun, Iteration, Judging, RunFacts, Stop
from truepass.skills.evals.results import Arm, EvalResult, JudgeSummary, RunError, Thresholds
from truepass.skills.runs.options import missed_limits
from truepass.skills.runs.workspaces import resume_command


def analyse(iteration: Iteration, thresholds: Thresholds | None = None, pinned: Iteration | None = None) -> EvalResult:
    """Decide whether the skill helps, and gather the figures and findings behind that.

    `pinned` is the iteration to compare with, instead of those before this one.
    """
    thresholds = thresholds or Thresholds()
    manifest = iteration.manifest
    cases = [scored_case(case, iteration.arms) for case in iteration.cases]
    counted = [case for case in cases if case.is_in_lift]
    runs = [each.run for case in cases for each in case.both_arms]

    effect = measure_effect(counted, iteration)
    arms = layers.arm_summaries(iteration.arms, cases)
    gaps = _gaps_in(iteration, runs)
    earlier = EarlierIterations(iteration, pinned)
    change = since(earlier, iteration)
    missed, is_open = _check_minimums(thresholds, effect, arms[0], counted)
    version = against_version(iteration, cases)
    regression = RegressionRuling()
    if thresholds.fail_on_regression:
        regression = rule_on_regression(version, change, earlier, unfinished=gaps.unfinished)
    missed, is_open = (*missed, *regression.missed), is_open or regression.is_open
    spent = _spenders(iteration, runs)

    return EvalResult(
        iteration=str(iteration.path),
        skill=iteration.skill,
        verdict=effect.verdict,
        basis="rubric" if effect.is_on_rubric else "pass_rate",
        lift=effect.rate_lift,
        p=effect.p,
        success_lift=effect.success_lift,
        rubric_lift=_in_rubric_points(effect.rubric_lift),
        compared_cases=len(effect.strata),
        generalises=effect.generalises,
        runs_needed=effect.runs_needed,
        cases_needed=effect.cases_needed,
        no_worse_and_cheaper=is_no_worse_and_cheaper(effect, counted, thresholds.margin),
        arms=arms,
        cases=tuple(layers.case_result(case, effect.measure) for case in cases),
        slices=layers.slices(counted, effect.measure, effect.level),
        non_discriminating=layers.uniform_checks(counted, passed=True),
        failing_in_both=layers.uniform_checks(counted, passed=False),
        omitted_steps=layers.omitted_steps(cases),
        weak_checks=layers.weak_checks(cases),
        diagnoses=tuple(diagnoses(cases, iteration.path)),
        habits=habits(counted),
        hypothesis=manifest.hypothesis if manifest else "",
        changed=manifest.changed if manifest else (),
        since=change,
        against_version=version,
        errors=len(gaps.errors),
        run_errors=gaps.errors,
        ungraded=gaps.ungraded,
        unfinished=gaps.unfinished,
        agent_runs=sum(isinstance(each, RunFacts) for each in spent),
        reused=sum(1 for run in runs if run.facts.reused_from),
        reused_baseline=sum(1 for case in cases for each in case.baseline if each.run.facts.reused_from),
        runs_per_case=(manifest.setup.runs or manifest.rounds) if manifest else None,
        most_runs_per_case=iteration.design.looks[-1] if iteration.design.is_sequential else None,
        passes_nothing=arms[0].pass_rate == 0,
        undone_by=effect.undone_by,
        total_tokens=_total_tokens(spent),
        total_cost=_total_cost(spent),
        judge=_judge_summary(iteration.judging, effect, runs),
        stop=gaps.stop,
        missed=missed,
        warnings=(*run_caveats(iteration, arms, runs, effect), *history_caveats(earlier), *regression.warnings),
        has_answer=not is_open and _has_answer(effect, gaps, iteration.judging),
        open_threshold=is_open,
        resume=resume_command("eval", iteration.path, manifest) if manifest and gaps.can_be_filled else "",
    )


class _Gaps(NamedTuple):
    """What an iteration lacks, and why it stopped."""

    errors: tuple[RunError, ...]
    unfinished: int
    ungraded: int
    awaits_judge: bool
    stop: Stop | None

    @property
    def lacks_runs(self) -> bool:
        return bool(self.errors or self.unfinished)

    @property
    def can_be_filled(self) -> bool:
        """Whether `--resume` could add something."""
        return self.lacks_runs or self.awaits_judge

    @property
    def is_cut_off(self) -> bool:
        """Whether something other than the user's own limit ended the work."""
        if not self.stop or self.stop.cause.is_chosen:
            return False
        # A usage limit that came only after the last run and grade has taken nothing away.
        return self.stop.cause is not StopCause.USAGE_LIMIT or self.can_be_filled


def _gaps_in(iteration: Iteration, runs: Sequence[EvalRun]) -> _Gaps:
    manifest = iteration.manifest
    errors = tuple(
        RunError(case.facts.eval_name, arm, str(run.facts.error), run.facts.error_detail, str(run.path))
        for case in iteration.cases
        for arm in iteration.arms
        for run in case.errors.get(arm, ())
    )
    return _Gaps(
        errors=errors,
        unfinished=max(manifest.planned - len(runs) - len(errors), 0) if manifest else 0,
        ungraded=sum(grade.passed is None for run in runs for grade in run.grading.grades),
        awaits_judge=any(run.grading.awaits_judge for run in runs),
        stop=manifest.stop if manifest else None,
    )


def _has_answer(effect: MeasuredEffect, gaps: _Gaps, judging: Judging | None) -> bool:
    """Whether the verdict stands. With nothing to compare, it stands only if no run or grade has failed."""
    if gaps.is_cut_off or effect.undone_by:
        return False
    if effect.main:
        return True
    if gaps.lacks_runs:
        return False
    if gaps.awaits_judge:
        # Without a judge, prose is meant to stay ungraded.
        return judging is None
    return not gaps.ungraded


def _check_minimums(
    thresholds: Thresholds, effect: MeasuredEffect, subject: Arm, cases: Sequence[ScoredCase]
) -> tuple[tuple[Message, ...], bool]:
    """Return the minimums that are missed, and whether one of them cannot be checked on the whole suite."""
    missed, lacks_estimate = missed_limits(
        min_lift=(thresholds.min_lift, effect.rate_lift.estimate if effect.rate_lift else None),
        min_pass_rate=(thresholds.min_pass_rate, subject.pass_rate),
    )
    return missed, lacks_estimate or _could_miss(thresholds, cases)


def _could_miss(thresholds: Thresholds, cases: Sequence[ScoredCase]) -> bool:
    """Whether a minimum is met only on the part of the suite that has results."""
    checked = [case for case in cases if _should_have_a_rate(case)]
    if thresholds.min_pass_rate is not None and checked:
        at_worst = [mean(scores.values_of(case.subject, scores.least_rate) or [0.0]) for case in checked]
        if mean(at_worst) < thresholds.min_pass_rate - 1e-6:
            return True
    if thresholds.min_lift is None:
        return False
    worst = strata_of([scores.at_extremes(case, for_subject=False) for case in checked], scores.rate)
    least = mean([mean(subject) - mean(baseline) for subject, baseline in worst] or [0.0])
    return least < thresholds.min_lift - 1e-6 or not all(case.subject and case.baseline for case in checked)


def _should_have_a_rate(case: ScoredCase) -> bool:
    return bool(case.case.facts.assertions or any(case.case.errors.values()) or strata_of([case], scores.rate))


def _in_rubric_points(lift: Interval | None) -> Interval | None:
    return Interval(*(scores.RUBRIC_SPAN * bound for bound in lift)) if lift else None


def _spenders(iteration: Iteration, runs: Sequence[EvalRun]) -> list[RunFacts | Judging]:
    """Return all that this iteration paid for: its new runs, its failed attempts and its judge."""
    spenders: list[RunFacts | Judging] = [run.facts for run in runs if not run.facts.reused_from]
    spenders += [attempt for case in iteration.cases for attempt in case.attempts]
    if iteration.judging:
        spenders.append(iteration.judging)
    return spenders


def _total_tokens(spenders: Sequence[RunFacts | Judging]) -> int | None:
    return sum(each.tokens or 0 for each in spenders) or None


def _total_cost(spenders: Sequence[RunFacts | Judging]) -> float | None:
    costs = [each.cost for each in spenders if each.cost is not None]
    return round(sum(costs), 6) if costs else None


def _judge_summary(judging: Judging | None, effect: MeasuredEffect, runs: Sequence[EvalRun]) -> JudgeSummary | None:
    if not judging:
        return None
    polls: list[Sequence[object]] = []
    for run in runs:
        polls += [grade.votes for grade in run.grading.grades]
        if run.grading.rubric:
            polls += [mark.votes for mark in run.grading.rubric.marks]
    known = judging.calibration
    return JudgeSummary(
        judge=judging.judge,
        votes=judging.votes,
        accuracy=known.accuracy if known else None,
        calibrated_on=known.scored if known else 0,
        could_explain_lift=effect.judge_could_explain,
        split_votes=sum(len(set(votes)) > 1 for votes in polls),
    )
