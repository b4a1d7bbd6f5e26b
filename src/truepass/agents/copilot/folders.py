"""Where Copilot CLI keeps its sessions."""

import os


def sessions_folder() -> str:
    return os.path.join(os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot"), "session-state")


def session_file(session: str) -> str:
    return os.path.join(sessions_folder(), session, "events.jsonl")
