"""Holding a skill's firing against that of an earlier version, query by query."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

from truepass.core.stats.counts import sign_test
from truepass.core.stats.intervals import Interval
from truepass.core.stats.lift import mean, tails
from truepass.skills.triggers import scores
from truepass.skills.triggers.probing import Poll
from truepass.skills.triggers.queries import Query
from truepass.skills.triggers.scores import Confusion

CONFIRMING_RUNS = 6
"""The fewest fresh runs of each version for a query that seems lost."""

_SIGNIFICANCE = 0.02
"""Of each of the three tests below. They overlap, so that together they stay under 5%."""
_FRESH_COPY = 1_000_000
"""Added to `Query.copy`, so that a query which is put again gets runs of its own."""

PollBoth = Callable[[Sequence[Query]], list[tuple[Poll, Poll]]]
"""Puts each query to the present version and to the earlier one."""


class LostQuery(NamedTuple):
    query: str
    should_trigger: bool
    before: float
    """The share of its runs in which the earlier version fired."""
    now: float


class VersionComparison(NamedTuple):
    """The earlier version's scores on the same queries, and the queries on which the two differ."""

    baseline: str
    is_new: bool
    """The revision lacks the skill, so the earlier version is no skill, which never fires."""
    confusion: Confusion | None
    precision: Interval | None
    recall: Interval | None
    gained: tuple[str, ...] = ()
    regressed: tuple[LostQuery, ...] = ()
    within_noise: tuple[str, ...] = ()
    """Queries that seemed lost, which fresh runs did not confirm."""
    in_doubt: tuple[str, ...] = ()
    """Queries that errors or a limit kept from being compared."""
    has_regressed: bool = False


def against_no_skill(baseline: str, polls: Sequence[Poll]) -> VersionComparison:
    """A new skill is no better than none unless it fires rightly more often than wrongly."""
    now = scores.confusion(polls)
    wanted, unwanted = now.true_positives + now.false_negatives, now.false_positives + now.true_negatives
    never = Confusion(0, wanted, 0, unwanted)
    in_doubt = tuple(poll.query.text for poll in polls if poll.majority is None)
    is_no_better = now.true_positives <= now.false_positives if wanted else now.false_positives > 0
    return VersionComparison(
        baseline, True, never, None, never.recall, in_doubt=in_doubt, has_regressed=is_no_better and not in_doubt
    )


def against_version(baseline: str, pairs: Sequence[tuple[Poll, Poll]], poll_both: PollBoth) -> VersionComparison:
    """Compare the polls of each query, now and before.

    Among many queries a few turn by chance. So one that seems lost is put again, unless so many are lost that chance
    cannot explain it.
    """
    lost = [(now, before) for now, before in pairs if before.is_right and now.is_right is False]
    gained = [now.query.text for now, before in pairs if now.is_right and before.is_right is False]
    in_doubt = [now.query.text for now, before in pairs if _could_be_lost(now, before)]
    evidence = [_Evidence(now.query, _rightness(now), _rightness(before)) for now, before in lost]
    confirmed = evidence
    if lost and sign_test(len(lost), len(gained)) > _SIGNIFICANCE:
        evidence = _fresh_evidence([now.query for now, _before in lost], lost[0][0].runs, poll_both)
        confirmed = _confirmed(evidence)
    others = [each for each in evidence if each not in confirmed]
    polls_before = [before for _now, before in pairs]
    matrix = scores.confusion(polls_before) if scores.is_enough(polls_before) else None
    return VersionComparison(
        baseline=baseline,
        is_new=False,
        confusion=matrix,
        precision=matrix.precision if matrix else None,
        recall=matrix.recall if matrix else None,
        gained=tuple(gained),
        regressed=tuple(each.as_lost() for each in confirmed),
        within_noise=tuple(each.query.text for each in others if not each.is_cut_short),
        in_doubt=(*in_doubt, *(each.query.text for each in others if each.is_cut_short)),
        has_regressed=bool(confirmed),
    )


class _Evidence(NamedTuple):
    """The runs of one query with each version: 1 for a run that was right, and 0 for one that was wrong."""

    query: Query
    now: list[float]
    before: list[float]

    @property
    def is_lower(self) -> bool:
        return bool(self.now and self.before) and mean(self.now) < mean(self.before)

    @property
    def is_cleared(self) -> bool:
        return bool(self.now and self.before) and not self.is_lower

    @property
    def is_cut_short(self) -> bool:
        return not self.is_cleared and min(len(self.now), len(self.before)) < CONFIRMING_RUNS

    def as_lost(self) -> LostQuery:
        before, now = (mean(runs) if self.query.should_trigger else 1 - mean(runs) for runs in (self.before, self.now))
        return LostQuery(self.query.text, self.query.should_trigger, before, now)


def _could_be_lost(now: Poll, before: Poll) -> bool:
    lacks_majority = now.is_right is None or before.is_right is None
    return lacks_majority and now.is_right is not True and before.is_right is not False


def _rightness(poll: Poll) -> list[float]:
    return [float(bool(choice) == poll.query.should_trigger) for choice in poll.choices]


def _fresh_evidence(queries: Sequence[Query], runs: int, poll_both: PollBoth) -> list[_Evidence]:
    """Put the queries again, round by round, and drop each as soon as it does no worse than before.

    The runs by which they were chosen do not count, since those were chosen for looking bad.
    """
    evidence = [_Evidence(query, [], []) for query in queries]
    fewest_in_a_poll = runs // 2 + 1
    for number in range(1, ceil(CONFIRMING_RUNS / fewest_in_a_poll) + 1):
        suspects = [each for each in evidence if each.is_cut_short]
        again = [each.query._replace(copy=each.query.copy + number * _FRESH_COPY) for each in suspects]
        for each, (now, before) in zip(suspects, poll_both(again), strict=True):
            each.now.extend(_rightness(now))
            each.before.extend(_rightness(before))
    return evidence


def _confirmed(evidence: Sequence[_Evidence]) -> list[_Evidence]:
    """Return the queries that are each lower beyond noise; or else all that are lower, if together they are."""
    lower = [each for each in evidence if each.is_lower]
    if alone := [each for each in lower if _chance_of([each]) <= _SIGNIFICANCE / len(evidence)]:
        return alone
    return lower if lower and _chance_of(evidence) <= _SIGNIFICANCE else []


def _chance_of(evidence: Sequence[_Evidence]) -> float:
    _above, below = tails([(each.now, each.before) for each in evidence if each.now and each.before])
    return below
