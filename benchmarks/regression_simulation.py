"""How often `--fail-on-regression` fails on noise alone, and how often it finds a real loss.

usage: regression_simulation.py [TRIALS]
"""

import random
import sys
from collections import Counter

from truepass.core.stats.lift import lift
from truepass.skills.evals.analysis.history import CaseChange, Since, classified, has_fallen

SIZES = ((3, 1), (3, 3), (10, 1), (10, 3), (30, 1), (30, 2), (30, 3), (30, 5))


def share_failed(rates, runs, trials):
    """`rates` has each case's chance of passing now, and before. Gives the shares of exits 1 and 5."""
    chance, failed = random.Random(0), Counter()
    for _ in range(trials):
        strata = [tuple([float(chance.random() < rate) for _ in range(runs)] for rate in pair) for pair in rates]
        cases = tuple(CaseChange("", change, None, None) for change in classified(strata))
        has_regressed = Since("", lift(strata).interval, cases, ()).has_regressed
        failed[1 if has_regressed else 5 if any(map(has_fallen, strata)) else 0] += 1
    return failed[1] / trials, failed[5] / trials


def main(trials):
    print("cases x runs, then exit 1 / exit 5: noise at 0.5, 0.8, 0.95 | one steady case breaks | 0.9 falls to 0.6")
    for cases, runs in SIZES:
        settings = [[(rate, rate)] * cases for rate in (0.5, 0.8, 0.95)]
        settings += [[(0, 1)] + [(0.95, 0.95)] * (cases - 1), [(0.6, 0.9)] * cases]
        shares = (share_failed(rates, runs, trials) for rates in settings)
        print(f"{cases} x {runs}:", " | ".join(f"{failed:.1%} / {doubted:.1%}" for failed, doubted in shares))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
