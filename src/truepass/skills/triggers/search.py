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
"""Takes descriptions and queries, and returns for each description a poll of each query."""


class Ending(StrEnum):
    """Why the search stopped."""

    NO_FAILURES = "no_failures"
    FLAT = "flat"
    """The last rounds improved neither score."""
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
    """How many queries only the winner gets right."""
    lost: int
    p: float
    """The exact one-sided p-value, on the queries that have a majority with both descriptions."""
    worst_p: float
    """The p-value if each query without a majority counts against the winner: runs that do not fire time out first."""

    @property
    def is_real(self) -> bool | None:
        """Whether the gain is significant; None if that depends on the queries without a majority."""
        if self.worst_p <= _SIGNIFICANCE:
            return True
        return None if self.p <= _SIGNIFICANCE else False


def score(polls: Sequence[Poll], miss_weight: float) -> float:
    """Return the share of queries that went right, where one that should fire counts `miss_weight` times."""
    total = sum(_weight(poll, miss_weight) for poll in polls if poll.majority is not None)
    right = sum(_weight(poll, miss_weight) for poll in polls if poll.is_right)
    return right / total if total else 0.0


def _weight(poll: Poll, miss_weight: float) -> float:
    return miss_weight if poll.query.should_trigger else 1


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
    """Measure the original, then rewrite and measure until an `Ending`. Return every candidate, the original first.

    `rewrite` is given the number of the round, the best candidate so far without its test results, and all the
    descriptions that were tried. It returns the next description, or None if it has none.
    """
    found: list[Candidate] = []
    description, flat = original, 0
    while True:
        (polls,) = measure([description], [*training, *test])
        candidate = Candidate(len(found), description, polls[: len(training)], polls[len(training) :])
        if not (is_enough(candidate.training) and is_enough(candidate.test)):
            return found, Ending.NO_RESULTS
        flat = 0 if _sets_record(candidate, found, miss_weight) else flat + 1
        found.append(candidate)
        best = max(found, key=lambda each: score(each.training, miss_weight))
        if not any(poll.is_right is False for poll in best.training):
            return found, Ending.NO_FAILURES
        if flat >= _FLAT_ROUNDS:
            return found, Ending.FLAT
        if candidate.round >= rounds:
            return found, Ending.ROUNDS
        if not (drafted := rewrite(len(found), best._replace(test=[]), [each.description for each in found])):
            return found, Ending.NO_DRAFT
        description = drafted


def _sets_record(candidate: Candidate, earlier: Sequence[Candidate], miss_weight: float) -> bool:
    """Whether the candidate beats all the earlier ones on the training queries, or all of them on the test queries."""
    training, test = score(candidate.training, miss_weight), score(candidate.test, miss_weight)
    is_best_in_training = all(training > score(each.training, miss_weight) for each in earlier)
    return is_best_in_training or all(test > score(each.test, miss_weight) for each in earlier)


def contenders(found: Sequence[Candidate], miss_weight: float) -> list[Candidate]:
    """Return the candidates that beat the original, the best first: by the test score, then by the training score.

    Each is compared with the original on the queries for which both have a majority.
    """

    def gain(candidate: Candidate) -> tuple[float, ...]:
        parts = (_paired(found[0].test, candidate.test), _paired(found[0].training, candidate.training))
        return tuple(round(score(new, miss_weight) - score(old, miss_weight), 9) for old, new in parts)

    return sorted((each for each in found[1:] if gain(each) > (0, 0)), key=gain, reverse=True)


def confirm(original: list[Poll], winner: list[Poll], miss_weight: float) -> Confirmation:
    """Test the gain by the signs of the paired differences. With equal weights this is McNemar's exact test."""
    old, new = _paired(original, winner)
    pairs = [(before.is_right, after.is_right) for before, after in zip(old, new, strict=True)]
    return Confirmation(
        old,
        new,
        gained=pairs.count((False, True)),
        lost=pairs.count((True, False)),
        p=_p_value(old, new, miss_weight),
        worst_p=_p_value(original, winner, miss_weight),
    )


def _p_value(original: Sequence[Poll], winner: Sequence[Poll], miss_weight: float) -> float:
    """Return the p-value. A query without a majority counts as right for the original and wrong for the winner."""
    strata: list[Stratum] = []
    for before, after in zip(original, winner, strict=True):
        weight = _weight(before, miss_weight) / max(miss_weight, 1)
        strata.append(([weight if after.is_right else 0.0], [0.0 if before.is_right is False else weight]))
    return tails(strata)[0]


def _paired(first: Sequence[Poll], second: Sequence[Poll]) -> tuple[list[Poll], list[Poll]]:
    """Keep the queries that have a majority in both lists of polls."""
    pairs = [pair for pair in zip(first, second, strict=True) if None not in (pair[0].majority, pair[1].majority)]
    return [one for one, _ in pairs], [other for _, other in pairs]
