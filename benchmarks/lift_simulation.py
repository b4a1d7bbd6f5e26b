"""How often `skill eval`'s verdict and interval are wrong, and what they cost, on suites whose true lift is known.

usage: lift_simulation.py [TRIALS] [fixed|sequential|savings|advice ...]

Targets: at most 5% of false verdicts, and an interval that holds the true lift 93% of the time.
"""

import random
import sys
from statistics import median
from typing import NamedTuple

from truepass.core.stats.designs import fixed, sequential_for
from truepass.core.stats.lift import lift, runs_to_show

SIZES = ((2, 1), (2, 3), (2, 5), (3, 3), (5, 1), (5, 3), (10, 1), (10, 3), (20, 3), (50, 1), (50, 5))
SUITES = (1, 2, 3, 5, 10, 20)
LARGE, MODERATE = (0.8, 0.3), (0.8, 0.5)
NO_EFFECT = ((0.5, 0.5), (0.2, 0.2), (0.9, 0.9), (1.0, 1.0))
EFFECTS = (LARGE, MODERATE, (0.55, 0.5), (1.0, 0.9), (0.95, 0.05), (1.0, 0.5), (0.4, 0.7))
SHAPES = ("one check", "four checks", "checks that fail together", "unequal cases")


def suite(chance, cases, runs, rates, shape):
    """The strata of one evaluation, and its true lift."""
    strata, lifts = [], []
    for _ in range(cases):
        power = chance.choice((0.3, 1, 3)) if shape == "unequal cases" else 1
        own = [rate**power for rate in rates]
        checks = 4 if shape == "four checks" else chance.randint(1, 6) if shape == "unequal cases" else 1
        scale = 0.6 if shape == "checks that fail together" else 1
        strata.append(
            tuple(
                [1 - scale + scale * sum(chance.random() < rate for _ in range(checks)) / checks for _ in range(runs)]
                for rate in own
            )
        )
        lifts.append(scale * (own[0] - own[1]))
    return strata, sum(lifts) / cases


class Measured(NamedTuple):
    verdicts: float
    right_verdicts: float
    coverage: float
    runs: float
    """The mean number of agent runs."""


def until_it_stops(design, strata):
    """The scores that the design has seen when it stops."""
    for rounds in design.looks:
        seen = [(first[:rounds], second[:rounds]) for first, second in strata]
        if not design.goes_on(seen, rounds):
            return seen
    raise AssertionError("every design stops at its last look")


def measure(trials, cases, runs, rates, shape):
    """Simulate evaluations with `--runs`, or without it if `runs` is None."""
    design = fixed(runs) if runs else sequential_for(cases)
    chance = random.Random(f"{cases} {runs} {rates} {shape}")
    verdicts = right = covered = spent = 0
    for _ in range(trials):
        strata, truth = suite(chance, cases, design.looks[-1], rates, shape)
        seen = until_it_stops(design, strata)
        found = lift(seen, design.level)
        verdicts += found.sign != 0
        right += found.sign * truth > 0
        covered += found.interval.low - 1e-9 <= truth <= found.interval.high + 1e-9
        spent += sum(len(first) + len(second) for first, second in seen)
    return Measured(*(count / trials for count in (verdicts, right, covered, spent)))


def worst_and_all(trials, cases, runs):
    """The most false verdicts and the least coverage over all settings, and what each setting gave."""
    found = {(r, shape): measure(trials, cases, runs, r, shape) for r in NO_EFFECT + EFFECTS for shape in SHAPES}
    false = max(each.verdicts for (rates, _), each in found.items() if rates in NO_EFFECT)
    return false, min(each.coverage for each in found.values()), found


def fixed_designs(trials):
    print("cases x runs   most false verdicts   least coverage   0.3 to 0.8 is `helps`")
    for cases, runs in SIZES:
        false, coverage, found = worst_and_all(trials, cases, runs)
        power = found[LARGE, SHAPES[0]].right_verdicts
        print(f"{cases:>5} x {runs}   {false:>21.1%}   {coverage:>14.1%}   {power:>21.1%}", flush=True)


def sequential_designs(trials):
    print("cases   most false verdicts   least coverage   `helps` (runs): 0.3 to 0.8, 0.5 to 0.8   runs at 0.5, 0.9, 1")
    for cases in SUITES:
        false, coverage, found = worst_and_all(trials, cases, None)
        shown = [found[rates, SHAPES[0]] for rates in (LARGE, MODERATE)]
        powers = ", ".join(f"{each.right_verdicts:.1%} ({each.runs:.0f})" for each in shown)
        idle = ", ".join(f"{found[(rate, rate), SHAPES[0]].runs:.0f}" for rate in (0.5, 0.9, 1.0))
        print(f"{cases:>5}   {false:>19.1%}   {coverage:>14.1%}   {powers:>38}   {idle:>19}", flush=True)


def savings(trials):
    """Hold the sequential design against fixed ones, up to the first that has as much power."""
    for cases, rates in ((10, LARGE), (3, MODERATE)):
        ours = measure(10 * trials, cases, None, rates, SHAPES[0])
        print(f"{cases} cases, {rates[1]} to {rates[0]}: {ours.right_verdicts:.2%} in {ours.runs:.1f} runs")
        for runs in range(2, 30):
            theirs = measure(10 * trials, cases, runs, rates, SHAPES[0])
            ratio = ours.runs / theirs.runs
            print(f"  --runs {runs}: {theirs.right_verdicts:.2%} in {theirs.runs:.0f}; ratio {ratio:.2f}", flush=True)
            if theirs.right_verdicts >= ours.right_verdicts:
                break


def advised(trials, cases, rates, shape):
    """The median advice after 20 runs of each case, which show the difference as it is, and its power."""
    chance = random.Random(f"{cases} {rates} {shape}")
    runs = round(median(runs_to_show(suite(chance, cases, 20, rates, shape)[0]) or 10_000 for _ in range(101)))
    return runs, measure(trials, cases, runs, rates, shape).right_verdicts


def advice(trials):
    print("cases   rates   shape   advised --runs   `helps` with those")
    for cases, rates in ((3, MODERATE), (3, LARGE), (10, MODERATE), (5, (1.0, 0.8))):
        for shape in SHAPES[:2]:
            runs, power = advised(trials, cases, rates, shape)
            print(f"{cases:>5}   {rates[1]} to {rates[0]}   {shape:<11}   {runs:>3}   {power:.0%}", flush=True)


PARTS = {"fixed": fixed_designs, "sequential": sequential_designs, "savings": savings, "advice": advice}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        PARTS[part](int(sys.argv[1]) if sys.argv[1:] else 1000)
