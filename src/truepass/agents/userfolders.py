"""Where each agent keeps what is the user's: settings, login, skills and transcripts.

The paths are text, since the hook reads them and does without `pathlib`.
"""

import os

XDG_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
}
"""Where each variable points in the home when it is not set."""


def claude_folder() -> str:
    return _named_by("CLAUDE_CONFIG_DIR", "~/.claude")


def codex_folder() -> str:
    return _named_by("CODEX_HOME", "~/.codex")


def gemini_folder() -> str:
    return os.path.join(_named_by("GEMINI_CLI_HOME", "~"), ".gemini")


def copilot_folder() -> str:
    return _named_by("COPILOT_HOME", "~/.copilot")


def opencode_folder(variable: str) -> str:
    """Return opencode's folder under one of the `XDG_FOLDERS`."""
    return os.path.join(_named_by(variable, f"~/{XDG_FOLDERS[variable]}"), "opencode")


def _named_by(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))
