"""The coding agents, a folder each. Only these folders know an agent's formats.

`transcripts.Transcript` reads any agent's conversation as the steps in `trace`. In an agent's folder, `transcript`
reads its records, `hook` speaks its dialect of hooks, `install` knows its settings and `headless` runs it.
"""

AGENTS = ("claude", "codex", "gemini")
