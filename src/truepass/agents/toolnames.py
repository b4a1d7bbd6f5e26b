"""One name for a tool that each agent calls differently. Skills are written with Claude Code's names, so those lead."""

import re
from functools import cache
from importlib import import_module

from truepass.agents import HEADLESS
from truepass.agents.reader import is_shell_tool


@cache
def _common_names() -> dict[str, str]:
    tables = [import_module(f"truepass.agents.{agent}.tools").TOOLS for agent in HEADLESS]
    # `edit_file` is what many agents without a folder here call it.
    return {"edit_file": "Edit"} | {own.lower(): common for table in tables for own, common in table.items()}


def common_name(name: str) -> str:
    """Return Claude Code's name for a tool of any agent, or the name itself if it is not known."""
    return "Bash" if is_shell_tool(name) else _common_names().get(name.lower(), name)


def permissions_in(text: str) -> list[str]:
    """Split a list of tools such as `Bash(git log:*) Read, Write` into its entries."""
    return re.findall(r"[^\s,()\[\]'\"]+(?:\((?:[^()]|\([^()]*\))*\))?", text)
