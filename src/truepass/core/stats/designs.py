"""How many rounds two arms are run for: a fixed number, or until the verdict is clear or out of reach.

A round is one run of every case in each arm. A sequential design tests the lift after certain rounds, its looks, at
one stricter level (Pocock's boundary). All its looks together are wrong no more often than the one test of a fixed
design, whichever of them is the last. So a design may be cut short by a budget, or go on for another reason.
"""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import NamedTuple

from truepass.core.stats.lift import ONE_TEST, Level, Stratum, lift, standard_score

USUAL_ROUNDS = 3
"""No design gives up before this round."""

_LOOKS = (2, 3, 4, 6, 9, 12, 16)
"""One run of a case shows no noise, so the first look is after two."""
_TAILS = {6: 0.006, 9: 0.0049, 12: 0.0042, 16: 0.0037}
"""By a design's last look: the tail at each look with which a normal score crosses at any of them in 1.6% of trials.

That is less than one test's 2%, which leaves room for the mid-p value and for a budget that ends between two looks.
"""
_RUNS_FOR_POWER = 45
"""An arm of this many runs shows a rise from 50% to 80% about two times in three."""
_Z_OF_A_SLIM_CHANCE = 1.28
"""A design gives up once the chance of a verdict at its last look is below 10%."""


class Design(NamedTuple):
    looks: tuple[int, ...]
    """The rounds after which it may stop."""
    level: Level

    @property
    def is_sequential(self) -> bool:
        return len(self.looks) > 1

    def goes_on(self, strata: Sequence[Stratum], rounds: int) -> bool:
        """Whether to go on to the next look, given the scores after this many rounds."""
        if rounds >= self.looks[-1] or (strata and lift(strata, self.level).sign):
            return False
        return rounds < USUAL_ROUNDS or self._is_near(strata, rounds)

    def _is_near(self, strata: Sequence[Stratum], rounds: int) -> bool:
        """Whether the last look may well give a verdict: its predictive power, with a flat prior on the lift."""
        if all(len({*first, *second}) == 1 for first, second in strata):
            return False
        done = rounds / self.looks[-1]
        return abs(standard_score(strata)) >= self.level.z * sqrt(done) - _Z_OF_A_SLIM_CHANCE * sqrt(1 - done)


def fixed(rounds: int) -> Design:
    return Design((rounds,), ONE_TEST)


def sequential(most_rounds: int) -> Design:
    """Return the shortest sequential design that allows this many rounds, or else the longest."""
    last = next((last for last in _TAILS if last >= most_rounds), _LOOKS[-1])
    return Design(tuple(look for look in _LOOKS if look <= last), Level(_TAILS[last], halves_ties=True))


def sequential_for(cases: int) -> Design:
    """Return the design for a suite of this size. Fewer cases may take more rounds."""
    return sequential(ceil(_RUNS_FOR_POWER / max(cases, 1)))
