"""One number for each run, which is the unit of every test."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from truepass.core.stats.lift import Stratum, mean
from truepass.skills.evals.records import CaseRuns, EvalRun, Grade


class Scored(NamedTuple):
    run: EvalRun
    rate: float | None
    """The share of its checks that it passed, as it is compared with the other arm's."""
    success: float | None
    """1 if it passed every check; None if any is ungraded."""
    rubric: float | None
    """From 0 to 1."""


class ScoredCase(NamedTuple):
    case: CaseRuns
    subject: list[Scored]
    baseline: list[Scored]

    @property
    def name(self) -> str:
        return self.case.facts.eval_name


Measure = Callable[[Scored], float | None]


def scored_case(case: CaseRuns, arms: Sequence[str], keep: Callable[[Grade], bool] = lambda _grade: True) -> ScoredCase:
    """A check that went unscored in one run takes its mean over the case's other runs, of both arms.

    Leaving it out would compare different checks in the two arms. The common mean favours neither. A check that is
    unscored throughout an arm cannot be compared, and is left out of both.
    """
    runs = [case.arms.get(arm, []) for arm in arms]
    results: dict[str, list[float]] = defaultdict(list)
    for grade in (grade for arm in runs for run in arm for grade in run.grading.graded if keep(grade)):
        results[grade.text].append(float(bool(grade.passed)))
    for arm in runs:
        graded = {grade.text for run in arm for grade in run.grading.graded}
        for text in {grade.text for run in arm for grade in run.grading.grades if graded} - graded:
            results.pop(text, None)
    usual = {text: mean(values) for text, values in results.items()}

    def scored(run: EvalRun) -> Scored:
        grades = [grade for grade in run.grading.grades if grade.text in usual and keep(grade)]
        values = [usual[grade.text] if grade.passed is None else float(grade.passed) for grade in grades]
        rate = mean(values) if any(grade.passed is not None for grade in grades) else run.grading.stated_rate
        rubric = run.grading.rubric.score if run.grading.rubric else None
        is_whole = rate is not None and len(run.grading.graded) == len(run.grading.grades)
        success = float(all(grade.passed for grade in run.grading.grades) and rate == 1) if is_whole else None
        return Scored(run, rate, success, None if rubric is None else (rubric - 1) / 4)

    return ScoredCase(case, *([scored(run) for run in arm] for arm in runs))


def values_of(runs: Sequence[Scored], measure: Measure) -> list[float]:
    return [value for run in runs if (value := measure(run)) is not None]


def strata_of(cases: Sequence[ScoredCase], measure: Measure) -> list[Stratum]:
    """Of the cases that have a value in both arms."""
    pairs = ((values_of(case.subject, measure), values_of(case.baseline, measure)) for case in cases)
    return [pair for pair in pairs if all(pair)]


def rate(run: Scored) -> float | None:
    return run.rate


def own_rate(run: Scored) -> float | None:
    """Of its own graded checks alone."""
    graded = run.run.grading.graded
    return mean([bool(grade.passed) for grade in graded]) if graded else run.rate


def least_rate(run: Scored) -> float | None:
    """If every ungraded check had failed."""
    grades = run.run.grading.grades
    return mean([bool(grade.passed) for grade in grades]) if grades else run.rate


def success(run: Scored) -> float | None:
    return run.success


def rubric(run: Scored) -> float | None:
    return run.rubric
