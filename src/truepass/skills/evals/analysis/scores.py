"""Turning each run's grades into numbers. The run, and not the check, is the unit of every statistical test."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from truepass.core.stats.lift import Stratum, mean
from truepass.skills.evals.records import CaseRuns, EvalRun, Grade, Grading

RUBRIC_SPAN = 4
"""A rubric is scored from 1 to 5."""


class ScoredRun(NamedTuple):
    run: EvalRun
    rate: float | None
    """The share of its checks that it passed, as it is compared with the other arm's."""
    success: float | None
    """1 if it passed every check; None if any is ungraded."""
    rubric: float | None
    """From 0 to 1."""


class ScoredCase(NamedTuple):
    case: CaseRuns
    subject: list[ScoredRun]
    baseline: list[ScoredRun]

    @property
    def name(self) -> str:
        return self.case.facts.eval_name

    @property
    def is_in_lift(self) -> bool:
        return self.case.facts.is_in_lift

    @property
    def both_arms(self) -> list[ScoredRun]:
        return self.subject + self.baseline


Measure = Callable[[ScoredRun], float | None]
"""Picks one number from a run, or None if the run has none."""


def scored_case(case: CaseRuns, arms: Sequence[str], keep: Callable[[Grade], bool] = lambda _grade: True) -> ScoredCase:
    """Score the case's runs in the two arms, on the grades that `keep` accepts.

    A check that went ungraded in one run takes its mean over the case's other runs, of both arms. Leaving it out
    would compare different checks in the two arms, and the common mean favours neither.
    """
    subject, baseline = (case.arms.get(arm, []) for arm in arms)
    means = _check_means([subject, baseline], keep)
    return ScoredCase(
        case,
        [_scored_run(run, means, keep) for run in subject],
        [_scored_run(run, means, keep) for run in baseline],
    )


def _check_means(arms: Sequence[Sequence[EvalRun]], keep: Callable[[Grade], bool]) -> dict[str, float]:
    """Return the pass rate over both arms of each check that can be compared, by its text."""
    results: dict[str, list[float]] = defaultdict(list)
    for run in chain.from_iterable(arms):
        for grade in filter(keep, run.grading.graded):
            results[grade.text].append(1.0 if grade.passed else 0.0)
    incomparable = {text for runs in arms for text in never_graded(runs)}
    return {text: mean(values) for text, values in results.items() if text not in incomparable}


def never_graded(runs: Sequence[EvalRun]) -> set[str]:
    """Return the checks that are ungraded throughout an arm that has grades for other checks."""
    graded = {grade.text for run in runs for grade in run.grading.graded}
    if not graded:
        return set()
    return {grade.text for run in runs for grade in run.grading.grades} - graded


def _scored_run(run: EvalRun, means: dict[str, float], keep: Callable[[Grade], bool]) -> ScoredRun:
    grading = run.grading
    compared = [grade for grade in grading.grades if grade.text in means and keep(grade)]
    rate = grading.stated_rate
    if any(grade.passed is not None for grade in compared):
        rate = mean([means[grade.text] if grade.passed is None else float(grade.passed) for grade in compared])
    return ScoredRun(run, rate, _success(grading, rate), _rubric_share(grading))


def _success(grading: Grading, rate: float | None) -> float | None:
    if rate is None or len(grading.graded) < len(grading.grades):
        return None
    return 1.0 if rate == 1 and all(grade.passed for grade in grading.grades) else 0.0


def _rubric_share(grading: Grading) -> float | None:
    if not grading.rubric or grading.rubric.score is None:
        return None
    return (grading.rubric.score - 1) / RUBRIC_SPAN


def at_extremes(case: ScoredCase, *, for_subject: bool) -> ScoredCase:
    """Score the case as if every grade that is in doubt had gone for one arm and against the other.

    A check is not in doubt if no run of the case has a grade for it and no judge was asked: it is not measured at all.
    """
    gradings = [each.run.grading for each in case.both_arms]
    measured = {grade.text for grading in gradings for grade in grading.graded}
    measured |= {g.text for grading in gradings if grading.judge for g in grading.grades if g.by == "judge"}

    def filled(scored: ScoredRun, passes: bool) -> ScoredRun:
        grading = scored.run.grading
        results = [passes if g.passed is None else g.passed for g in grading.grades if g.text in measured]
        is_unscored = bool(grading.judge and grading.rubric) and scored.rubric is None
        return scored._replace(
            rate=mean(results) if results else scored.rate, rubric=float(passes) if is_unscored else scored.rubric
        )

    return ScoredCase(
        case.case,
        [filled(each, for_subject) for each in case.subject],
        [filled(each, not for_subject) for each in case.baseline],
    )


def values_of(runs: Sequence[ScoredRun], measure: Measure) -> list[float]:
    return [value for run in runs if (value := measure(run)) is not None]


def strata_of(cases: Sequence[ScoredCase], measure: Measure) -> list[Stratum]:
    """Return the values of both arms, for each case that has a value in both."""
    pairs = ((values_of(case.subject, measure), values_of(case.baseline, measure)) for case in cases)
    return [pair for pair in pairs if all(pair)]


def rate(run: ScoredRun) -> float | None:
    return run.rate


def own_rate(run: ScoredRun) -> float | None:
    """Return the pass rate on the run's own graded checks, with no mean in place of a missing grade."""
    graded = run.run.grading.graded
    return mean([bool(grade.passed) for grade in graded]) if graded else run.rate


def least_rate(run: ScoredRun) -> float | None:
    """Return the pass rate that the run would have if every ungraded check had failed."""
    grades = run.run.grading.grades
    return mean([bool(grade.passed) for grade in grades]) if grades else run.rate


def success(run: ScoredRun) -> float | None:
    return run.success


def rubric(run: ScoredRun) -> float | None:
    return run.rubric
