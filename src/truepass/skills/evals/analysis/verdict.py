"""From an iteration's runs to a verdict. No model is asked, and nothing is written."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from operator import attrgetter

from truepass.core.messages import Message, say
from truepass.core.stats.intervals import Interval
from truepass.core.stats.lift import Lift, Stratum, across_cases, fewest_runs, lift, mean
from truepass.judge.budget import StopCause
from truepass.skills.evals.analysis import layers, scores
from truepass.skills.evals.analysis.diagnosis import diagnoses
from truepass.skills.evals.analysis.earlier import Earlier
from truepass.skills.evals.analysis.habits import habits
from truepass.skills.evals.analysis.history import since
from truepass.skills.evals.analysis.scores import ScoredCase, scored_case, strata_of
from truepass.skills.evals.records import EvalRun, Iteration, Judging, RunFacts
from truepass.skills.evals.results import Arm, Effect, EvalResult, JudgeStanding, RunError, Thresholds
from truepass.skills.options import missed_limits
from truepass.skills.runs.workspaces import resume_command

FEWEST_CASES = 6
"""With fewer, even a gain in every case could be luck in the choice of cases."""

_EFFECTS = {1: Effect.HELPS, -1: Effect.HURTS, 0: Effect.INCONCLUSIVE}


def analyse(iteration: Iteration, thresholds: Thresholds, pinned: Iteration | None = None) -> EvalResult:
    """`pinned` is the iteration to compare with, instead of those before it."""
    manifest, judging = iteration.manifest, iteration.manifest.judging if iteration.manifest else None
    cases = [scored_case(case, iteration.arms) for case in iteration.cases]
    counted = [case for case in cases if case.case.facts.is_in_lift]
    runs = [each.run for case in cases for each in (*case.subject, *case.baseline)]
    by_rate, by_success, by_rubric = (
        lift(strata) if (strata := strata_of(counted, measure)) else None
        for measure in (scores.rate, scores.success, scores.rubric)
    )
    on_rubric = by_rate is None and by_rubric is not None
    measure, main = (scores.rubric, by_rubric) if on_rubric else (scores.rate, by_rate)
    strata = strata_of(counted, measure)
    doubted = bool(main and judging and _judge_could_explain(main, judging, counted, iteration.arms, on_rubric))
    if main and doubted:
        main = main._replace(
            interval=main.interval._replace(low=min(main.interval.low, 0.0), high=max(main.interval.high, 0.0))
        )
    by_rate, by_rubric = (by_rate, main) if on_rubric else (main, by_rubric)
    arms = (layers.arm_summary(iteration.arms[0], 0, cases), layers.arm_summary(iteration.arms[1], 1, cases))
    errors = [
        RunError(case.name, arm, str(run.facts.error), run.facts.error_detail, str(run.path))
        for case in cases
        for arm in iteration.arms
        for run in case.case.errors.get(arm, ())
    ]
    grades = [grade for run in runs for grade in run.grading.grades]
    ungraded = sum(grade.passed is None for grade in grades)
    unfinished = max(manifest.planned - len(runs) - len(errors), 0) if manifest else 0
    stop = manifest.stop if manifest else None
    missed, is_open = missed_limits(
        min_lift=(thresholds.min_lift, by_rate.interval.estimate if by_rate else None),
        min_pass_rate=(thresholds.min_pass_rate, arms[0].pass_rate),
    )
    is_open = is_open or _could_miss(thresholds, counted)
    change = since(earlier := Earlier(iteration, pinned), iteration)
    if thresholds.fail_on_regression and change and change.has_regressed:
        missed += (say("loop.report.regression", iteration=change.iteration),)
    is_open = is_open or bool(thresholds.fail_on_regression and (earlier.unreadable or (change and change.in_doubt)))
    is_alone = thresholds.fail_on_regression and not (change and change.difference)
    awaits_judge = any(run.grading.awaits_judge for run in runs)
    is_incomplete = bool(errors or unfinished or awaits_judge)
    is_cut_off = stop and not stop.cause.is_chosen and (stop.cause is not StopCause.USAGE_LIMIT or is_incomplete)
    has_nothing = main is None and bool(errors or unfinished or (judging if awaits_judge else ungraded))
    tokens, cost = _totals(cases, runs, judging)
    votes = [
        *(grade.votes for grade in grades),
        *(m.votes for run in runs if run.grading.rubric for m in run.grading.rubric.marks),
    ]
    across = across_cases(strata) if strata else None
    generalises = bool(main and across and main.sign and across.sign == main.sign)
    return EvalResult(
        iteration=str(iteration.path),
        skill=iteration.skill,
        verdict=_EFFECTS[main.sign if main else 0],
        basis="rubric" if on_rubric else "pass_rate",
        lift=by_rate.interval if by_rate else None,
        p=main.p if main else None,
        success_lift=by_success.interval if by_success else None,
        rubric_lift=Interval(*(4 * bound for bound in by_rubric.interval)) if by_rubric else None,
        compared_cases=len(strata),
        generalises=generalises,
        runs_needed=_runs_needed(main, strata) if main and not main.sign and not doubted else None,
        cases_needed=_cases_needed(strata) if strata and not generalises else None,
        no_worse_and_cheaper=_is_slimmer(main, counted, thresholds.margin) and not doubted
        if thresholds.margin is not None
        else None,
        arms=arms,
        cases=tuple(layers.case_result(case, measure) for case in cases),
        slices=layers.slices(counted, measure),
        non_discriminating=layers.uniform_checks(counted, passed=True),
        failing_in_both=layers.uniform_checks(counted, passed=False),
        omitted_steps=layers.omitted_steps(cases),
        weak_checks=layers.weak_checks(cases),
        diagnoses=tuple(diagnoses(cases, iteration.path)),
        habits=habits(counted),
        hypothesis=manifest.hypothesis if manifest else "",
        changed=manifest.changed if manifest else (),
        since=change,
        errors=len(errors),
        run_errors=tuple(errors),
        ungraded=ungraded,
        unfinished=unfinished,
        reused_baseline=sum(bool(run.facts.reused_from) for run in runs),
        total_tokens=tokens,
        total_cost=cost,
        judge=_standing(judging, doubted, sum(len(set(each)) > 1 for each in votes)) if judging else None,
        stop=stop,
        missed=missed,
        warnings=(
            *_warnings(iteration, arms, runs, len(counted) - len(strata) if strata else 0),
            *(say("loop.report.passed_over", problem=problem) for problem in earlier.unreadable[:3]),
            *[say("loop.report.alone")] * is_alone,
        ),
        has_answer=not (is_open or is_cut_off or has_nothing),
        open_threshold=is_open,
        resume=resume_command("eval", iteration.path, manifest) if manifest and is_incomplete else "",
    )


def _judge_could_explain(
    found: Lift, judging: Judging, cases: Sequence[ScoredCase], arms: Sequence[str], on_rubric: bool
) -> bool:
    """Whether the lift is within what the judge would make if its errors all favoured one arm, in that arm's runs."""
    if not found.sign or not judging.standing:
        return False
    if on_rubric:
        return abs(found.interval.estimate) <= judging.standing.error_rate
    by_code = strata_of(
        [scored_case(case.case, arms, lambda grade: grade.by != "judge") for case in cases], scores.rate
    )
    if by_code and lift(by_code).sign == found.sign:
        return False
    graded = ([g for each in (*case.subject, *case.baseline) for g in each.run.grading.graded] for case in cases)
    judged = mean([mean([grade.by == "judge" for grade in grades]) for grades in graded if grades])
    return abs(found.interval.estimate) <= judging.standing.error_rate * judged + 1e-9


def _standing(judging: Judging, doubted: bool, split: int) -> JudgeStanding:
    known = judging.standing
    return JudgeStanding(
        judging.judge, judging.votes, known.accuracy if known else None, known.scored if known else 0, doubted, split
    )


def _runs_needed(found: Lift, strata: Sequence[Stratum]) -> int | None:
    if found.more_data is None:
        return None
    now = mean([len(cell) for stratum in strata for cell in stratum])
    return max(ceil(now * found.more_data), ceil(now) + 1, fewest_runs(len(strata)))


def _cases_needed(strata: Sequence[Stratum]) -> int | None:
    """For a test over cases to find their mean difference, given how they differ, four times in five."""
    differences = [mean(first) - mean(second) for first, second in strata]
    if abs(centre := mean(differences)) < 0.01:
        return None
    spread = sum((each - centre) ** 2 for each in differences) / max(len(strata) - 1, 1)
    # A case that does not differ counts for nothing in that test.
    telling = sum(abs(each) > 1e-9 for each in differences) / len(strata)
    return max(ceil(8.4 * spread / centre**2) + 2, ceil(FEWEST_CASES / telling), len(strata) + 1)


def _is_slimmer(found: Lift | None, cases: Sequence[ScoredCase], margin: float | None) -> bool:
    """No worse than the margin over the whole interval, and cheaper beyond noise: in tokens, else cost, else time."""
    prices = (strata_of(cases, attrgetter(f"run.facts.{name}")) for name in ("tokens", "cost", "seconds"))
    strata = next(filter(None, prices), [])
    if not found or margin is None or found.interval.low < -margin or not strata:
        return False
    least, most = (pick(value for stratum in strata for cell in stratum for value in cell) for pick in (min, max))
    scaled = [
        tuple([(value - least) / (most - least or 1) for value in cell] for cell in stratum) for stratum in strata
    ]
    return lift([(first, second) for first, second in scaled]).sign < 0


def _could_miss(thresholds: Thresholds, cases: Sequence[ScoredCase]) -> bool:
    """Whether a threshold is met only on the part of the suite that has results."""
    checked = [
        case
        for case in cases
        if case.case.facts.assertions or any(case.case.errors.values()) or strata_of([case], scores.rate)
    ]
    worst = [scores.values_of(case.subject, scores.least_rate) or [0.0] for case in checked]
    if (
        thresholds.min_pass_rate is not None
        and worst
        and mean(list(map(mean, worst))) < thresholds.min_pass_rate - 1e-6
    ):
        return True
    has_both = all(case.subject and case.baseline for case in checked)
    return thresholds.min_lift is not None and not has_both


def _totals(
    cases: Sequence[ScoredCase], runs: Sequence[EvalRun], judging: Judging | None
) -> tuple[int | None, float | None]:
    """Tokens and cost, with failed attempts and the judge."""
    made = [run.facts for run in runs if not run.facts.reused_from]
    spent: list[RunFacts | Judging] = [
        *made,
        *(facts for case in cases for facts in case.case.attempts),
        *([judging] if judging else []),
    ]
    costs = [each.cost for each in spent if each.cost is not None]
    return sum(each.tokens or 0 for each in spent) or None, round(sum(costs), 6) if costs else None


def unseen(judged: Sequence[object]) -> Iterator[Message]:
    """What the judge was not shown, from records that have `unreadable`, `cut` and `pleas`."""
    for name in ("unreadable", "cut", "pleas"):
        if found := [getattr(each, name) for each in judged if getattr(each, name)]:
            yield say(f"skills.warning.{name}", count=len(found), example=found[0][0][:160])


def _warnings(iteration: Iteration, arms: Sequence[Arm], runs: Sequence[EvalRun], left_out: int) -> Iterator[Message]:
    (subject, baseline), manifest = arms, iteration.manifest
    if left_out:
        yield say("skills.warning.left_out", count=left_out)
    if abs(subject.errors - baseline.errors) > max(1, (subject.runs + baseline.runs) // 20):
        yield say("skills.warning.lopsided", arm=max(arms, key=lambda arm: arm.errors).name)
    if denials := Counter(denial for run in runs for denial in set(run.facts.denials)):
        yield say(
            "skills.warning.denied",
            subject=subject.denied,
            baseline=baseline.denied,
            call=denials.most_common(1)[0][0][:120],
        )
    if subject.fired.of and not subject.fired.hits:
        yield say("skills.warning.never_fired")
    if len(models := sorted({run.facts.model for run in runs if run.facts.model})) > 1:
        yield say("skills.warning.models", models=", ".join(models))
    if sources := Counter(run.facts.reused_from for run in runs if run.facts.reused_from):
        yield say("skills.warning.reused", count=sources.total(), iteration=", ".join(sources))
    if reasons := Counter(grade.evidence for run in runs for grade in run.grading.grades if grade.passed is None):
        yield say("skills.warning.ungraded", count=reasons.total(), reason=reasons.most_common(1)[0][0][:200] or "–")
    if problems := Counter(each.problem for run in runs if (each := run.grading.rubric) and each.score is None):
        yield say("skills.warning.unscored_rubric", count=problems.total(), reason=problems.most_common(1)[0][0][:200])
    yield from unseen([run.grading for run in runs])
    if manifest and (empty := sum(not run.facts.output_characters and not run.facts.tools for run in runs)):
        yield say("skills.warning.empty", count=empty)
    if manifest and manifest.judging and manifest.judging.shares_family:
        yield say("skills.judge.same_family", family=manifest.judging.shares_family)
    if corrections := sum(grade.by == "person" for run in runs for grade in run.grading.grades):
        yield say("loop.report.corrected", count=corrections)
    if iteration.damaged:
        yield say("loop.report.damaged", count=len(iteration.damaged), problem=iteration.damaged[0])
    if iteration.other_arms:
        yield say("skills.warning.other_arms", arms=", ".join(iteration.other_arms))
