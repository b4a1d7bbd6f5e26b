"""The difference between two arms over the same cases: a permutation test within cases, and an interval."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import ceil, comb, erfc, fsum, sqrt
from statistics import NormalDist
from typing import NamedTuple

from truepass.core.stats.intervals import Interval

Stratum = tuple[Sequence[float], Sequence[float]]
"""One case: the scores of its runs in each arm, from 0 to 1. Neither is empty."""

_TAIL = 0.02
"""A little under 2.5%, and the interval as much wider, so that 5% and 95% hold where the approximations are rough."""
_GRID = 2520
"""Scores are counted in these parts, which is exact for up to ten checks. The test is valid on any grid."""
_MOST_STEPS = 200_000
_LEAST_BOUND = 0.01
_Z_FOR_POWER = 0.8416
"""Four times in five."""


class Level(NamedTuple):
    """How rare a difference must be to count as beyond noise."""

    tail: float
    """On either side."""
    halves_ties: bool = False
    """Whether an outcome as large as the one seen counts half (the mid-p value). Few runs can show little otherwise."""

    @property
    def z(self) -> float:
        return NormalDist().inv_cdf(1 - self.tail)


ONE_TEST = Level(_TAIL)


class Lift(NamedTuple):
    """How much better the first arm scored than the second."""

    interval: Interval
    """Of the mean difference; every case has the same weight. It leaves out 0 exactly when the test is significant."""
    p: float
    """Two-sided, and scaled up as much as the level is stricter than that of one test."""

    @property
    def sign(self) -> int:
        """1 or -1 for a difference beyond noise, else 0."""
        if self.interval.low > 0:
            return 1
        return -1 if self.interval.high < 0 else 0


def mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def lift(strata: Sequence[Stratum], level: Level = ONE_TEST) -> Lift:
    """Return the mean score of the first arm less that of the second.

    Inverting the test would give an interval of no width wherever runs tie, so the interval is Agresti and Caffo's,
    carried over to scores and cases: each arm gets one run more that fails and one that passes. It is then made to
    agree with the test.
    """
    # Adding 0.0 turns -0.0 into 0.0.
    estimate = round(mean([mean(first) - mean(second) for first, second in strata]), 12) + 0.0
    centres, variance = [], _between_runs(strata)
    for arm in zip(*strata, strict=True):
        runs, score = len(arm) ** 2 / fsum(1 / len(cell) for cell in arm), mean([mean(cell) for cell in arm])
        centre = (runs * score + 1) / (runs + 2)
        centres.append(centre)
        variance += (runs * (score - centre) ** 2 + centre**2 + (1 - centre) ** 2) / (runs + 2) ** 2
    reach = level.z * sqrt(variance)
    low = max(min(centres[0] - centres[1] - reach, estimate), -1.0)
    high = min(max(centres[0] - centres[1] + reach, estimate), 1.0)
    above, below = tails(strata)
    if level.halves_ties:
        tied = above + below - 1
        above, below = above - tied / 2, below - tied / 2
    least = min(_LEAST_BOUND, abs(estimate) / 2)
    if above <= level.tail and estimate > 0:
        low = max(low, least)
    elif below <= level.tail and estimate < 0:
        high = min(high, -least)
    else:
        low, high = min(low, 0.0), max(high, 0.0)
    return Lift(Interval(estimate, low, high), min(1.0, 2 * min(above, below) * _TAIL / level.tail))


def standard_score(strata: Sequence[Stratum]) -> float:
    """Return the difference in units of its spread, were each case's runs shuffled. It is 0 if all of them tie."""
    spread = _spread_if_shuffled(strata)
    return fsum(mean(first) - mean(second) for first, second in strata) / spread if spread > 1e-9 else 0.0


def runs_to_show(strata: Sequence[Stratum]) -> int | None:
    """Return how many runs of each case in each arm would show this difference, at this noise, four times in five.

    Return None if there is next to no difference.
    """
    differences = [mean(first) - mean(second) for first, second in strata]
    size = abs(fsum(differences))
    if size / len(strata) < _LEAST_BOUND:
        return None
    # These are variances of the sum of the differences: as it was measured, and with one run in each arm.
    measured = _between_runs(strata) * len(strata) ** 2
    noise = measured * mean([len(runs) for stratum in strata for runs in stratum])
    # Shuffling mixes the arms, so the test takes their true distance for noise as well.
    shuffled = noise + max(fsum(each**2 for each in differences) - measured, 0.0) / 2
    reach = ONE_TEST.z * sqrt(shuffled) + _Z_FOR_POWER * sqrt(noise)
    # With the correction for continuity, n runs are enough where size * n - step = reach * sqrt(n).
    step = min(gap for stratum in strata for gap in _gaps(stratum))
    root = (reach + sqrt(reach**2 + 4 * size * step)) / (2 * size)
    return max(ceil(root**2), fewest_runs(sum(1 for stratum in strata if _gaps(stratum))))


def across_cases(strata: Sequence[Stratum]) -> Lift:
    """Return the lift with the case as the unit, which tells whether it would show on other cases like these."""
    return lift([([mean(first)], [mean(second)]) for first, second in strata])


def fewest_runs(cases: int) -> int:
    """Return the number of runs for each arm and case below which no outcome at all is significant."""
    return next(runs for runs in range(1, 9) if comb(2 * runs, runs) ** cases >= ceil(1 / _TAIL))


def tails(strata: Sequence[Stratum]) -> tuple[float, float]:
    """Return the chances of a difference at least, and at most, as large, if each case's runs were shuffled.

    They are exact, unless that takes too many steps. With so many different scores, the normal distribution is close.
    """
    grid = [([round(x * _GRID) for x in first], [round(x * _GRID) for x in second]) for first, second in strata]
    totals, observed, steps = {0: 1.0}, 0, _MOST_STEPS
    for first, second in grid:
        if len(set(first + second)) == 1:
            continue
        # With the case's total fixed, its difference rises with the first arm's sum, by this weight.
        weight = 1 / len(first) + 1 / len(second)
        sums, steps = _sums(Counter(first + second), len(first), steps)
        steps -= len(sums) * len(totals)
        if steps < 0:
            return _normal_tails(strata)
        grown: dict[int, float] = defaultdict(float)
        for part, chance in ((round(6 * weight * value), chance) for value, chance in sums.items()):
            for total, earlier in totals.items():
                grown[total + part] += earlier * chance
        totals, observed = grown, observed + round(6 * weight * sum(first))
    above = fsum(chance for total, chance in totals.items() if total >= observed)
    below = fsum(chance for total, chance in totals.items() if total <= observed)
    return round(above, 12), round(below, 12)


def _sums(values: Counter[int], size: int, steps: int) -> tuple[dict[int, float], int]:
    """Return the chance of each sum of `size` of the values, and how many of the `steps` are left."""
    ways, left = {(0, 0): 1}, values.total()
    for value, count in values.items():
        left -= count
        grown: dict[tuple[int, int], int] = defaultdict(int)
        choices = [comb(count, more) for more in range(min(count, size) + 1)]
        for (taken, total), number in ways.items():
            possible = range(max(size - taken - left, 0), min(count, size - taken) + 1)
            if (steps := steps - len(possible)) < 0:
                return {}, steps
            for more in possible:
                grown[taken + more, total + more * value] += number * choices[more]
        ways = grown
    whole = comb(values.total(), size)
    return {total: number / whole for (_taken, total), number in ways.items()}, steps


def _normal_tails(strata: Sequence[Stratum]) -> tuple[float, float]:
    difference = fsum(mean(first) - mean(second) for first, second in strata)
    scale = sqrt(2) * _spread_if_shuffled(strata)
    # Half of the least step that the difference can take, for continuity.
    step = min(gap * (1 / len(first) + 1 / len(second)) for first, second in strata for gap in _gaps((first, second)))
    return erfc((difference - step / 2) / scale) / 2, erfc((-difference - step / 2) / scale) / 2


def _spread_if_shuffled(strata: Sequence[Stratum]) -> float:
    """Return the standard deviation of the sum of the cases' differences."""
    return sqrt(fsum(_variance([*first, *second]) * (1 / len(first) + 1 / len(second)) for first, second in strata))


def _gaps(stratum: Stratum) -> list[float]:
    """Return the distances between the case's different scores."""
    return [high - low for low, high in pairwise(sorted({*stratum[0], *stratum[1]}))]


def _between_runs(strata: Sequence[Stratum]) -> float:
    """Return the variance of the mean difference. A single run shows no noise, so other cases stand in."""
    differences = [mean(first) - mean(second) for first, second in strata]
    centre, cases = mean(differences), len(strata)
    parts = (
        _variance(first) / len(first) + _variance(second) / len(second)
        if min(len(first), len(second)) > 1
        else (difference - centre) ** 2 * cases / max(cases - 1, 1)
        for (first, second), difference in zip(strata, differences, strict=True)
    )
    return fsum(parts) / cases**2


def _variance(values: Sequence[float]) -> float:
    centre = mean(values)
    return fsum((value - centre) ** 2 for value in values) / (len(values) - 1)
