"""The sequential design, by seeded simulation. benchmarks/lift_simulation.py runs the full grid."""

import numpy
import pytest

from benchmarks.lift_simulation import LARGE, MODERATE, advised, measure
from truepass.core.stats.designs import sequential


@pytest.mark.parametrize("most", [6, 9, 12, 16])
def test_all_looks_together_have_the_tail_that_the_table_promises(most):
    design = sequential(most)
    looks = numpy.array(design.looks)
    sums = numpy.random.default_rng(0).standard_normal((100_000, most)).cumsum(axis=1)
    crosses = (sums[:, looks - 1] / numpy.sqrt(looks) > design.level.z).any(axis=1)
    assert crosses.mean() == pytest.approx(0.016, abs=0.0015)


def test_stopping_early_makes_few_false_verdicts_and_keeps_the_truth_in_the_interval():
    assert measure(300, 3, None, (0.5, 0.5), "checks that fail together").verdicts <= 0.05
    assert measure(150, 3, None, LARGE, "unequal cases").coverage >= 0.93


def test_a_large_rise_takes_half_the_runs_and_a_moderate_one_shows_on_three_cases():
    large = measure(200, 10, None, LARGE, "one check")
    assert large.right_verdicts >= 0.99 and large.runs <= 50, "--runs 5 has that power, in 100 runs"
    assert measure(300, 3, None, MODERATE, "one check").right_verdicts >= 0.6


def test_the_advised_runs_show_a_difference_about_four_times_in_five():
    assert 0.7 <= advised(200, 3, MODERATE, "one check")[1] <= 0.9
