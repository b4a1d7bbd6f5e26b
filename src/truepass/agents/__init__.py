"""The coding agents, a folder each. Only these folders know an agent's formats."""

AGENTS = ("claude", "codex", "gemini")
