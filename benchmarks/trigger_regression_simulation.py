"""How often `skill trigger --fail-on-regression` fails on noise alone, and how often it finds a real loss.

usage: trigger_regression_simulation.py [TRIALS]
"""

import random
import sys

from truepass.skills.triggers.probing import Poll
from truepass.skills.triggers.queries import Query
from truepass.skills.triggers.versions import against_version

RUNS = 3


def share_failed(rates, trials):
    """`rates` has each query's chance of a right run now, and before. Gives the share of exit 1, and the mean runs."""
    chance, runs = random.Random(0), 0

    def poll(query, rate):
        nonlocal runs
        found = Poll(query, (), (), (), RUNS)
        while found.majority is None:
            found = found._replace(choices=(*found.choices, "skill" if chance.random() < rate else ""))
            runs += 1
        return found

    def poll_both(queries):
        return [tuple(poll(query, rate) for rate in rates[int(query.text)]) for query in queries]

    queries = [Query(str(number), True) for number in range(len(rates))]
    failed = sum(against_version("", poll_both(queries), poll_both).has_regressed for _ in range(trials))
    return failed / trials, runs / trials


def main(trials):
    print("queries, then exit 1 (runs): noise at 0.5, 0.8, 0.95 | one steady query is lost | a quarter falls to 0.2")
    for count in (8, 20, 40):
        settings = [[(rate, rate)] * count for rate in (0.5, 0.8, 0.95)]
        settings += [
            [(0, 1)] + [(0.9, 0.9)] * (count - 1),
            [(0.2, 0.9)] * (count // 4) + [(0.9, 0.9)] * (count * 3 // 4),
        ]
        shares = (share_failed(rates, trials) for rates in settings)
        print(f"{count}:", " | ".join(f"{failed:.1%} ({runs:.0f})" for failed, runs in shares))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
