"""Which iteration a skill or a workspace stands for, where several models each have a workspace inside it."""

import os
from pathlib import Path

from truepass.skills.evals.storage.loading import iteration_at, read_manifest
from truepass.skills.runs.workspaces import numbered
from truepass.skills.skillfile import skill_file_in
from truepass.skills.suites.places import workspace_of


def last_iterations(path: Path) -> list[Path]:
    """Return the last iteration of the workspace and of each model in it, the latest first. Raises InputError."""
    own = iteration_at(path)
    workspace = Path(os.path.relpath(workspace_of(Path(os.path.abspath(path))))) if skill_file_in(path) else path
    by_model = [iteration_at(folder) for folder in sorted(workspace.glob("model-*")) if numbered(folder, "iteration")]
    if not by_model:
        return [own]
    return sorted(by_model if own == path else [own, *by_model], key=_started, reverse=True)


def _started(iteration: Path) -> str:
    manifest = read_manifest(iteration)
    return manifest.started if manifest else ""
