"""The search for a better description, and the one test that says whether it found one. It runs nothing itself."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from truepass.core.stats.lift import Stratum, tails
from truepass.skills.triggers.probing import Poll
from truepass.skills.triggers.queries import Query
from truepass.skills.triggers.scores import is_enough

MOST_ROUNDS = 5

_FLAT_ROUNDS = 2
_SIGNIFICANCE = 0.05

Measure = Callable[[Sequence[str], Sequence[Query]], list[list[Poll]]]
"""For each description, a poll of each query."""


class Ending(StrEnum):
    NO_FAILURES = "no_failures"
    FLAT = "flat"
    ROUNDS = "rounds"
    NO_DRAFT = "no_draft"
    NO_RESULTS = "no_results"
    """Errors or a limit left most queries without a majority."""


class Candidate(NamedTuple):
    round: int
    """0 for the original."""
    description: str
    training: list[Poll]
    test: list[Poll]


class Confirmation(NamedTuple):
    original: list[Poll]
    winner: list[Poll]
    gained: int
    """Queries that only the winner gets right."""
    lost: int
    p: float
    """One-sided and exact."""
    worst_p: float
    """With each query that lacks a majority counted against the winner: runs that do not fire time out first."""

    @property
    def is_real(self) -> bool | None:
        """None if it hangs on the queries without a majority."""
        return True if self.worst_p <= _SIGNIFICANCE else None if self.p <= _SIGNIFICANCE else False


def score(polls: Sequence[Poll], miss_weight: float) -> float:
    """The share of queries that went right, where one that should fire counts `miss_weight` times."""
    weighed = [
        (miss_weight if poll.query.should_trigger else 1, poll.is_right) for poll in polls if poll.majority is not None
    ]
    return sum(weight for weight, right in weighed if right) / (sum(weight for weight, _ in weighed) or 1)


def search(
    original: str,
    training: Sequence[Query],
    test: Sequence[Query],
    measure: Measure,
    rewrite: Callable[[int, Candidate, Sequence[str]], str | None],
    *,
    rounds: int,
    miss_weight: float,
) -> tuple[list[Candidate], Ending]:
    """`rewrite` gets the round, the best so far with no test results in it, and all that were tried."""
    found: list[Candidate] = []
    description, flat = original, 0
    while True:
        (polls,) = measure([description], [*training, *test])
        candidate = Candidate(len(found), description, polls[: len(training)], polls[len(training) :])
        if not (is_enough(candidate.training) and is_enough(candidate.test)):
            return found, Ending.NO_RESULTS
        is_better = any(
            score(getattr(candidate, part), miss_weight)
            > max((score(getattr(each, part), miss_weight) for each in found), default=-1)
            for part in ("training", "test")
        )
        found.append(candidate)
        flat = 0 if is_better else flat + 1
        best = max(found, key=lambda each: score(each.training, miss_weight))
        if not any(poll.is_right is False for poll in best.training):
            return found, Ending.NO_FAILURES
        if flat >= _FLAT_ROUNDS or candidate.round >= rounds:
            return found, Ending.FLAT if flat >= _FLAT_ROUNDS else Ending.ROUNDS
        if not (drafted := rewrite(len(found), best._replace(test=[]), [each.description for each in found])):
            return found, Ending.NO_DRAFT
        description = drafted


def contenders(found: Sequence[Candidate], miss_weight: float) -> list[Candidate]:
    """Those that beat the original, the best first: by the test score, then by the training score.

    Each is held against the original on the queries that both have a majority for.
    """

    def gain(candidate: Candidate) -> tuple[float, ...]:
        parts = (_paired(found[0].test, candidate.test), _paired(found[0].training, candidate.training))
        return tuple(round(score(new, miss_weight) - score(old, miss_weight), 9) for old, new in parts)

    return sorted((each for each in found[1:] if gain(each) > (0, 0)), key=gain, reverse=True)


def confirm(original: list[Poll], winner: list[Poll], miss_weight: float) -> Confirmation:
    """A paired test by the signs of the differences, which with equal weights is McNemar's exact test."""

    def strata(old: Sequence[Poll], new: Sequence[Poll]) -> list[Stratum]:
        weights = ((miss_weight if poll.query.should_trigger else 1) / max(miss_weight, 1) for poll in old)
        return [
            ([weight * (after.is_right is True)], [weight * (before.is_right is not False)])
            for before, after, weight in zip(old, new, weights, strict=True)
        ]

    old, new = _paired(original, winner)
    known = strata(old, new)
    gained, lost = sum(a[0] > b[0] for a, b in known), sum(a[0] < b[0] for a, b in known)
    return Confirmation(old, new, gained, lost, tails(known)[0], tails(strata(original, winner))[0])


def _paired(first: Sequence[Poll], second: Sequence[Poll]) -> tuple[list[Poll], list[Poll]]:
    pairs = [pair for pair in zip(first, second, strict=True) if None not in (pair[0].majority, pair[1].majority)]
    return [one for one, _ in pairs], [other for _, other in pairs]
