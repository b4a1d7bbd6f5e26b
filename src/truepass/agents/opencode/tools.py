"""opencode's tools, each with Claude Code's name for it."""

TOOLS = {
    "bash": "Bash",
    "read": "Read",
    "write": "Write",
    "edit": "Edit",
    "apply_patch": "Edit",
    "glob": "Glob",
    "grep": "Grep",
    "webfetch": "WebFetch",
    "websearch": "WebSearch",
    "skill": "Skill",
    "task": "Agent",
    "question": "AskUserQuestion",
    "todowrite": "TodoWrite",
}
