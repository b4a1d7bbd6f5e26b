"""What evaluations, trigger tests and optimisations share on disk: numbered folders that can be resumed."""

import errno
import hashlib
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec

from truepass.agents.headless.records import Agent
from truepass.agents.headless.remote import check_command
from truepass.agents.reader import table_of
from truepass.agents.toolnames import permissions_in
from truepass.core.errors import InputError, newer_format
from truepass.core.masking import MASK, mask
from truepass.core.messages import say
from truepass.skills.runs.options import RUNS, RunOptions
from truepass.skills.runs.stored import read_record, stored_data
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.places import workspace_of
from truepass.system.filesets import Files, write_files
from truepass.system.process.files import lock_file, try_lock
from truepass.system.scratch import remove

VERSION = 1
MANIFEST = "truepass.json"
RESUME_ADVICE = say("skill_errors.run.resume_advice")


class RunSetup(msgspec.Struct, frozen=True, kw_only=True):
    """What must stay the same from the first run to the last. Each field is a flag."""

    agent: str
    agent_command: str = ""
    model: str | None = None
    runs: int = RUNS
    allow_tools: tuple[str, ...] = ()
    fresh: bool = False


class ManifestBase(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that every `truepass.json` starts with."""

    version: int = VERSION
    skill: str
    skill_path: str
    """Relative to the workspace, like every path in it."""
    started: str = msgspec.field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))


Manifest = TypeVar("Manifest", bound=ManifestBase)
Setup = TypeVar("Setup", bound=RunSetup)


def workspace_for(skill: SkillFile, how: RunOptions) -> Path:
    return Path(os.path.abspath(how.workspace)) if how.workspace else workspace_of(skill.folder)


def read_manifest_as(folder: Path, kind: type[Manifest]) -> Manifest | None:
    """Read the folder's `truepass.json`, or return None if truepass did not make the folder. Raises InputError."""
    if not (path := folder / MANIFEST).exists():
        return None
    version = table_of(stored_data(path)).get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(newer_format(path, version, VERSION))
    return read_record(path, kind)


def earlier_folders(
    workspace: Path, prefix: str, kind: type[Manifest], skill: SkillFile
) -> Iterator[tuple[Path, Manifest]]:
    """Yield this skill's folders `PREFIX-N` with their manifests, the last first. Raises InputError."""
    for folder in reversed(numbered(workspace, prefix).values()):
        manifest = read_manifest_as(folder, kind)
        if manifest and (manifest.skill == skill.name or manifest.skill_path == relative(skill.folder, workspace)):
            yield folder, manifest


def to_resume(
    workspace: Path, prefix: str, kind: type[Manifest], skill: SkillFile, how: RunOptions
) -> tuple[Path, Manifest] | tuple[None, None]:
    """Return the folder that `--resume` continues and its manifest, or without it two Nones. Raises InputError."""
    if not how.resume:
        return None, None
    if found := next(earlier_folders(workspace, prefix, kind, skill), None):
        return found
    raise InputError(say("skill_errors.run.nothing_to_resume", workspace=workspace, prefix=prefix, name=skill.name))


def settle_setup(
    kind: type[Setup], how: RunOptions, own: Mapping[str, object], earlier: Setup | None
) -> tuple[Setup, Agent]:
    """Return the set-up and its agent: a new one from the flags, or on resuming the `earlier` one.

    `own` holds the command's own flags, with None for those not given. Raises InputError for a flag that differs from
    the earlier set-up.
    """
    named = how.chosen_agent() if how.agent or how.agent_command or not earlier else None
    given = _given_flags(how, named, own)
    setup = earlier or msgspec.convert(given, kind)
    _refuse_changed_flags(setup, given)
    if not named and MASK in setup.agent_command:
        raise InputError(say("skill_errors.run.secret_dropped"))
    agent = Agent(setup.agent, setup.model, named.command if named else setup.agent_command)
    if how.cluster:
        check_command(agent)
    return setup, agent


def _given_flags(how: RunOptions, agent: Agent | None, own: Mapping[str, object]) -> dict[str, object]:
    flags = {
        "agent": agent and agent.kind,
        "agent_command": agent and mask(agent.command),
        "model": how.model,
        "runs": how.runs,
        "fresh": how.fresh or None,
        "allow_tools": tuple(permissions_in(" ".join(how.allow_tools))) or None,
        **own,
    }
    return {name: value for name, value in flags.items() if value is not None}


def _refuse_changed_flags(setup: RunSetup, given: Mapping[str, object]) -> None:
    for name, value in given.items():
        was = getattr(setup, name)
        if value != was:
            flag = {"cases": "case", "tags": "tag", "siblings": "with"}.get(name, name.replace("_", "-"))
            raise InputError(say("skill_errors.run.other_flag", flag=flag, was=was or say("skill_errors.run.unset")))


def resume_command(verb: str, folder: Path, manifest: ManifestBase, cluster: str | None = None) -> str:
    """Return the command line that continues this folder. `verb` is the subcommand, such as `eval`."""
    workspace = folder.resolve().parent
    skill = resolved(manifest.skill_path, workspace).resolve()
    elsewhere = ["--workspace", os.path.relpath(workspace)] if workspace != workspace_of(skill) else []
    elsewhere += ["--cluster", cluster] if cluster else []
    return shlex.join(["truepass", "skill", verb, os.path.relpath(skill), *elsewhere, "--resume"])


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock the folder against a second truepass, and remove the drafts that a killed one left. Raises InputError."""
    with lock_file(folder / ".lock") as lock:
        if not try_lock(lock):
            raise InputError(say("skill_errors.run.in_use", folder=folder))
        for draft in (*folder.glob("*/.draft-*"), *folder.glob("*/*/.draft-*")):
            remove(draft)
        yield


def resolved(stored: str, workspace: Path) -> Path:
    """Return the path that `relative` stored."""
    return Path(os.path.normpath(workspace.resolve() / stored))


def numbered(folder: Path, prefix: str) -> dict[int, Path]:
    """Return the folders `PREFIX-N` in this one by their numbers, in order."""
    try:
        found = [(re.fullmatch(rf"{prefix}[-_]?(\d{{1,9}})", name, re.IGNORECASE), name) for name in os.listdir(folder)]
    except OSError:
        return {}
    return dict(sorted((int(match[1]), folder / name) for match, name in found if match))


def new_folder(parent: Path, prefix: str, files: Files) -> Path:
    """Create the next `PREFIX-N` with the files, all at once and never in another folder's place. Raises OSError."""
    draft = drafted(parent, files)
    for number in count(max(numbered(parent, prefix), default=0) + 1):
        try:
            return draft.rename(parent / f"{prefix}-{number}")
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                remove(draft)
                raise
    raise AssertionError


def drafted(parent: Path, files: Files) -> Path:
    """Write the files into a new hidden folder, which the caller renames so that they all appear at once."""
    draft = parent / f".draft-{os.urandom(6).hex()}"
    try:
        write_files(draft, files)
    except BaseException:
        remove(draft)
        raise
    return draft


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def relative(path: Path, workspace: Path) -> str:
    """Return a path as it is stored: relative to the workspace."""
    return os.path.relpath(path.resolve(), workspace.resolve())
