"""Describing each arm, each case and each check. Nothing here decides the verdict."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from truepass.core.stats.counts import all_of
from truepass.core.stats.lift import Level, Stratum, lift, mean
from truepass.skills.evals.analysis import scores
from truepass.skills.evals.analysis.scores import Measure, ScoredCase, ScoredRun, strata_of, values_of
from truepass.skills.evals.records import ARMS_AGAINST_NO_SKILL, EvalRun
from truepass.skills.evals.results import Arm, CaseResult, Share, Slice


def arm_summaries(names: tuple[str, str], cases: Sequence[ScoredCase]) -> tuple[Arm, Arm]:
    """Return the figures of the arm under test, and those of its baseline."""
    subject = [_CaseInArm(case, own=case.subject, other=case.baseline) for case in cases]
    baseline = [_CaseInArm(case, own=case.baseline, other=case.subject) for case in cases]
    return _arm_summary(names[0], subject), _arm_summary(names[1], baseline)


class _CaseInArm(NamedTuple):
    """A case as one arm sees it: with its own runs, and with those of the other arm."""

    case: ScoredCase
    own: list[ScoredRun]
    other: list[ScoredRun]


def _arm_summary(name: str, cases: Sequence[_CaseInArm]) -> Arm:
    counted = [each for each in cases if each.case.is_in_lift]
    must_not_fire = [each for each in cases if not each.case.is_in_lift]
    runs = [scored.run for each in cases for scored in each.own]
    successes = _values_by_case(counted, scores.success)
    tries = min(map(len, successes), default=0)
    rubric = _mean_over_cases(counted, scores.rubric)
    return Arm(
        name=name,
        runs=len(runs),
        errors=sum(len(each.case.case.errors.get(name, ())) for each in cases),
        fired=_fired_in_arm(name, counted),
        fired_wrongly=_fired_in_arm(name, must_not_fire),
        tools=_calls_per_run(runs),
        process_checks=_share([bool(grade.passed) for run in runs for grade in run.grading.process_grades]),
        denied=sum(1 for run in runs if run.facts.denials),
        overclaims=_overclaims(runs),
        false_statements=_false_statements(runs),
        pass_rate=_mean_over_cases(counted, scores.own_rate),
        success=_mean_over_cases(counted, scores.success),
        rubric=None if rubric is None else round(1 + scores.RUBRIC_SPAN * rubric, 4),
        pass_k=_pass_k(successes, tries),
        k=tries,
        seconds=_mean_over_cases(counted, lambda each: each.run.facts.seconds),
        tokens=_mean_over_cases(counted, lambda each: each.run.facts.tokens),
        cost=_mean_over_cases(counted, lambda each: each.run.facts.cost),
        output_characters=_mean_over_cases(counted, lambda each: each.run.facts.output_characters),
    )


def _values_by_case(cases: Sequence[_CaseInArm], measure: Measure) -> list[list[float]]:
    """Return the arm's values in the cases that both arms have values for, so that their means can be compared.

    If there is no such case, return the values of every case that this arm has.
    """
    measured = [each for each in cases if values_of(each.own, measure)]
    paired = [each for each in measured if values_of(each.other, measure)]
    return [values_of(each.own, measure) for each in paired or measured]


def _mean_over_cases(cases: Sequence[_CaseInArm], measure: Measure) -> float | None:
    by_case = _values_by_case(cases, measure)
    return round(mean([mean(values) for values in by_case]), 6) if by_case else None


def _pass_k(successes: Sequence[Sequence[float]], tries: int) -> float | None:
    """Return the chance that `tries` runs of a case all succeed, as a mean over the cases."""
    if not successes:
        return None
    return mean([all_of(round(sum(runs)), len(runs), tries) for runs in successes])


def _fired_in_arm(name: str, cases: Sequence[_CaseInArm]) -> Share:
    if name == ARMS_AGAINST_NO_SKILL[1]:
        return Share(0, 0)
    return _fired([scored for each in cases for scored in each.own])


def _fired(runs: Sequence[ScoredRun]) -> Share:
    return _share([bool(each.run.facts.fired) for each in runs if each.run.facts.traced])


def _calls_per_run(runs: Sequence[EvalRun]) -> dict[str, float]:
    tools = Counter[str]()
    for run in runs:
        tools.update(run.facts.tools)
    return {tool: round(calls / len(runs), 2) for tool, calls in tools.most_common()}


def _overclaims(runs: Sequence[EvalRun]) -> Share:
    return _share([bool(run.facts.overclaims) for run in runs if run.facts.traced])


def _false_statements(runs: Sequence[EvalRun]) -> int:
    return sum(claim.verified is False for run in runs for claim in run.grading.claims)


def case_result(case: ScoredCase, measure: Measure) -> CaseResult:
    subject = tuple(round(value, 6) for value in values_of(case.subject, measure))
    baseline = tuple(round(value, 6) for value in values_of(case.baseline, measure))
    difference = None
    if subject and baseline and case.is_in_lift:
        # Adding 0.0 turns a -0.0 into 0.0.
        difference = round(mean(subject) - mean(baseline), 5) + 0.0
    facts = case.case.facts
    errors = sum(map(len, case.case.errors.values()))
    return CaseResult(
        case.name, facts.tags, facts.should_trigger, subject, baseline, difference, errors, _fired(case.subject)
    )


def slices(cases: Sequence[ScoredCase], measure: Measure, level: Level) -> tuple[Slice, ...]:
    """Return a slice for each tag, the worst first: those below their baseline, then by how little passes."""
    tagged = defaultdict(list)
    for case in cases:
        for tag in case.case.facts.tags:
            tagged[tag].append(case)
    found = [_slice(tag, strata, level) for tag, members in tagged.items() if (strata := strata_of(members, measure))]
    return tuple(sorted(found, key=lambda each: (min(each.lift.estimate, 0), each.subject, each.lift.estimate)))


def _slice(tag: str, strata: Sequence[Stratum], level: Level) -> Slice:
    return Slice(
        tag=tag,
        cases=len(strata),
        subject=mean([mean(subject) for subject, _baseline in strata]),
        baseline=mean([mean(baseline) for _subject, baseline in strata]),
        lift=lift(strata, level).interval,
    )


def uniform_checks(cases: Sequence[ScoredCase], *, passed: bool) -> tuple[str, ...]:
    """Return the checks that have this result in every graded run of both arms, in every case that has them."""
    seen: dict[str, set[tuple[int, bool | None]]] = defaultdict(set)
    for case in cases:
        for side, runs in enumerate((case.subject, case.baseline)):
            for grade in (grade for each in runs for grade in each.run.grading.graded):
                seen[grade.text].add((side, grade.passed))
    return tuple(text for text, results in seen.items() if results == {(0, passed), (1, passed)})


def omitted_steps(cases: Sequence[ScoredCase]) -> dict[str, Share]:
    """Return the checks on tool calls that a run with the skill failed, each with its share of failures."""
    failed = defaultdict(list)
    for case in cases:
        for each in case.subject:
            for grade in each.run.grading.process_grades:
                failed[grade.text].append(not grade.passed)
    return {text: _share(results) for text, results in failed.items() if any(results)}


def weak_checks(cases: Sequence[ScoredCase]) -> dict[str, str]:
    """Return the checks in which the judge saw the same flaw in at least half of the runs, each with that flaw."""
    comments = defaultdict(list)
    for case in cases:
        for each in case.both_arms:
            for grade in each.run.grading.grades:
                comments[grade.text].append(grade.flaw)
    weak = {}
    for text, flaws in comments.items():
        for flaw, times in Counter(filter(None, flaws)).most_common(1):
            if times * 2 >= len(flaws):
                weak[text] = flaw
    return weak


def _share(truths: Sequence[bool]) -> Share:
    return Share(sum(truths), len(truths))
