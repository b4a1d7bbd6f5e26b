"""Finding the earlier version that a skill is measured against, and reading an iteration's snapshots."""

from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.masking import MASK, mask_file, mask_known
from truepass.skills.bundles import Bundle, NewSkill, bundle_at, bundle_of
from truepass.skills.evals.records import SNAPSHOTS
from truepass.skills.evals.storage.loading import files_in
from truepass.skills.runs.workspaces import numbered
from truepass.skills.skillfile import read_skill, skill_file_in
from truepass.system.filesets import File, Files, digest


def baseline_for(named: str, current: Bundle, workspace: Path) -> Bundle | None:
    """Return the version that `--baseline` names: `previous`, a folder, a git revision or `none`. Raises InputError."""
    if named.lower() in ("", "none"):
        return None
    if named.lower() == "previous":
        return _previous(current, workspace)
    if skill_file_in(Path(named)) or (Path(named).is_file() and named.lower().endswith("skill.md")):
        return bundle_of(read_skill(named))
    try:
        if found := bundle_at(current.skill, named):
            return found
    except NewSkill:
        return None
    raise InputError(
        f"--baseline {named}: expected `previous`, a folder with a SKILL.md, or a revision of its repository"
    )


def snapshot(iteration: Path, side: str, current: Bundle | None = None) -> Bundle:
    """Read the version that an iteration stored. `side` is `skill` or `baseline`. Raises InputError.

    A snapshot is stored with its secrets masked. To run it, pass the `current` version, from which they are put back.
    """
    folder = iteration / SNAPSHOTS / side
    inner = next(iter(folder.glob("*/")), folder)
    files = files_in(inner)
    return Bundle(read_skill(inner), _with_secrets(files, current.files) if current else files)


def _with_secrets(stored: dict[str, File], current: Files) -> dict[str, File]:
    """Each line that was masked is put back as the current version of its file has it, if that still has the line."""
    files = dict(stored)
    for name, file in stored.items():
        if name in current and MASK.encode() in file.data:
            files[name] = file._replace(data=_restored(file.data, current[name].data))
    return files


def _restored(stored: bytes, real: bytes) -> bytes:
    masked = mask_file(real, mask_known)
    if masked == stored:
        return real
    originals = dict(zip(masked.split(b"\n"), real.split(b"\n"), strict=False))
    return b"\n".join(originals.get(line, line) for line in stored.split(b"\n"))


def _previous(current: Bundle, workspace: Path) -> Bundle:
    """Return the last version that differs, so that running again after a change compares the same two."""
    iterations = [each for each in numbered(workspace, "iteration").values() if (each / SNAPSHOTS / "skill").is_dir()]
    versions = [snapshot(each, "skill", current) for each in reversed(iterations)]
    if skill_file_in(workspace / "skill-snapshot"):
        versions.append(bundle_of(read_skill(workspace / "skill-snapshot")))
    if not versions:
        raise InputError(
            f"--baseline previous: {workspace} holds no earlier version. Name a git revision or a folder instead."
        )
    now = digest(current.files)
    return next((each for each in versions if digest(each.files) != now), versions[0])
