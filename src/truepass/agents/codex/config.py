"""Codex's `config.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from truepass.errors import InputError
from truepass.textfile import read_text


def read_config(path: Path) -> dict[str, Any]:
    """Empty if it cannot be read, which Codex would complain of itself."""
    try:
        return tomllib.loads(read_text(path))
    except (InputError, tomllib.TOMLDecodeError):
        return {}
