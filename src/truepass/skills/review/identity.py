"""What tells one iteration from every other: in a request, in a browser's storage and in a download."""

from pathlib import Path

from truepass.skills.evals.records import CaseRuns, Iteration, IterationManifest
from truepass.skills.runs.workspaces import fingerprint


def identity(folder: Path, manifest: IterationManifest | None) -> str:
    """Return a name that stays when the iteration is resumed or moved, and changes when its folder is made anew.

    Another tool's iteration records no start, so it is known by its place.
    """
    if not manifest:
        return fingerprint(str(folder.resolve()))
    return fingerprint(manifest.skill, folder.resolve().name, manifest.started, manifest.setup.model)


def is_flipped(iteration: Iteration, case: CaseRuns, place: int) -> bool:
    """Whether blind mode shows the baseline's run of this pair as A.

    Each pair has a draw of its own, so that revealing one tells nothing of the next. It is the same at every load.
    """
    return int(fingerprint(identity(iteration.path, iteration.manifest), case.path.name, place), 16) % 2 == 1
