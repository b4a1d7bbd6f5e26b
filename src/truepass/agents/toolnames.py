"""One name for a tool that each agent calls differently. Skills are written with Claude Code's names, so those lead."""

import re

from truepass.agents.reader import is_shell_tool

GEMINI = {
    "Bash": "run_shell_command",
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "replace",
    "Glob": "glob",
    "Grep": "grep_search",
    "WebFetch": "web_fetch",
    "WebSearch": "google_web_search",
    "Skill": "activate_skill",
    "Agent": "invoke_agent",
    "AskUserQuestion": "ask_user",
}
_OTHERS = {"multiedit": "Edit", "edit_file": "Edit", "web_search": "WebSearch", "task": "Agent", "spawn_agent": "Agent"}
_COMMON = {own.lower(): name for name, gemini in GEMINI.items() for own in (name, gemini)} | _OTHERS


def common_name(name: str) -> str:
    """Return Claude Code's name for a tool of any agent, or the name itself if it is not known."""
    return "Bash" if is_shell_tool(name) else _COMMON.get(name.lower(), name)


def permissions_in(text: str) -> list[str]:
    """Split a list of tools such as `Bash(git log:*) Read, Write` into its entries."""
    return re.findall(r"[^\s,()\[\]'\"]+(?:\((?:[^()]|\([^()]*\))*\))?", text)
