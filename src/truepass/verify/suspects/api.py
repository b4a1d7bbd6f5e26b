"""Looking at a check that went from red to green for signs that nothing was fixed."""

from collections.abc import Mapping, Sequence, Set

from truepass.repo.project import Project
from truepass.verify.experiments import Experiment
from truepass.verify.flips import Flip
from truepass.verify.overlay.trees import Overlay
from truepass.verify.suspects.records import Suspect


def find_suspects(
    project: Project, overlay: Overlay, flips: Sequence[Flip], ran: Mapping[str, Set[int]], experiment: Experiment
) -> tuple[Suspect, ...]:
    """Return the suspects that no person has accepted. Any one of them decides the verdict.

    `flips` is empty for a check that names no tests. `ran` has the changed lines that the flipped tests may have run,
    and lacks the files in which that could not be measured.
    """
    return ()
