"""The verdict's error rates, by seeded simulation. benchmarks/lift_simulation.py runs the full grid."""

import random
from itertools import combinations, product

import pytest
from scipy.stats import binomtest

from benchmarks.lift_simulation import SHAPES, measure, suite
from truepass.core.stats import lift as lifts
from truepass.core.stats.counts import all_of, kappa, sign_test
from truepass.core.stats.intervals import proportion
from truepass.core.stats.lift import lift, mean, tails

SIZES = [(2, 1, 400), (2, 3, 400), (5, 3, 200), (10, 1, 300), (50, 5, 15)]


def pooled(size, all_rates):
    found = [measure(size[2], *size[:2], rates, shape) for rates in all_rates for shape in SHAPES]
    return mean([each.verdicts for each in found]), mean([each.coverage for each in found])


@pytest.mark.parametrize("size", SIZES)
def test_no_effect_is_seldom_called_one(size):
    assert pooled(size, [(0.5, 0.5), (0.85, 0.85)])[0] <= 0.05


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("rates", [(0.8, 0.3), (1.0, 0.9)])
def test_the_interval_covers_the_truth(size, rates):
    assert pooled(size, [rates])[1] >= 0.93


def test_a_large_rise_is_found():
    assert measure(400, 10, 3, (0.8, 0.3), "one check")[0] >= 0.8


def test_arms_that_always_pass_leave_an_interval_of_some_width():
    found = lift([([1, 1, 1], [1, 1, 1])] * 3)
    assert found.sign == 0 and found.interval.low < -0.1 and found.interval.high > 0.1


@pytest.mark.parametrize("seed", range(12))
def test_the_tails_are_those_of_every_dealing_and_the_interval_agrees(seed):
    chance = random.Random(seed)
    strata = [tuple([chance.randint(0, 3) / 3 for _ in range(chance.randint(1, 3))] for _ in "ab") for _ in range(3)]

    def differences(first, second):
        runs = first + second
        for chosen in combinations(range(len(runs)), len(first)):
            yield mean([runs[i] for i in chosen]) - mean([run for i, run in enumerate(runs) if i not in chosen])

    observed = sum(mean(first) - mean(second) for first, second in strata)
    dealings = [sum(each) for each in product(*(list(differences(*stratum)) for stratum in strata))]
    expected = [mean([sign * (each - observed) > -1e-9 for each in dealings]) for sign in (1, -1)]
    assert tails(strata) == pytest.approx(expected)
    found = lift(suite(chance, 3, 3, (0.9, 0.5), "four checks")[0])
    assert (
        bool(found.sign) == (found.p <= 0.04) and found.interval.low <= found.interval.estimate <= found.interval.high
    )


def test_the_normal_approximation_is_close_to_the_exact_test(monkeypatch):
    suites = [suite(random.Random(seed), 20, 3, (0.6, 0.5), "four checks")[0] for seed in range(4)]
    exact = [tails(strata)[0] for strata in suites]
    assert any(0.005 < tail < 0.1 for tail in exact), "near the middle, any spread gives the same tail"
    monkeypatch.setattr(lifts, "_MOST_STEPS", 0)
    approximate = [tails(strata)[0] for strata in suites]
    assert approximate != exact and approximate == pytest.approx(exact, abs=0.005)


def test_small_statistics():
    assert proportion(7, 9)[1:] == pytest.approx(binomtest(7, 9).proportion_ci(method="wilson"), abs=1e-6)
    assert sign_test(8, 2) == pytest.approx(binomtest(8, 10, alternative="greater").pvalue)
    assert all_of(3, 4, 2) == 0.5
    assert kappa([*["yy"] * 20, *["yn"] * 5, *["ny"] * 10, *["nn"] * 15]) == pytest.approx(0.4)
    assert kappa(["yy"]) is None
