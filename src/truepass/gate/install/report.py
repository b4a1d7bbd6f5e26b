"""What `install`, `uninstall` and `doctor` print."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from truepass.agents import GATED
from truepass.agents.callers import UNCHECKED
from truepass.agents.install_layout import layout_of
from truepass.agents.patches import diff_lines
from truepass.core.messages import Message, say
from truepass.gate.faults import HookFault
from truepass.gate.install.doctor import SIGNS, AgentHealth, Health
from truepass.gate.install.edits import FileEdit
from truepass.gate.install.hook_files import MARK
from truepass.gate.install.install import AgentInstallation
from truepass.render.terminal import Line
from truepass.system.confinement.probe import Confinement

_FAULTS_SHOWN = 5


def outcome_lines(outcomes: Sequence[AgentInstallation], verb: str, *, dry_run: bool, lang: str) -> Iterator[Line]:
    """Yield the report of an installation or a removal. `verb` is `install` or `uninstall`."""
    for outcome in outcomes:
        heading = say(f"setup.{verb}.{_state(outcome, dry_run=dry_run)}").text(lang)
        yield ((f"{outcome.layout.title}: ", "bold"), (heading, "red" if outcome.error else "green"))
        if outcome.error:
            yield f"  {outcome.error.text(lang)}"
        for edit in outcome.edits:
            yield "  " + say(f"setup.edit.{_action(edit)}", path=_short(edit.path)).text(lang)
            if dry_run and MARK not in (edit.after or edit.before or ""):
                yield from _difference(edit)
        for note in outcome.notes:
            yield (("  ! ", "yellow"), note.text(lang))
    if dry_run:
        yield say("setup.dry_run").text(lang)
    elif verb == "install" and any(outcome.edits for outcome in outcomes):
        yield say("setup.install.next").text(lang)


def outcome_document(outcomes: Sequence[AgentInstallation], *, dry_run: bool, lang: str) -> dict[str, Any]:
    agents = [
        {
            "agent": outcome.layout.agent,
            "changes": [{"path": str(edit.path), "action": _action(edit)} for edit in outcome.edits],
            "notes": [note.text(lang) for note in outcome.notes],
            "error": outcome.error and outcome.error.text(lang),
        }
        for outcome in outcomes
    ]
    errors = [outcome.error.text(lang) for outcome in outcomes if outcome.error]
    return {"dry_run": dry_run, "agents": agents} | ({"error": "\n".join(errors)} if errors else {})


def health_lines(health: Health, lang: str) -> Iterator[Line]:
    for agent in health.agents:
        yield from _agent_lines(agent, lang)
    for caller in health.unchecked:
        yield (("! ", "yellow"), _unchecked(caller).text(lang))
    yield _confinement_line(health.confinement, lang)
    for problem in health.problems:
        yield (("! ", "red"), problem.text(lang))
    if health.faults:
        yield ((say("setup.doctor.faults", count=len(health.faults)).text(lang), "yellow"),)
        counts = Counter(fault.cause for fault in health.faults)
        for cause in list(counts)[:_FAULTS_SHOWN]:
            last = next(fault for fault in health.faults if fault.cause == cause)
            source = " ".join(filter(None, (_when(last.at), last.agent, last.event)))
            words = " ".join(last.message.text(lang).split())
            yield f"  {source}: {words}" + (f" (×{counts[cause]})" if counts[cause] > 1 else "")


def health_document(health: Health, lang: str) -> dict[str, Any]:
    agents = [
        {
            "agent": agent.layout.agent,
            "present": agent.present,
            "configured": bool(agent.installations),
            "installations": [found._asdict() | {"path": str(found.path)} for found in agent.installations],
            "skill": agent.has_skill,
            "seen_firing": bool(agent.seen),
            "last_seen": {kind: agent.seen.get(kind) for kind in SIGNS},
            "problems": [problem.text(lang) for problem in agent.problems],
        }
        for agent in health.agents
    ]
    problems = [problem.text(lang) for problem in health.problems]
    found = health.confinement
    return {
        "agents": agents,
        "problems": problems,
        "faults": [_fault_document(fault, lang) for fault in health.faults],
        "unchecked": list(health.unchecked),
        "confinement": {"method": found.method, "files": found.confines_files, "servers": found.confines_servers},
    }


def _fault_document(fault: HookFault, lang: str) -> dict[str, Any]:
    values = fault._asdict()
    values["cause"] = values.pop("message").text(lang)
    return values


def _unchecked(agent: str) -> Message:
    if agent in GATED:
        return say("setup.doctor.unread", title=layout_of(agent).title, agent=agent)
    return say("setup.doctor.unchecked", title=UNCHECKED.get(agent, agent))


def _confinement_line(found: Confinement, lang: str) -> Line:
    if found.is_whole:
        state = "whole"
    elif found.confines_files:
        state = "files"
    else:
        state = "none"
    text = say(f"confinement.doctor.{state}", method=found.method).text(lang)
    return ((say("confinement.doctor.title").text(lang), "bold"), ": ", (text, "" if found.is_whole else "yellow"))


def _agent_lines(agent: AgentHealth, lang: str) -> Iterator[Line]:
    title = (agent.layout.title, "bold")
    if not agent.installations:
        state = "not_configured" if agent.present else "absent"
        state = "borrowed" if agent.is_guest else state
        yield (title, ": ", say(f"setup.doctor.{state}", agent=agent.layout.agent).text(lang))
    else:
        yield (title,)
    for found in agent.installations:
        key = "setup.doctor.plugin" if found.scope == "plugin" else "setup.doctor.configured"
        yield "  " + say(key, path=_short(found.path), mode=found.mode).text(lang)
    if agent.seen:
        yield ("  ", (_last_seen(agent, lang), "green"))
    elif agent.installations:
        yield ("  ", (say("setup.doctor.unseen", title=agent.layout.title).text(lang), "yellow"))
        if agent.layout.needs_trusted_folder:
            yield "  " + say("setup.note.trusted_folder", title=agent.layout.title).text(lang)
    if len([found for found in agent.installations if found.scope != "plugin"]) > 1:
        yield "  " + say("setup.doctor.twice").text(lang)
    if agent.installations and not agent.has_skill:
        yield "  " + say("setup.doctor.no_skill").text(lang)
    for problem in agent.problems:
        yield (("  ! ", "red"), problem.text(lang))


def _last_seen(agent: AgentHealth, lang: str) -> str:
    events = ", ".join(say(f"setup.sign.{kind}").text(lang) for kind in SIGNS if kind in agent.seen)
    return say("setup.doctor.seen", events=events, when=_when(max(agent.seen.values()))).text(lang)


def _state(outcome: AgentInstallation, *, dry_run: bool) -> str:
    if outcome.error:
        return "failed"
    if not outcome.edits:
        return "unchanged"
    return "planned" if dry_run else "done"


def _action(edit: FileEdit) -> str:
    if edit.before is None:
        return "create"
    return "delete" if edit.after is None else "change"


def _difference(edit: FileEdit) -> Iterator[Line]:
    """Yield the lines that an edit changes. There are no lines of context, since settings often hold keys."""
    for line in diff_lines((edit.before or "").splitlines(), (edit.after or "").splitlines(), context=0):
        if not line.startswith("@@"):
            yield ("    ", (line, "green" if line.startswith("+") else "red"))


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
