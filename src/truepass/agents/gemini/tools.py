"""Gemini CLI's tools, each with Claude Code's name for it."""

TOOLS = {
    "run_shell_command": "Bash",
    "read_file": "Read",
    "write_file": "Write",
    "replace": "Edit",
    "glob": "Glob",
    "grep_search": "Grep",
    "web_fetch": "WebFetch",
    "google_web_search": "WebSearch",
    "activate_skill": "Skill",
    "invoke_agent": "Agent",
    "ask_user": "AskUserQuestion",
}
OWN_NAMES = {common: own for own, common in TOOLS.items()}
