"""The coding agents, a folder each. An agent's formats are known to its folder.

`transcripts.Transcript` reads any agent's conversation as the steps in `trace`. In an agent's folder, `transcript`
reads its records, `hook` speaks its dialect of hooks, `install` knows its settings and `headless` runs it. The tables
below say which folder has which. `userfolders` says where on this machine each agent keeps the user's files.
"""

AUDITED = ("claude", "codex", "gemini", "copilot", "opencode", "cursor", "pi")
"""These have `transcript`."""
GATED = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")
"""These also have `hook` and `install`."""
HEADLESS = ("claude", "codex", "gemini", "copilot", "opencode")
"""These also have `headless` and `tools`."""

SESSION_VARIABLES = (
    *("CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID"),
    "TRUEPASS_SESSION",
)
"""How an agent, or our plugin in it, tells the commands that it runs which conversation they belong to."""
