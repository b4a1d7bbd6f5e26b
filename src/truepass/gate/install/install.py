"""Putting the gate and its skill into the agents' settings, and taking them out again."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.agents.install_layout import Layout
from truepass.core.errors import InputError
from truepass.core.messages import Message, message_of, say
from truepass.gate.install import places, plugin
from truepass.gate.install.edits import FileEdit, apply, drop_empty_folders, exact_text
from truepass.gate.install.hook_files import MARK, HookFile, hook_file
from truepass.gate.install.places import InstallScope, Place
from truepass.gate.install.receipts import Receipt, read_receipt, write_receipt
from truepass.repo.git import Repository
from truepass.repo.worktrees import other_worktrees
from truepass.system.process.signals import uninterrupted

_SKILL = Path(__file__).parent / "skill" / "truepass" / "SKILL.md"


class AgentInstallation(NamedTuple):
    """What was done for one agent, or would be."""

    layout: Layout
    edits: Sequence[FileEdit] = ()
    notes: Sequence[Message] = ()
    error: Message | None = None
    """Why nothing was done."""


class _Plan(NamedTuple):
    edits: list[FileEdit]
    notes: list[Message]
    receipts: list[tuple[Place, Receipt | None]]
    """The receipt to write for each place, or None to delete the one that is there."""


def install(
    folder: Path, agents: Sequence[str], scope: InstallScope, *, mode: str | None, lang: str | None, dry_run: bool
) -> list[AgentInstallation]:
    """Install the gate for these agents, or for those that are present if none is named.

    A `mode` or `lang` of None keeps that of an earlier installation.
    """
    repository = _repository(folder, scope)
    root = repository.root if repository else None
    chosen = [layout for layout in places.layouts(agents) if agents or places.is_present(layout, root)]
    if not chosen:
        titles = ", ".join(layout.title for layout in places.layouts())
        raise InputError(say("gate_errors.install.no_agent", titles=titles))
    outcomes = []
    for layout in chosen:
        try:
            plan = _installation(layout, repository, scope, {"--mode": mode, "--lang": lang})
            outcomes.append(_carry_out(layout, repository, plan, dry_run))
        except InputError as error:
            outcomes.append(AgentInstallation(layout, error=message_of(error)))
    return outcomes


def uninstall(folder: Path, agents: Sequence[str], *, user: bool, dry_run: bool) -> list[AgentInstallation]:
    """Remove the gate from the user's settings, or from this project's shared and local ones. The ledger stays."""
    repository = _repository(folder, InstallScope.USER if user else InstallScope.LOCAL)
    outcomes = []
    for layout in places.layouts(agents):
        try:
            outcomes.append(_carry_out(layout, repository, _removal(layout, repository), dry_run))
        except InputError as error:
            outcomes.append(AgentInstallation(layout, error=message_of(error)))
    return outcomes


def _repository(folder: Path, scope: InstallScope) -> Repository | None:
    if scope is InstallScope.USER:
        return None
    if not (repository := places.repository_around(folder)):
        raise InputError(say("gate_errors.install.no_repository", folder=folder))
    return repository


def _installation(
    layout: Layout, repository: Repository | None, scope: InstallScope, given: dict[str, str | None]
) -> _Plan:
    """Plan the installation for one agent. `given` has the value of each option of the hook, or None to keep it."""
    plan = _Plan([], [], [])
    place, moved_commands = _choose_place(layout, repository, scope, plan)
    receipt = read_receipt(place)
    settings = hook_file(place, dict(receipt.emptied))
    options = _hook_options(given, settings.commands() or moved_commands)
    # Settings that others will get must not name the path of this machine's truepass.
    portable = place.scope is InstallScope.SHARED or bool(repository and _may_be_committed(repository, place))
    if repository and scope is InstallScope.LOCAL and portable:
        plan.notes.append(say("setup.note.committed", path=place.settings.relative_to(repository.root)))
    by_name = portable or not places.can_name_program()
    if by_name and not shutil.which("truepass"):
        plan.notes.append(say("setup.obstacle.not_on_path"))
    _add_hooks(place, settings, receipt, places.hook_command(place, options, portable=by_name), plan)
    if layout.needs_trusted_folder and repository:
        plan.notes.append(say("setup.note.trusted_folder", title=layout.title))
    plan.notes.extend(_plugin_note(layout, repository, "setup.note.plugin_too"))
    _add_skill(place, plan)
    if repository:
        plan.edits.append(_exclusion(repository, layout, _private_paths(place, portable=portable)))
    return plan


def _choose_place(
    layout: Layout, repository: Repository | None, scope: InstallScope, plan: _Plan
) -> tuple[Place, list[str]]:
    """Return the place for the hooks, and the commands of a local installation that gives way to a shared one."""
    if not repository:
        return places.user_place(layout), []
    shared, local = places.project_places(layout, repository.root)
    # A team's installation already covers this checkout; a second one would only fire twice.
    if scope is not InstallScope.SHARED and not _is_shared(shared):
        return local, []
    if shared.settings == local.settings:
        return shared, []
    return shared, _remove_hooks(local, plan)


def _hook_options(given: dict[str, str | None], earlier_commands: Sequence[str]) -> list[str]:
    """Return the options for the hook's command. One that was not given keeps its value from an earlier command."""
    earlier = earlier_commands[0] if earlier_commands else ""
    options = []
    for name, value in given.items():
        if chosen := value or places.option_of(earlier, name):
            options += [name, chosen]
    return options


def _add_hooks(place: Place, settings: HookFile, receipt: Receipt, command: str, plan: _Plan) -> None:
    was_installed = bool(settings.commands() or receipt.at)
    settings.add(command)
    plan.edits.append(FileEdit(place.settings, settings.original, settings.text))
    if settings.text == settings.original:
        return
    folders = dict.fromkeys((place.folder, place.settings.parent, place.skill.parent.parent))
    kept = receipt.kept_folders if was_installed else tuple(path.name for path in folders if path.is_dir())
    plan.receipts.append((place, Receipt(time.time(), settings.emptied, kept)))
    if place.layout.after_change:
        plan.notes.append(place.layout.after_change)


def _add_skill(place: Place, plan: _Plan) -> None:
    """Plan to write our skill, unless the user has one of their own by that name."""
    skill = exact_text(place.skill)
    if skill is None or MARK in skill:
        plan.edits.append(FileEdit(place.skill, skill, _SKILL.read_text(encoding="utf-8")))
    else:
        plan.notes.append(say("setup.note.own_skill", path=place.skill))


def _private_paths(place: Place, *, portable: bool) -> list[Path]:
    """Return what an installation writes that is not meant to be committed."""
    if place.scope is InstallScope.SHARED:
        return []
    return [place.skill.parent] if portable else [place.skill.parent, place.settings]


def _removal(layout: Layout, repository: Repository | None) -> _Plan:
    plan = _Plan([], [], [])
    found = places.project_places(layout, repository.root) if repository else [places.user_place(layout)]
    for place in {place.settings: place for place in found}.values():
        _remove_hooks(place, plan)
    skill = exact_text(found[0].skill)
    if skill and MARK in skill:
        plan.edits.append(FileEdit(found[0].skill, skill, None))
    if repository:
        # Linked worktrees share the list, and another of them may still have the gate.
        if not other_worktrees(repository.root):
            plan.edits.append(_exclusion(repository, layout, []))
        with suppress(InputError):
            if hook_file(places.user_place(layout)).commands():
                plan.notes.append(say("setup.note.still_for_user"))
    plan.notes.extend(_plugin_note(layout, repository, "setup.note.plugin_stays"))
    return plan


def _remove_hooks(place: Place, plan: _Plan) -> list[str]:
    """Add the removal of a place's hooks to the plan, and return the commands that it removes."""
    if "truepass" not in (exact_text(place.settings) or ""):
        if read_receipt(place).at:
            plan.receipts.append((place, None))
        return []
    settings = hook_file(place, dict(read_receipt(place).emptied))
    commands = settings.commands()
    settings.remove()
    plan.edits.append(FileEdit(place.settings, settings.original, settings.text))
    plan.receipts.append((place, None))
    return commands


def _is_shared(place: Place) -> bool:
    with suppress(InputError):
        return any("--shared" in command.split() for command in hook_file(place).commands())
    return False


def _may_be_committed(repository: Repository, place: Place) -> bool:
    """Whether the settings are tracked, or are the user's own file on its way to being so."""
    path = str(place.settings)
    if repository.ask("ls-files", "--", path):
        return True
    is_private = place.settings.name == place.layout.private_settings_file
    return not is_private and place.settings.exists() and not repository.ask("check-ignore", "--", path)


def _exclusion(repository: Repository, layout: Layout, paths: Sequence[Path]) -> FileEdit:
    """Return the edit to `.git/info/exclude` that keeps just these paths of ours out of `git status` and commits."""
    path = repository.common_dir / "info" / "exclude"
    before = exact_text(path)
    heading = f"# truepass install --agent {layout.agent}\n"
    lines = "".join(f"/{path.relative_to(repository.root).as_posix()}\n" for path in paths)
    names = filter(None, ("skills/truepass", layout.settings_file, layout.private_settings_file))
    line = "|".join(re.escape(f"/{layout.project_folder}/{name}") for name in names)
    ours = rf"{re.escape(heading[:-1])}\r?\n(?:(?:{line})\r?\n){{0,2}}"
    block = heading + lines if lines else ""
    after, count = re.subn(ours, block, before or "")
    if count:
        return FileEdit(path, before, after or None)
    # Our block goes first, so that the user's last line needs no line break added.
    return FileEdit(path, before, block + after or before)


def _plugin_note(layout: Layout, repository: Repository | None, key: str) -> list[Message]:
    files = []
    for place in places.all_places(layout, repository.root if repository else None):
        with suppress(InputError):
            files.append(hook_file(place))
    return [say(key)] if plugin.enabled_by(files) else []


def _refuse_links_out(repository: Repository, path: Path) -> None:
    """Raise InputError if a committed link leads the path out of the repository.

    The user's own link is followed, but one that came with the repository could name any of their files.
    """
    if not path.is_relative_to(repository.root) or Path(os.path.realpath(path)).is_relative_to(repository.root):
        return
    for part in (path, *path.parents):
        if repository.root in part.parents and part.is_symlink():
            link = Path(os.path.realpath(part.parent), part.name)
            if link.is_relative_to(repository.root) and repository.ask("ls-files", "--", str(link)):
                raise InputError(say("gate_errors.install.link_leads_out", part=part))


def _carry_out(layout: Layout, repository: Repository | None, plan: _Plan, dry_run: bool) -> AgentInstallation:
    edits = [edit for edit in plan.edits if edit.before != edit.after]
    if repository:
        for edit in edits:
            _refuse_links_out(repository, edit.path)
    if not dry_run:
        with uninterrupted():
            _write(layout, edits, plan)
    return AgentInstallation(layout, edits, plan.notes)


def _write(layout: Layout, edits: list[FileEdit], plan: _Plan) -> None:
    """Make the edits and write the receipts, in an order that the same command can finish after a kill.

    The hooks are written after all that they need, and removed before it.
    """
    earlier = {place.settings: read_receipt(place) for place, _receipt in plan.receipts}
    added = [(place, receipt) for place, receipt in plan.receipts if receipt]
    for place, receipt in added:
        write_receipt(place, receipt)
    try:
        apply(edits[::-1] if added else edits)
    except InputError:
        for place, _receipt in added:
            write_receipt(place, earlier[place.settings] if earlier[place.settings].at else None)
        raise
    uninstalled = [place for place, receipt in plan.receipts if receipt is None]
    removed = [edit.path for edit in edits if edit.after is None]
    # An uninstall that was killed may have removed the skill, and not yet its folder.
    _drop_our_folders(layout, removed + [place.skill for place in uninstalled], earlier.values())
    for place in uninstalled:
        write_receipt(place, None)


def _drop_our_folders(layout: Layout, removed: Iterable[Path], receipts: Iterable[Receipt]) -> None:
    """Remove the folders that the removed files leave empty, except those that were there before the installation."""
    kept = {name for receipt in receipts for name in receipt.kept_folders}
    ours = {"truepass", "skills", *Path(layout.settings_file).parts[:-1], layout.project_folder, f".{layout.agent}"}
    for path in removed:
        drop_empty_folders(path.parent, ours - kept)
