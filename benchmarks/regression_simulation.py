"""How often `--fail-on-regression` fails on noise alone, and how often it finds a real loss.

usage: regression_simulation.py [TRIALS]
"""

import random
import sys

from truepass.skills.evals.history import CaseChange, Since, classified
from truepass.stats.lift import lift

SIZES = ((3, 1), (3, 3), (10, 1), (10, 3), (30, 1), (30, 2), (30, 3), (30, 5))


def share_failed(rates, runs, trials):
    """`rates` has each case's chance of passing now, and before."""
    chance, failed = random.Random(0), 0
    for _ in range(trials):
        strata = [tuple([float(chance.random() < rate) for _ in range(runs)] for rate in pair) for pair in rates]
        cases = tuple(CaseChange("", change, None, None) for change in classified(strata))
        failed += Since("", lift(strata).interval, cases, ()).has_regressed
    return failed / trials


def main(trials):
    print("cases x runs: false alarms at worst | one steady case breaks | all fall from 0.9 to 0.6")
    for cases, runs in SIZES:
        noise = max(share_failed([(rate, rate)] * cases, runs, trials) for rate in (0.5, 0.8, 0.95))
        one = share_failed([(0, 1)] + [(0.95, 0.95)] * (cases - 1), runs, trials)
        print(f"{cases} x {runs}: {noise:.1%} | {one:.0%} | {share_failed([(0.6, 0.9)] * cases, runs, trials):.0%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
