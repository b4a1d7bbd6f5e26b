"""Whether the gate is in place. Being configured is structural evidence; only having been seen firing is behavioral."""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.agents.install_layout import FoundInstallation, Layout
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.evidence.entries import KINDS
from truepass.evidence.ledger import Ledger, LedgerError, has_ledger
from truepass.gate.faults import HookFault, read_faults
from truepass.gate.install import places, plugin
from truepass.gate.install.hook_settings import HookSettings
from truepass.gate.install.places import Place
from truepass.gate.install.receipts import read_receipt
from truepass.repo import settings as project_settings
from truepass.system.confinement.probe import Confinement, available

SIGNS = ("start", "prompt", "command", "stop")
"""The kinds of ledger entry that a firing hook leaves."""

_RECENT_SECONDS = 7 * 24 * 3600


class Installation(NamedTuple):
    path: Path
    scope: str
    mode: str


class AgentHealth(NamedTuple):
    layout: Layout
    present: bool
    installations: Sequence[Installation]
    has_skill: bool
    seen: dict[str, float]
    """When each sign was last left in this repository, since the hooks last changed."""
    problems: Sequence[Message]


class Health(NamedTuple):
    agents: Sequence[AgentHealth]
    problems: Sequence[Message]
    """Those of no one agent."""
    faults: Sequence[HookFault]
    """Of the last week, the newest first."""
    confinement: Confinement
    """How `verify` can bound its runs here. The gate works without it."""

    @property
    def is_sound(self) -> bool:
        return not self.problems and not any(agent.problems for agent in self.agents)


def examine(folder: Path, agents: Sequence[str], *, user: bool) -> Health:
    """With `user`, only the installation for all projects is looked at. Writes no settings."""
    repository = places.repository_around(folder)
    root = repository.root if repository else None
    problems = [] if root or user else [say("setup.problem.no_repository")]
    mode = project_settings.Settings().mode
    try:
        mode = project_settings.load(root).mode
    except InputError as error:
        problems.append(say("setup.problem.unreadable", error=str(error)))
    seen: dict[str, dict[str, float]] = {}
    try:
        seen = _signs(root) if root and has_ledger(root) else {}
    except LedgerError as error:
        problems.append(say("setup.problem.ledger", error=str(error)))
    found = [_examine(layout, root, user, mode, seen.get(layout.agent, {})) for layout in places.layouts(agents)]
    if not any(agent.installations for agent in found):
        problems.append(say("setup.problem.not_installed"))
    faults = [fault for fault in read_faults(folder) if fault.at > time.time() - _RECENT_SECONDS]
    return Health(found, problems, faults, available())


def _signs(root: Path) -> dict[str, dict[str, float]]:
    seen: dict[str, dict[str, float]] = {}
    with Ledger(root, patience=2) as ledger:
        ledger.check()
        for record, kind in KINDS.items():
            for entry in ledger.entries(record, limit=2000) if kind in SIGNS else ():
                seen.setdefault(entry.agent, {}).setdefault(kind, entry.at)
    return seen


def _examine(layout: Layout, root: Path | None, user: bool, mode: str, seen: dict[str, float]) -> AgentHealth:
    problems, files = [], []
    candidates = places.all_places(layout, root)
    for place in candidates:
        try:
            files.append((place, HookSettings(layout, place.settings)))
        except InputError as error:
            problems.append(say("setup.problem.unreadable", error=str(error)))
    ours = [(place, file) for place, file in files if file.commands() and (place == candidates[0] or not user)]
    changed = max((read_receipt(place).at for place, _file in ours), default=0.0)
    seen = {kind: at for kind, at in seen.items() if at >= changed}
    installations = []
    values = [(file.path, file.values) for _place, file in files]
    for place, file in ours:
        command = file.commands()[0]
        scope = "shared" if "--shared" in command.split() else str(place.scope)
        installations.append(Installation(place.settings, scope, places.option_of(command, "--mode") or mode))
        problems += _defects(place, file, scope)
        setup = FoundInstallation(
            layout.user_folder(), root, file.path, file.places(), command, values, has_fired=bool(seen)
        )
        problems += layout.obstacles(setup)
    switch = plugin.enabled_by(file for place, file in files if place == candidates[0] or not user)
    if switch:
        installations.append(Installation(switch, "plugin", mode))
    if switch and not ours:
        problems += layout.obstacles(
            FoundInstallation(layout.user_folder(), root, switch, (), "", values, has_fired=bool(seen))
        )
        if not (shutil.which("truepass") or shutil.which(os.path.expanduser("~/.local/bin/truepass"))):
            problems.append(say("setup.obstacle.not_on_path"))
    return AgentHealth(
        layout,
        places.is_present(layout, root),
        installations,
        has_skill=bool(switch) or any(os.path.isfile(place.skill) for place in candidates),
        seen=seen,
        problems=problems,
    )


def _defects(place: Place, file: HookSettings, scope: str) -> list[Message]:
    again = f"truepass install --agent {place.layout.agent}" + ("" if scope == "local" else f" --{scope}")
    problems = []
    present = {event for event, _group, _position in file.places()}
    if missing := [event for event in place.layout.moments if event not in present]:
        problems.append(say("setup.problem.missing_events", events=", ".join(missing), command=again))
    for program in dict.fromkeys(map(places.program_of, file.commands())):
        if program == "truepass" and not shutil.which(program):
            problems.append(say("setup.obstacle.not_on_path"))
        elif not shutil.which(program):
            problems.append(say("setup.problem.program_gone", program=program, command=again))
    return problems
