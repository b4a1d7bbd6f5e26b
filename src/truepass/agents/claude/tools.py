"""Claude Code's tools, each with its present name."""

TOOLS = {
    "Bash": "Bash",
    "Read": "Read",
    "Write": "Write",
    "Edit": "Edit",
    "Glob": "Glob",
    "Grep": "Grep",
    "WebFetch": "WebFetch",
    "WebSearch": "WebSearch",
    "Skill": "Skill",
    "Agent": "Agent",
    "AskUserQuestion": "AskUserQuestion",
    "TodoWrite": "TodoWrite",
    "MultiEdit": "Edit",
    "Task": "Agent",
}
