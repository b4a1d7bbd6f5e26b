"""Finding the earlier version that a skill is measured against, and reading an iteration's snapshots."""

from pathlib import Path

import msgspec

from truepass.agents.headless.activation import slug
from truepass.agents.headless.records import Plugin
from truepass.core.errors import InputError
from truepass.core.masking import MASK, mask_file, mask_known
from truepass.core.messages import say
from truepass.skills.bundles import Bundle, NewSkill, bundle_at, bundle_of, in_plugin
from truepass.skills.evals.records import SNAPSHOTS
from truepass.skills.evals.storage.loading import files_in
from truepass.skills.runs.stored import encoded_for_grading, read_record
from truepass.skills.runs.workspaces import numbered
from truepass.skills.skillfile import read_skill, skill_file_in
from truepass.system.filesets import File, Files, digest, inner_path

_PLUGIN = "plugin.json"


class _StoredPlugin(msgspec.Struct):
    name: str
    folders: dict[str, str]


def baseline_for(named: str, current: Bundle, workspace: Path) -> Bundle | None:
    """Return the version that `--baseline` names: `previous`, a folder, a git revision or `none`. Raises InputError."""
    if named.lower() in ("", "none"):
        return None
    if named.lower() == "previous":
        return _beside(_previous(current, workspace), current)
    if skill_file_in(Path(named)) or (Path(named).is_file() and named.lower().endswith("skill.md")):
        return _beside(bundle_of(read_skill(named), without=[workspace]), current)
    try:
        if found := bundle_at(current.skill, named, without=[workspace]):
            return found
    except NewSkill:
        return None
    raise InputError(say("skill_errors.run.bad_baseline", named=named))


def snapshot(iteration: Path, side: str, current: Bundle | None = None) -> Bundle:
    """Read the version that an iteration stored. `side` is `skill` or `baseline`. Raises InputError.

    A snapshot is stored with its secrets masked. To run it, pass the `current` version, from which they are put back.
    """
    folder = iteration / SNAPSHOTS / side
    inner = next(iter(folder.glob("*/")), folder)
    files = files_in(inner)
    bundle = Bundle(read_skill(inner), _with_secrets(files, current.files) if current else files)
    return in_plugin(bundle, _stored_plugin(iteration / SNAPSHOTS / f"{side}-plugin", current))


def snapshot_files(side: str, bundle: Bundle) -> dict[str, File]:
    """Return the files from which `snapshot` reads this version, by their paths in an iteration."""
    files = {f"{SNAPSHOTS}/{side}/{bundle.skill.name}/{name}": file for name, file in bundle.files.items()}
    if plugin := bundle.plugin:
        folder = f"{SNAPSHOTS}/{side}-plugin"
        files[f"{folder}/{_PLUGIN}"] = File(encoded_for_grading(_StoredPlugin(plugin.name, dict(plugin.folders))))
        files |= {f"{folder}/files/{name}": file for name, file in plugin.files.items()}
    return files


def _stored_plugin(folder: Path, current: Bundle | None) -> Plugin | None:
    if not (folder / _PLUGIN).exists():
        return None
    stored, files = read_record(folder / _PLUGIN, _StoredPlugin), files_in(folder / "files")
    for name, place in stored.folders.items():
        if slug(name) != name or not (place == "." or inner_path(place) == place):
            raise InputError(say("skill_errors.run.misplaced", folder=folder / _PLUGIN, name=name, place=place))
    real = current.plugin.files if current and current.plugin else {}
    return Plugin(stored.name, _with_secrets(files, real), stored.folders)


def _beside(earlier: Bundle, current: Bundle) -> Bundle:
    """Put a copy of the skill alone where the current one is, so that the plugin is not taken for the change."""
    plugin = current.plugin
    if not plugin or (earlier.plugin and (earlier.plugin.name or not plugin.name)):
        return earlier
    folders = {(earlier.skill.name if name == current.skill.name else name): at for name, at in plugin.folders.items()}
    return in_plugin(earlier, plugin._replace(folders=folders))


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
        raise InputError(say("skill_errors.run.no_previous", workspace=workspace))
    return next((each for each in versions if _differs(each, current)), versions[0])


def _differs(earlier: Bundle, current: Bundle) -> bool:
    """Whether the skill or a shared file that it needs has changed. An edit to a sibling makes no new version."""
    if digest(earlier.files) != digest(current.files):
        return True
    if not earlier.plugin or not current.plugin:
        return False
    return any(earlier.plugin.files.get(name) != current.plugin.files.get(name) for name in current.needs)
