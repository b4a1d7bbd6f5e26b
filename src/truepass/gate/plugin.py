"""The gate as a plugin of Claude Code, beside an installation in its settings."""

import os
import re
from contextlib import suppress

from truepass.agents.hook_events import EventKind
from truepass.core.errors import InputError
from truepass.core.textfile import read_bytes
from truepass.evidence.entries import CommandData, Data, Entry, PromptData, StartData
from truepass.gate.context import HookContext

_RECALLED = 8


def is_needless(context: HookContext) -> bool:
    """Whether `truepass install` gates this conversation already. Its hooks then answer alone, with their own mode.

    Being in the settings is not enough: Claude Code may not have loaded them, and their program may be gone.
    """
    if not _is_installed(context):
        return False
    # Nothing has fired yet, and at worst the rules go unsaid.
    if context.event.kind is EventKind.START:
        return True
    latest: list[Entry[Data]] = context.recall(StartData, PromptData, CommandData, limit=_RECALLED)
    return any(entry.scope != "plugin" for entry in latest)


def _is_installed(context: HookContext) -> bool:
    home = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
    project = context.root / ".claude"
    for path in (f"{home}/settings.json", project / "settings.json", project / "settings.local.json"):
        with suppress(InputError):
            data = read_bytes(path)
            if re.search(rb"truepass\\?['\"]? hook claude", data) and b'"Stop"' in data:
                return True
    return False
