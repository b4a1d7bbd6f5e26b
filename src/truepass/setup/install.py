"""Putting the gate and its skill into the agents' settings, and taking them out again."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.agents.install_layout import Layout
from truepass.errors import InputError
from truepass.language import Message, say
from truepass.setup import places
from truepass.setup.hook_settings import HookSettings
from truepass.setup.places import Place, Scope
from truepass.setup.receipts import Receipt, read_receipt, write_receipt
from truepass.worktree.git import Repository

_SKILL = Path(__file__).parent / "skill" / "truepass" / "SKILL.md"
_SKILL_MARK = "installed-by: truepass"


class Edit(NamedTuple):
    path: Path
    before: str | None
    """None where the file does not exist."""
    after: str | None


class Outcome(NamedTuple):
    """What was done for one agent, or would be."""

    layout: Layout
    edits: Sequence[Edit] = ()
    notes: Sequence[Message] = ()
    error: str | None = None
    """Why nothing was done."""


class _Plan(NamedTuple):
    edits: list[Edit]
    notes: list[Message]
    receipts: list[tuple[Place, Receipt | None]]


def install(
    folder: Path, agents: Sequence[str], scope: Scope, *, mode: str | None, lang: str | None, dry_run: bool
) -> list[Outcome]:
    """For these agents, or those present. A `mode` or `lang` of None keeps that of an earlier installation."""
    repository = _repository(folder, scope)
    root = repository.root if repository else None
    chosen = [layout for layout in places.layouts(agents) if agents or places.is_present(layout, root)]
    if not chosen:
        raise InputError("found none of Claude Code, Codex and Gemini CLI. Name one: truepass install --agent claude")
    outcomes = []
    for layout in chosen:
        try:
            plan = _installation(layout, repository, scope, {"--mode": mode, "--lang": lang})
            outcomes.append(_carry_out(layout, plan, dry_run))
        except InputError as error:
            outcomes.append(Outcome(layout, error=str(error)))
    return outcomes


def uninstall(folder: Path, agents: Sequence[str], *, user: bool, dry_run: bool) -> list[Outcome]:
    """From the user's settings, or from this project's, shared and local alike. The ledger stays."""
    repository = _repository(folder, Scope.USER if user else Scope.LOCAL)
    outcomes = []
    for layout in places.layouts(agents):
        try:
            outcomes.append(_carry_out(layout, _removal(layout, repository), dry_run))
        except InputError as error:
            outcomes.append(Outcome(layout, error=str(error)))
    return outcomes


def _repository(folder: Path, scope: Scope) -> Repository | None:
    if scope is Scope.USER:
        return None
    if not (repository := places.repository_around(folder)):
        raise InputError(f"{folder} is not in a git repository. Run this in one, or with --user for all your projects.")
    return repository


def _installation(layout: Layout, repository: Repository | None, scope: Scope, given: dict[str, str | None]) -> _Plan:
    plan = _Plan([], [], [])
    place = places.user_place(layout)
    earlier: list[str] = []
    if repository:
        shared, local = places.project_places(layout, repository.root)
        # A team's installation already covers this checkout; a second one would only fire twice.
        place = shared if scope is Scope.SHARED or _is_shared(shared) else local
        if place is shared and shared.settings != local.settings:
            earlier = _remove_hooks(local, plan)
    receipt = read_receipt(place)
    settings = HookSettings(layout, place.settings, dict(receipt.emptied))
    earlier = settings.commands() or earlier
    options = []
    for name, value in given.items():
        if chosen := value or (earlier and places.option_of(earlier[0], name)):
            options += [name, chosen]
    portable = place.scope is Scope.SHARED or bool(repository and _may_be_committed(repository, place))
    if repository and scope is Scope.LOCAL and portable:
        plan.notes.append(say("setup.note.committed", path=place.settings.relative_to(repository.root)))
    if portable and not shutil.which("truepass"):
        plan.notes.append(say("setup.obstacle.not_on_path"))
    was_installed = bool(settings.commands())
    settings.add(places.hook_command(place, options, portable=portable))
    plan.edits.append(Edit(place.settings, settings.original, settings.text))
    if settings.text != settings.original:
        folders = (place.settings.parent, place.skill.parent.parent)
        kept = receipt.kept_folders if was_installed else tuple(path.name for path in folders if path.is_dir())
        plan.receipts.append((place, Receipt(time.time(), settings.emptied, kept)))
        if layout.agent == "codex":
            plan.notes.append(say("setup.obstacle.codex_trust"))
    if layout.agent == "gemini" and repository:
        plan.notes.append(say("setup.note.gemini_trust"))
    skill = _read(place.skill)
    if skill is None or _SKILL_MARK in skill:
        plan.edits.append(Edit(place.skill, skill, _SKILL.read_text(encoding="utf-8")))
    else:
        plan.notes.append(say("setup.note.own_skill", path=place.skill))
    if repository:
        private = [] if place.scope is Scope.SHARED else [place.skill.parent, *([] if portable else [place.settings])]
        plan.edits.append(_exclusion(repository, layout, private))
    return plan


def _removal(layout: Layout, repository: Repository | None) -> _Plan:
    plan = _Plan([], [], [])
    found = places.project_places(layout, repository.root) if repository else [places.user_place(layout)]
    for place in {place.settings: place for place in found}.values():
        _remove_hooks(place, plan)
    if _SKILL_MARK in ((skill := _read(found[0].skill)) or ""):
        plan.edits.append(Edit(found[0].skill, skill, None))
    if repository:
        # Linked worktrees share the list, and another of them may still have the gate.
        if not (repository.common_dir / "worktrees").is_dir():
            plan.edits.append(_exclusion(repository, layout, []))
        with suppress(InputError):
            if HookSettings(layout, places.user_place(layout).settings).commands():
                plan.notes.append(say("setup.note.still_for_user"))
    return plan


def _remove_hooks(place: Place, plan: _Plan) -> list[str]:
    """Add the removal to the plan, and give the commands that it removes."""
    if "truepass" not in (_read(place.settings) or ""):
        return []
    settings = HookSettings(place.layout, place.settings, dict(read_receipt(place).emptied))
    commands = settings.commands()
    settings.remove()
    plan.edits.append(Edit(place.settings, settings.original, settings.text))
    plan.receipts.append((place, None))
    return commands


def _is_shared(place: Place) -> bool:
    with suppress(InputError):
        return any("--shared" in command.split() for command in HookSettings(place.layout, place.settings).commands())
    return False


def _may_be_committed(repository: Repository, place: Place) -> bool:
    """Whether the settings are tracked, or are the user's own file on its way to being so."""
    path = str(place.settings)
    if repository.ask("ls-files", "--", path):
        return True
    is_private = place.settings.name == place.layout.private_settings_file
    return not is_private and place.settings.exists() and not repository.ask("check-ignore", "--", path)


def _exclusion(repository: Repository, layout: Layout, paths: Sequence[Path]) -> Edit:
    """Keep these paths out of `git status` and out of commits, by a list that is itself not committed."""
    path = repository.common_dir / "info" / "exclude"
    before = _read(path)
    heading = f"# truepass install --agent {layout.agent}\n"
    lines = "".join(f"/{path.relative_to(repository.root).as_posix()}\n" for path in paths)
    ours = rf"{re.escape(heading)}(?:/\.{layout.agent}/(?:skills/truepass|[\w.]+\.json)\n){{0,2}}"
    after, count = re.subn(ours, lines and heading + lines, before or "")
    # First, so that the user's last line needs no line break added.
    after = heading + lines + after if lines and not count else after
    return Edit(path, before, after or (None if count else before))


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error


def _carry_out(layout: Layout, plan: _Plan, dry_run: bool) -> Outcome:
    edits = [edit for edit in plan.edits if edit.before != edit.after]
    if not dry_run:
        kept = {name for place, _receipt in plan.receipts for name in read_receipt(place).kept_folders}
        _write_all(edits)
        for edit in edits:
            if edit.after is None:
                _drop_empty_folders(edit.path.parent, {"truepass", "skills", f".{layout.agent}"} - kept)
        for place, receipt in plan.receipts:
            write_receipt(place, receipt)
    return Outcome(layout, edits, plan.notes)


def _write_all(edits: list[Edit]) -> None:
    """All of them, or none."""
    for done, edit in enumerate(edits):
        try:
            _write(edit.path, edit.after)
        except OSError as error:
            for earlier in edits[:done]:
                with suppress(OSError):
                    _write(earlier.path, earlier.before)
            raise InputError(f"{edit.path}: cannot be written: {error.strerror}") from error


def _write(path: Path, text: str | None) -> None:
    """Replace a file in one step, keeping its permissions and any link to it, as from a folder of dotfiles."""
    if text is None:
        Path(os.path.realpath(path)).unlink()
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(text.encode(errors="surrogateescape"))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _drop_empty_folders(folder: Path, names: set[str]) -> None:
    with suppress(OSError):
        while folder.name in names:
            folder.rmdir()
            folder = folder.parent
