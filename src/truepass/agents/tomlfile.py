"""The TOML in which Codex and Gemini CLI keep settings and policies."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from truepass.core.errors import InputError
from truepass.core.textfile import read_text


def read_toml(path: Path) -> dict[str, Any]:
    """Return the file's table. It is empty if the file cannot be read, which the agent would complain of itself."""
    try:
        return tomllib.loads(read_text(path))
    except (InputError, tomllib.TOMLDecodeError, RecursionError):
        return {}


def toml_lines(table: Mapping[str, object]) -> str:
    """Return a table as TOML, one line a key, with inner tables written inline."""
    return "".join(f"{_key(key)} = {_value(value)}\n" for key, value in table.items())


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _value(key)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
