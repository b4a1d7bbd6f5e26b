"""`truepass doctor`: whether the gate is configured for each agent, and whether it has been seen firing."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.agents.install_layout import FoundInstallation, HookPosition, Layout
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.evidence.entries import KINDS
from truepass.evidence.ledger import Ledger, LedgerError, has_ledger
from truepass.gate.faults import UNCHECKED_CALL, HookFault, read_faults
from truepass.gate.hook import GUEST
from truepass.gate.install import places, plugin
from truepass.gate.install.hook_files import HookFile, hook_file
from truepass.gate.install.places import Place
from truepass.gate.install.receipts import read_receipt
from truepass.repo import settings as project_settings
from truepass.repo.worktrees import all_worktrees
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
    is_guest: bool = False
    """It has no installation of its own, and was last served through another agent's hooks."""


class Health(NamedTuple):
    """What `truepass doctor` found."""

    agents: Sequence[AgentHealth]
    problems: Sequence[Message]
    """The problems that belong to no one agent."""
    faults: Sequence[HookFault]
    """The hook's faults of the last week, the newest first."""
    unchecked: Sequence[str]
    """The agents that called the hooks in the last week, and whose work the gate cannot check."""
    confinement: Confinement
    """How `verify` can bound its runs here. The gate works without it."""

    @property
    def is_sound(self) -> bool:
        return not self.problems and not any(agent.problems for agent in self.agents)


def examine(folder: Path, agents: Sequence[str], *, user: bool) -> Health:
    """Examine the gate for these agents, or for all. With `user`, only the installation for all projects counts."""
    repository = places.repository_around(folder)
    root = repository.root if repository else None
    problems = [] if root or user else [say("setup.problem.no_repository")]
    mode = project_settings.Settings().mode
    try:
        mode = project_settings.load(root).mode
    except InputError as error:
        problems.append(say("setup.problem.unreadable", error=error))
    seen: dict[str, dict[str, float]] = {}
    try:
        seen = _signs(root) if root and has_ledger(root) else {}
    except LedgerError as error:
        problems.append(say("setup.problem.ledger", error=error))
    checkouts = list(map(Path, all_worktrees(repository.root))) if repository else []
    found = [
        _examine(layout, root, checkouts, user, mode, seen.get(layout.agent, {})) for layout in places.layouts(agents)
    ]
    found = [_as_guest(agent, seen.get(GUEST + agent.layout.agent, {})) for agent in found]
    if not any(agent.installations for agent in found):
        problems.append(say("setup.problem.not_installed"))
    faults = [fault for fault in read_faults(folder) if fault.at > time.time() - _RECENT_SECONDS]
    unchecked = dict.fromkeys(fault.agent for fault in faults if fault.cause == UNCHECKED_CALL)
    faults = [fault for fault in faults if fault.cause != UNCHECKED_CALL]
    return Health(found, problems, faults, list(unchecked), available())


def _as_guest(agent: AgentHealth, seen: dict[str, float]) -> AgentHealth:
    """Return the agent with the signs that it left through another's hooks, if it has none of its own."""
    return agent._replace(seen=seen, is_guest=True) if seen and not agent.installations else agent


def _signs(root: Path) -> dict[str, dict[str, float]]:
    """Return, for each agent, when its hooks last left each kind of entry in the ledger.

    What an agent left through another's hooks stands apart, with GUEST before its name.
    """
    seen: dict[str, dict[str, float]] = {}
    with Ledger(root, patience=2) as ledger:
        ledger.check()
        for record, kind in KINDS.items():
            if kind in SIGNS:
                for entry in ledger.entries(record, limit=2000):
                    caller = GUEST + entry.agent if entry.scope.startswith(GUEST) else entry.agent
                    seen.setdefault(caller, {}).setdefault(kind, entry.at)
    return seen


def _signs_in_worktrees(layout: Layout, checkouts: Sequence[Path]) -> dict[str, float]:
    """Return the latest of each sign that the agent's hooks left in any of these checkouts."""
    signs: list[tuple[str, float]] = []
    for checkout in filter(has_ledger, checkouts):
        with suppress(LedgerError):
            signs += _signs(checkout).get(layout.agent, {}).items()
    return dict(sorted(signs))


def _examine(
    layout: Layout, root: Path | None, checkouts: Sequence[Path], user: bool, mode: str, seen: dict[str, float]
) -> AgentHealth:
    """Examine one agent. `mode` is the project's, and `seen` has the time of each sign of its hooks in the ledger."""
    inherited = places.inherited_places(layout, checkouts)
    candidates = list({place.settings: place for place in (*places.all_places(layout, root), *inherited)}.values())
    files, problems = _read_settings(candidates)
    values = [(file.path, file.values) for _place, file in files]
    examined = [(place, file) for place, file in files if place == candidates[0] or not user]
    ours = [(place, file) for place, file in examined if file.commands()]
    if len(checkouts) > 1 and any(place in inherited for place, _file in ours):
        # One installation serves them all, and each keeps a ledger of its own.
        seen = _signs_in_worktrees(layout, checkouts)
    seen = _since_last_change(seen, [place for place, _file in ours])

    def obstacles(path: Path, positions: Sequence[HookPosition], command: str) -> list[Message]:
        found = FoundInstallation(layout.user_folder(), root, path, positions, command, values, has_fired=bool(seen))
        return layout.obstacles(found)

    installations = []
    for place, file in ours:
        command = file.commands()[0]
        scope = "shared" if "--shared" in command.split() else str(place.scope)
        installations.append(Installation(place.settings, scope, places.option_of(command, "--mode") or mode))
        problems += _defects(place, file, scope) + obstacles(file.path, file.positions(), command)
    plugin_switch = plugin.enabled_by(file for _place, file in examined)
    if plugin_switch:
        installations.append(Installation(plugin_switch, "plugin", mode))
        if not ours:
            problems += obstacles(plugin_switch, (), "") + _plugin_defects()
    has_skill = bool(plugin_switch) or any(os.path.isfile(place.skill) for place in candidates)
    return AgentHealth(layout, places.is_present(layout, root), installations, has_skill, seen, problems)


def _read_settings(candidates: Sequence[Place]) -> tuple[list[tuple[Place, HookFile]], list[Message]]:
    """Return the settings at each place, and a problem for each file that cannot be read."""
    files, problems = [], []
    for place in candidates:
        try:
            files.append((place, hook_file(place)))
        except InputError as error:
            problems.append(say("setup.problem.unreadable", error=error))
    return files, problems


def _since_last_change(seen: dict[str, float], installed: Sequence[Place]) -> dict[str, float]:
    """Drop the signs from before the hooks last changed, since they say nothing of the present hooks."""
    changed = max((read_receipt(place).at for place in installed), default=0.0)
    return {kind: at for kind, at in seen.items() if at >= changed}


def _plugin_defects() -> list[Message]:
    if shutil.which("truepass") or shutil.which(os.path.expanduser("~/.local/bin/truepass")):
        return []
    return [say("setup.obstacle.not_on_path")]


def _defects(place: Place, file: HookFile, scope: str) -> list[Message]:
    """Return what is wrong with the hooks in one file: they are missing or outdated, or their program is gone."""
    again = f"truepass install --agent {place.layout.agent}" + ("" if scope == "local" else f" --{scope}")
    problems = []
    if missing := file.missing_events():
        problems.append(say("setup.problem.missing_events", events=", ".join(missing), command=again))
    elif file.is_outdated():
        problems.append(say("setup.problem.outdated", path=place.settings, command=again))
    for program in dict.fromkeys(map(places.program_of, file.commands())):
        if program == "truepass" and not shutil.which(program):
            problems.append(say("setup.obstacle.not_on_path"))
        elif not shutil.which(program):
            problems.append(say("setup.problem.program_gone", program=program, command=again))
    return problems
