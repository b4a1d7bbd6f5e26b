import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, fisher_exact

from truepass.core.stats.counts import fisher_one_sided, runs_needed

sides = st.integers(1, 60).flatmap(lambda runs: st.tuples(st.integers(0, runs), st.just(runs)))


@settings(derandomize=True, deadline=None, database=None)
@given(sides, sides)
def test_fisher_agrees_with_scipy(before, after):
    table = [[failures, runs - failures] for failures, runs in (before, after)]
    assert float(fisher_one_sided(*before, *after)) == pytest.approx(fisher_exact(table, "greater").pvalue)


@pytest.mark.parametrize(("failures", "runs"), [(1, 2), (2, 10), (1, 100), (3, 3)])
def test_the_runs_needed_give_a_significant_result_four_times_in_five(failures, runs):
    needed = runs_needed(failures, runs)
    enough = [count for count in range(needed + 1) if fisher_one_sided(count, needed, 0, needed) < 0.05]
    assert binom.pmf(enough, needed, failures / runs).sum() >= 0.8
    assert needed <= 7 * runs / failures
