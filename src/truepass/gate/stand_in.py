"""Hooks that stand in for an agent's own installation: Claude Code's plugin, and another agent's hooks that it runs."""

import re
from contextlib import suppress

from truepass.agents.hook_events import EventKind
from truepass.agents.install_layout import layout_of
from truepass.core.errors import InputError
from truepass.core.textfile import read_bytes
from truepass.evidence.entries import CommandData, Data, Entry, PromptData, StartData
from truepass.gate.context import HookContext

_RECALLED = 8
_OWN_SCOPES = ("local", "shared", "user")


def is_needless(context: HookContext) -> bool:
    """Whether `truepass install` gates this conversation already. Its hooks then answer alone, with their own mode.

    Being in the settings is not enough: the agent may not have loaded them, and their program may be gone.
    """
    if not _is_installed(context):
        return False
    # Nothing has fired yet, and at worst the rules go unsaid.
    if context.event.kind is EventKind.START:
        return True
    latest: list[Entry[Data]] = context.recall(StartData, PromptData, CommandData, limit=_RECALLED)
    return any(entry.scope in _OWN_SCOPES for entry in latest)


def _is_installed(context: HookContext) -> bool:
    layout = layout_of(context.call.agent)
    stop = next(name for name, kind in layout.events.items() if kind is EventKind.STOP)
    for path in layout.settings_paths(context.root):
        with suppress(InputError):
            data = read_bytes(path)
            if re.search(rb"truepass\\?['\"]? hook " + layout.agent.encode(), data) and f'"{stop}"'.encode() in data:
                return True
    return False
