"""Copilot CLI's tools, each with Claude Code's name for it."""

TOOLS = {
    "bash": "Bash",
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "glob": "Glob",
    "grep": "Grep",
    "rg": "Grep",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "skill": "Skill",
    "task": "Agent",
    "ask_user": "AskUserQuestion",
}
