"""Precision and recall over the queries' majorities."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from truepass.core.stats.intervals import Interval, proportion
from truepass.skills.triggers.probing import Poll


class Confusion(NamedTuple):
    """How many queries fired or did not, against whether they should have."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @property
    def precision(self) -> Interval | None:
        """The share of firings that were right. It is None if every query should fire, as it could then only be 1."""
        has_negatives = self.false_positives + self.true_negatives
        return proportion(self.true_positives, self.true_positives + self.false_positives) if has_negatives else None

    @property
    def recall(self) -> Interval | None:
        return proportion(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def over_trigger_rate(self) -> Interval | None:
        return proportion(self.false_positives, self.false_positives + self.true_negatives)

    @property
    def f1(self) -> Interval | None:
        """F1 is 2J / (1 + J), where J is a plain proportion: of all hits and mistakes, the hits."""
        overlap = proportion(self.true_positives, self.true_positives + self.false_negatives + self.false_positives)
        is_two_sided = self.recall and self.over_trigger_rate
        return Interval(*(2 * bound / (1 + bound) for bound in overlap)) if overlap and is_two_sided else None


def confusion(polls: Sequence[Poll]) -> Confusion:
    """Count the queries that have a majority."""
    pairs = [(poll.query.should_trigger, bool(poll.majority)) for poll in polls if poll.majority is not None]
    return Confusion(*(pairs.count((wanted, fired)) for wanted in (True, False) for fired in (True, False)))


def is_enough(polls: Sequence[Poll]) -> bool:
    """Whether most queries of each kind have a majority."""
    sides = ([poll for poll in polls if poll.query.should_trigger is label] for label in (True, False))
    return bool(polls) and all(sum(p.majority is not None for p in side) * 2 > len(side) for side in sides if side)


def at_worst(polls: Sequence[Poll]) -> Confusion:
    """Count the queries as if each one without a majority had gone wrong."""
    known, lacking = confusion(polls), [poll.query.should_trigger for poll in polls if poll.majority is None]
    return known._replace(
        false_negatives=known.false_negatives + lacking.count(True),
        false_positives=known.false_positives + lacking.count(False),
    )


def by_slice(polls: Sequence[Poll]) -> dict[str, Confusion]:
    """Count the queries of each tag, and put the tag with the smallest share of right ones first."""
    tagged = defaultdict(list)
    for poll in polls:
        if poll.majority is not None:
            for tag in poll.query.tags:
                tagged[tag].append(poll)
    ranked = sorted(tagged, key=lambda tag: (sum(bool(poll.is_right) for poll in tagged[tag]) / len(tagged[tag]), tag))
    return {tag: confusion(tagged[tag]) for tag in ranked}
