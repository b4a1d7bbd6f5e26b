"""How often `skill eval`'s verdict and interval are wrong, on simulated suites whose true lift is known.

usage: lift_simulation.py [TRIALS]
"""

import random
import sys

from truepass.core.stats.lift import lift

SIZES = ((2, 1), (2, 3), (2, 5), (3, 3), (5, 1), (5, 3), (10, 1), (10, 3), (20, 3), (50, 1), (50, 5))
NO_EFFECT = ((0.5, 0.5), (0.2, 0.2), (0.9, 0.9), (1.0, 1.0))
EFFECTS = ((0.8, 0.3), (0.55, 0.5), (1.0, 0.9), (0.95, 0.05), (1.0, 0.5), (0.4, 0.7))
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


def measure(trials, cases, runs, rates, shape):
    """The shares of trials with a verdict, and with the truth inside the interval."""
    chance = random.Random(f"{cases} {runs} {rates} {shape}")
    verdicts = covered = 0
    for _ in range(trials):
        strata, truth = suite(chance, cases, runs, rates, shape)
        found = lift(strata)
        verdicts += found.sign != 0
        covered += found.interval.low - 1e-9 <= truth <= found.interval.high + 1e-9
    return verdicts / trials, covered / trials


def main(trials):
    print("cases x runs   most false verdicts   least coverage   0.3 to 0.8 is `helps`")
    for size in SIZES:
        found = {(r, shape): measure(trials, *size, r, shape) for r in NO_EFFECT + EFFECTS for shape in SHAPES}
        false = max(verdicts for (rates, _), (verdicts, _) in found.items() if rates in NO_EFFECT)
        coverage = min(covered for _, covered in found.values())
        power = found[EFFECTS[0], SHAPES[0]][0]
        print(f"{size[0]:>5} x {size[1]}   {false:>21.1%}   {coverage:>14.1%}   {power:>21.1%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
