"""Exact statistics for small counts."""

from collections import Counter
from collections.abc import Hashable, Sequence
from fractions import Fraction
from math import comb

SIGNIFICANCE = Fraction(1, 20)

_NEGLIGIBLE = 1e-14


def fisher_one_sided(failures_before: int, runs_before: int, failures_after: int, runs_after: int) -> Fraction:
    """Return the chance that at least this many of all the failures fall before, if both rates are the same."""
    failures = failures_before + failures_after
    splits = range(failures_before, min(failures, runs_before) + 1)
    ways = sum(comb(runs_before, before) * comb(runs_after, failures - before) for before in splits)
    return Fraction(ways, comb(runs_before + runs_after, failures))


def runs_needed(failures: int, runs: int, *, power: float = 0.8) -> int:
    """Return how many runs each side needs to show that a bug, seen at this rate, is gone.

    `power` is the chance with which that many runs give a significant result.
    """
    rate = failures / runs
    needed = runs + 1
    while True:
        too_few = (
            count for count in range(6) if fisher_one_sided(min(count, needed), needed, 0, needed) >= SIGNIFICANCE
        )
        missed = sum(comb(needed, count) * rate**count * (1 - rate) ** max(needed - count, 0) for count in too_few)
        if 1 - missed >= power:
            return needed
        needed += 1 + needed // 50


def sign_test(wins: int, losses: int) -> float:
    """Return the chance of at least this many wins in these pairs, if each were the toss of a coin."""
    pairs, ways, total = wins + losses, 1, 0
    for lost in range(losses + 1):
        total, ways = total + ways, ways * (pairs - lost) // (lost + 1)
    return total / (1 << pairs)


def at_least(count: int, chances: Sequence[float]) -> float:
    """Return the chance that at least `count` of these independent events happen."""
    fewest, counts = 0, [1.0]
    for chance in filter(None, chances):
        counts = [a * (1 - chance) + b * chance for a, b in zip([*counts, 0], [0, *counts], strict=True)]
        # Without the numbers that all but never come up, the list grows only with the root of the events.
        while counts[-1] < _NEGLIGIBLE:
            counts.pop()
        while counts[0] < _NEGLIGIBLE:
            fewest, counts = fewest + 1, counts[1:]
    return sum(counts[max(count - fewest, 0) :])


def all_of(passes: int, runs: int, tries: int) -> float:
    """Return pass^k: an unbiased estimate of the chance that so many tries all pass."""
    return comb(passes, tries) / comb(runs, tries)


def kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Return Cohen's kappa of two raters' labels, or None if both always gave one and the same label."""
    first, second = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    by_chance, whole = sum(first[label] * second[label] for label in first), len(pairs) ** 2
    agreed = sum(one == other for one, other in pairs) * len(pairs)
    return (agreed - by_chance) / (whole - by_chance) if whole > by_chance else None
