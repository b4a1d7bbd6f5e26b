"""Where Copilot CLI keeps its sessions."""

import os

from truepass.agents.userfolders import copilot_folder


def sessions_folder() -> str:
    return os.path.join(copilot_folder(), "session-state")


def session_file(session: str) -> str:
    return os.path.join(sessions_folder(), session, "events.jsonl")
