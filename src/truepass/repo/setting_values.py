"""Reading single values of `truepass.toml`. Each reader raises ValueError with what it expected."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from truepass.core.masking import add_variables
from truepass.core.masking.envfiles import is_env_file
from truepass.core.messages import Message, say

_LONGEST_WAIT = 20 * 86_400.0
"""Longer means "no limit" to whoever writes it, and would overflow timers that count milliseconds in 31 bits."""

Reader = Callable[[object], Any]


def read_table(table: object, readers: Mapping[str, Reader]) -> dict[str, Any]:
    """Return each setting of a table as its reader gives it. Case and dashes in a key do not matter."""
    if not isinstance(table, dict):
        raise ValueError(say("errors.settings.not_a_table", names=", ".join(readers)))
    values = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in readers:
            raise ValueError(say("errors.settings.unknown", key=key, suggestion=_suggestion(name, readers)))
        if name in values:
            raise ValueError(say("errors.settings.twice", name=name, key=key))
        try:
            values[name] = readers[name](value)
        except ValueError as error:
            raise ValueError(say("errors.at", place=key, problem=error)) from error
    return values


def _suggestion(name: str, names: Collection[str]) -> Message:
    from difflib import get_close_matches

    close = get_close_matches(name, names, n=1)
    return say("errors.did_you_mean", close=close[0]) if close else say("errors.settings.known", names=", ".join(names))


def parse_duration(value: object) -> float:
    """Return the seconds in `90`, `1.5`, `"500ms"`, `"10m"` or `"1h"`, capped at 20 days. Raises ValueError."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(ms|s|m|h|)", str(value).strip().lower())
    if not found or float(found[1]) == 0:
        raise ValueError(say("errors.settings.not_a_duration", value=value))
    seconds = float(found[1]) * {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}[found[2]]
    return min(max(seconds, 0.001), _LONGEST_WAIT)


def read_line(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError(say("errors.settings.not_text", value=value))
    return value.strip()


def read_texts(value: object) -> tuple[str, ...]:
    items: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and "\0" not in item for item in items):
        raise ValueError(say("errors.settings.not_texts", value=value))
    return tuple(item for item in items if item.strip())


def read_env_files(value: object) -> tuple[str, ...]:
    """Only a file of such a name has its secrets masked, and its paths and ports led to the copy."""
    paths = tuple(map(os.path.normpath, read_texts(value)))
    for path in paths:
        if path.startswith(("/", "../", "~")) or not is_env_file(os.path.basename(path)):
            raise ValueError(say("errors.settings.not_an_env_file", path=path))
    return paths


def read_variables(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError(say("errors.settings.not_variables", value=value))
    for name, item in value.items():
        if not name or "=" in name or "\0" in f"{name}{item}" or not isinstance(item, str | int | float):
            raise ValueError(say("errors.settings.not_a_variable", name=name, item=item))
    variables = {name: str(item).lower() if isinstance(item, bool) else str(item) for name, item in value.items()}
    add_variables(variables)
    return variables
