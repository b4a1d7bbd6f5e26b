"""Which permissions a run gets. The user's are given as they are; a skill's come from whoever wrote the skill."""

import os
import re
from collections.abc import Iterable

from truepass.agents.headless.records import AgentTask
from truepass.agents.reader import first_text
from truepass.agents.toolnames import common_name
from truepass.agents.trace import ToolUse

# The edit tools are missing on purpose: every run may edit its own folder, so a grant could only add other places.
_WRITE_NOTHING = frozenset(
    {"Read", "Glob", "Grep", "WebFetch", "WebSearch", "Skill", "Agent", "AskUserQuestion", "TodoWrite"}
)


def tool_of(permission: str) -> str:
    """Return a permission's tool: `Bash` for `Bash(git:*)`, and for the names that other agents give that tool."""
    return common_name(permission.partition("(")[0])


def permission_for(call: ToolUse) -> str:
    """Return the permission that a refused call lacked, as `--allow-tools` takes it."""
    tool, line = common_name(call.name), first_text(call.arguments, "command")
    return f"{tool}({line})" if line else tool


def granted(task: AgentTask, *, shell_is_confined: bool) -> list[str]:
    """Return the user's permissions, and those of the skill's that cannot write outside the run's folder."""
    harmless = _WRITE_NOTHING | {"Bash"} if shell_is_confined else _WRITE_NOTHING
    requested = [each for each in task.requested if tool_of(each) in harmless and _is_one_entry(each)]
    return list(dict.fromkeys([*requested, *task.allowed]))


def opened_folders(allowed: Iterable[str]) -> list[str]:
    """Return the places that the user opened for writing, as with `Edit(~/.cache/**)` or `Edit(//data/**)`."""
    folders = []
    for permission in allowed:
        found = re.fullmatch(r"(?:Edit|Write)\((?:/(/[^*]*)|(~/[^*]*))(?:(?<=/)\*\*)?\)", permission)
        if found:
            folders.append(os.path.realpath(os.path.expanduser(found[1] or found[2])))
    return folders


def _is_one_entry(permission: str) -> bool:
    """Whether a command line would take it as one permission, and neither as a flag nor as several.

    Claude Code ends an entry at its first closing bracket, so it would find `Write` in `Read((a) Write )`.
    """
    is_a_name = re.fullmatch(r"\w+", permission.partition("(")[0])
    return bool(is_a_name) and "\0" not in permission and not re.search(r"\).*[\s,]", permission, re.DOTALL)
