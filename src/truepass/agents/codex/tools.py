"""Codex's tools, each with Claude Code's name for it."""

TOOLS = {
    "web_search": "WebSearch",
    "spawn_agent": "Agent",
}
