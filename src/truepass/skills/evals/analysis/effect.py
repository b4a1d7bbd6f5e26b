"""The difference between the two arms: how large it is, whether it is beyond noise, and what would settle it.

A stratum is one case's scores in both arms. The lift is the mean over the cases of the subject's score less the
baseline's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from operator import attrgetter

from truepass.core.stats.intervals import Interval
from truepass.core.stats.lift import Level, Lift, Stratum, across_cases, lift, mean, runs_to_show
from truepass.skills.evals.analysis import scores
from truepass.skills.evals.analysis.scores import Measure, ScoredCase, scored_case, strata_of
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import Effect

FEWEST_CASES = 6
"""With fewer, even a gain in every case could be luck in the choice of cases."""

_EFFECTS = {1: Effect.HELPS, -1: Effect.HURTS, 0: Effect.INCONCLUSIVE}


@dataclass(frozen=True, kw_only=True)
class MeasuredEffect:
    """The lifts of an iteration, all on a scale from -1 to 1. Each is None if no case has that score in both arms."""

    is_on_rubric: bool
    """The verdict rests on the rubric, because no case has a pass rate in both arms."""
    measure: Measure
    """The score that the verdict rests on."""
    strata: list[Stratum]
    """The cases that have that score in both arms."""
    left_out: int
    """How many cases do not, while others do."""
    main: Lift | None
    """The lift in that score.

    Its interval is widened to hold whatever the missing grades could make it, and to include 0 where the judge's errors
    could explain it.
    """
    level: Level
    least_favourable: list[Stratum]
    """The cases' scores if every missing grade went against the difference that was seen."""
    undone_by: tuple[str, ...]
    """The cases with missing grades, if there would be a verdict without those."""
    judge_could_explain: bool
    rate_lift: Interval | None
    success_lift: Interval | None
    rubric_lift: Interval | None

    @property
    def verdict(self) -> Effect:
        return _EFFECTS[self.main.sign] if self.main else Effect.INCONCLUSIVE

    @property
    def p(self) -> float | None:
        return self.main.p if self.main else None

    @cached_property
    def generalises(self) -> bool:
        """Whether the difference also holds with the case as the unit, and so on other cases like these."""
        if not self.main or not self.main.sign:
            return False
        return across_cases(self.least_favourable).sign == self.main.sign

    @property
    def runs_needed(self) -> int | None:
        """How many runs of each case in each arm would settle the verdict. None if more runs would not help."""
        if not self.main or self.main.sign or self.judge_could_explain or self.undone_by:
            return None
        needed = runs_to_show(self.strata)
        now = mean([len(runs) for stratum in self.strata for runs in stratum])
        return needed and max(needed, ceil(now) + 1)

    @property
    def cases_needed(self) -> int | None:
        """How many cases like these would show, four times in five, that the difference generalises."""
        if not self.strata or self.generalises:
            return None
        cases = len(self.strata)
        differences = [mean(subject) - mean(baseline) for subject, baseline in self.strata]
        centre = mean(differences)
        if abs(centre) < 0.01:
            return None
        variance = sum((each - centre) ** 2 for each in differences) / max(cases - 1, 1)
        # The usual sample size for a power of 80%, at the level of `lift`'s test: (2.054 + 0.842)² is 8.4.
        for_power = ceil(8.4 * variance / centre**2) + 2
        # A case that does not differ counts for nothing in that test.
        differing = sum(abs(each) > 1e-9 for each in differences) / cases
        return max(for_power, ceil(FEWEST_CASES / differing), cases + 1)


def measure_effect(cases: Sequence[ScoredCase], iteration: Iteration) -> MeasuredEffect:
    """Compare the arms on these cases: by pass rate, or by the rubric where there are no pass rates to compare."""
    level = iteration.design.level
    by_rate = _lift_in(cases, scores.rate, level)
    by_rubric = _lift_in(cases, scores.rubric, level)
    is_on_rubric = by_rate is None and by_rubric is not None
    measure, seen = (scores.rubric, by_rubric) if is_on_rubric else (scores.rate, by_rate)
    strata = strata_of(cases, measure)

    main, least_favourable, undone_by = seen, strata, tuple[str, ...]()
    at_worst = [scores.at_extremes(case, for_subject=False) for case in cases]
    at_best = [scores.at_extremes(case, for_subject=True) for case in cases]
    in_doubt = [low.name for low, high in zip(at_worst, at_best, strict=True) if _differ(low, high, measure)]
    if seen and in_doubt:
        worst, best = strata_of(at_worst, measure), strata_of(at_best, measure)
        least_favourable = worst if seen.interval.estimate > 0 else best
        main = _widened(seen, lift(worst, level), lift(best, level))
        undone_by = tuple(in_doubt) if seen.sign != main.sign else ()

    judge_could_explain = main is not None and _judge_could_explain(main, cases, iteration, is_on_rubric)
    if main and judge_could_explain:
        main = _including_zero(main)
    return MeasuredEffect(
        is_on_rubric=is_on_rubric,
        measure=measure,
        strata=strata,
        left_out=len(cases) - len(strata) if strata else 0,
        main=main,
        level=level,
        least_favourable=least_favourable,
        undone_by=undone_by,
        judge_could_explain=judge_could_explain,
        rate_lift=None if is_on_rubric else _interval(main),
        success_lift=_interval(_lift_in(cases, scores.success, level)),
        rubric_lift=_interval(main if is_on_rubric else by_rubric),
    )


def is_no_worse_and_cheaper(effect: MeasuredEffect, cases: Sequence[ScoredCase], margin: float | None) -> bool | None:
    """Whether the subject is within the margin over the whole interval, and cheaper beyond noise.

    Return None if the user gave no margin.
    """
    if margin is None:
        return None
    if not effect.main or effect.judge_could_explain or effect.main.interval.low < -margin:
        return False
    saving = _lift_in_price(cases, effect.level)
    return saving is not None and saving.sign < 0


def could_win_on_price(effect: MeasuredEffect, cases: Sequence[ScoredCase], margin: float | None) -> bool:
    """Whether the subject seems within the margin and cheaper, which is not yet shown, and has not won otherwise."""
    if margin is None or not effect.main or effect.verdict is Effect.HELPS or effect.main.interval.estimate <= -margin:
        return False
    saving = _lift_in_price(cases, effect.level)
    seems_cheaper = saving is not None and saving.interval.estimate < 0
    return seems_cheaper and not is_no_worse_and_cheaper(effect, cases, margin)


def _lift_in_price(cases: Sequence[ScoredCase], level: Level) -> Lift | None:
    """The first kind of price that the agent reports decides."""
    for price in ("tokens", "cost", "seconds"):
        if strata := strata_of(cases, attrgetter(f"run.facts.{price}")):
            return lift(_scaled(strata), level)
    return None


def _scaled(strata: Sequence[Stratum]) -> list[Stratum]:
    """Map the values onto the range from 0 to 1, which `lift` expects."""
    values = [value for stratum in strata for runs in stratum for value in runs]
    least = min(values)
    span = max(values) - least or 1

    def scale(runs: Sequence[float]) -> list[float]:
        return [(value - least) / span for value in runs]

    return [(scale(subject), scale(baseline)) for subject, baseline in strata]


def _judge_could_explain(found: Lift, cases: Sequence[ScoredCase], iteration: Iteration, is_on_rubric: bool) -> bool:
    """Whether the judge's known errors could make a lift of this size, if they all favoured one arm."""
    calibration = iteration.judging.calibration if iteration.judging else None
    if not found.sign or not calibration:
        return False
    size = abs(found.interval.estimate)
    if is_on_rubric:
        return size <= calibration.error_rate
    without_judge = [scored_case(case.case, iteration.arms, lambda grade: grade.by != "judge") for case in cases]
    by_code = _lift_in(without_judge, scores.rate, iteration.design.level)
    if by_code and by_code.sign == found.sign:
        return False
    return size <= calibration.error_rate * _share_judged(cases) + 1e-9


def _share_judged(cases: Sequence[ScoredCase]) -> float:
    """Return the share of the grades that the judge gave, with every case weighted equally."""
    shares = []
    for case in cases:
        if grades := [grade for each in case.both_arms for grade in each.run.grading.graded]:
            shares.append(mean([grade.by == "judge" for grade in grades]))
    return mean(shares)


def _lift_in(cases: Sequence[ScoredCase], measure: Measure, level: Level) -> Lift | None:
    strata = strata_of(cases, measure)
    return lift(strata, level) if strata else None


def _differ(one: ScoredCase, other: ScoredCase, measure: Measure) -> bool:
    return strata_of([one], measure) != strata_of([other], measure)


def _widened(seen: Lift, worst: Lift, best: Lift) -> Lift:
    """Return the lift with an interval and a p-value that hold at both extremes."""
    estimate, low, high = seen.interval
    opposed = worst if estimate > 0 else best
    p = max(seen.p, opposed.p) if opposed.interval.estimate * estimate > 0 else 1.0
    return Lift(Interval(estimate, min(low, worst.interval.low), max(high, best.interval.high)), p)


def _including_zero(found: Lift) -> Lift:
    estimate, low, high = found.interval
    return found._replace(interval=Interval(estimate, min(low, 0.0), max(high, 0.0)))


def _interval(found: Lift | None) -> Interval | None:
    return found.interval if found else None
