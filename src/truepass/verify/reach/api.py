"""Measuring which changed lines run on a side, and the questions that the engine asks of the answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from truepass.testruns.records import RanTest
from truepass.verify.overlay.trees import Overlay
from truepass.verify.reach.records import Reach
from truepass.verify.sides.side import Side

if TYPE_CHECKING:
    from truepass.verify.experiments import Experiment


class Measurement:
    """What ran of the change during one attempt. It can be asked once `measuring` has ended."""

    @property
    def reach(self) -> Reach | None:
        """None where it could not be measured."""
        return None

    def lines_run_by(self, tests: Sequence[RanTest]) -> dict[str, set[int]]:
        """Return the changed lines that these tests may have run, or with no tests the check, by measured file."""
        return {}

    def tests_that_may_differ(self, tests: Sequence[RanTest]) -> list[RanTest] | None:
        """Return those of the tests that may end otherwise on the base, or None if any of them may."""
        return None


@contextmanager
def measuring(side: Side, overlay: Overlay) -> Iterator[Measurement]:
    """Watch every command that starts on the side meanwhile."""
    yield Measurement()


def settle_reach(measurement: Measurement, experiment: "Experiment") -> tuple[Reach | None, bool]:
    """For a check that went from red to green: return its reach, and whether its tests ran none of the change."""
    return measurement.reach, False
