"""Reading and checking `truepass.toml`, at the repository's root. Flags override it."""

import os
import re
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from truepass.core.errors import InputError
from truepass.core.masking import add_variables
from truepass.core.messages import LANGUAGES, say
from truepass.core.paths import repository_root
from truepass.core.textfile import pasted_line, read_text

if TYPE_CHECKING:
    from truepass.repo.roles import Role

FILE_NAME = "truepass.toml"
MODES = ("warn", "block", "strict")

_LARGEST = 256 * 2**10
_MOST_DOTS = 1000
"""The parser's time and memory grow with the square of a dotted key's parts."""
_LONGEST_WAIT = 20 * 86_400.0
"""Longer means "no limit" to whoever writes it, and would overflow timers that count milliseconds in 31 bits."""


class Settings(NamedTuple):
    mode: str = "block"
    """What the gate does about an unearned claim."""
    lang: str = "en"
    timeout: float = 600.0
    """Seconds allowed for one run of a command."""
    setup: tuple[str, ...] = ()
    """Shell commands run in each copy before the check."""
    teardown: tuple[str, ...] = ()
    env: Mapping[str, str] = MappingProxyType({})
    """Variables for each copy; `$NAME` in a value is expanded."""
    tests: tuple[str, ...] = ()
    """Patterns of files that are tests although their names do not say so."""
    sources: tuple[str, ...] = ()
    """Patterns of files that are product code although their names look like tests."""
    leave_out: tuple[str, ...] = ()
    """Patterns of ignored files that the copies do not need."""
    shared_servers: tuple[str, ...] = ()
    """Running servers that both sides may use: `HOST:PORT`, `PORT`, a socket's path, or `docker`."""
    writable: tuple[str, ...] = ()
    """Folders outside a copy that runs may change, such as a build tool's cache."""
    issue_folder: str = ".truepass/issues"
    """Where the records of issues are written, from the root."""

    def role(self, path: str) -> "Role":
        """Return what the file at this path from the root is for."""
        from truepass.repo.roles import role_of

        return role_of(path, tests=self.tests, sources=self.sources)


def project_root(folder: str = ".") -> str:
    """Return the root of the repository around the folder, or the folder itself where there is none."""
    return repository_root(folder) or os.path.realpath(folder)


def load(root: str | os.PathLike[str] | None) -> Settings:
    """Return the settings of the repository at `root`, or the defaults if it has none. Raises InputError."""
    if root is None or not os.path.lexists(path := os.path.join(root, FILE_NAME)):
        return Settings()
    values = {}
    for key, value in _table(path).items():
        name = key.lower().replace("-", "_")
        if name not in _READERS:
            raise InputError(f"{path}: unknown setting {key!r}. {_suggestion(name)}")
        if name in values:
            raise InputError(f"{path}: {name} is set twice, the second time as {key!r}. Keep one.")
        try:
            values[name] = _READERS[name](value)
        except ValueError as error:
            raise InputError(f"{path}: {key}: {error}") from error
    if folder := values.get("issue_folder"):
        from truepass.core.spelling import on_disk

        values["issue_folder"] = on_disk(root, folder)
    return Settings(**values)


def parse_duration(value: object) -> float:
    """Return the seconds in `90`, `1.5`, `"500ms"`, `"10m"` or `"1h"`, capped at 20 days. Raises ValueError."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(ms|s|m|h|)", str(value).strip().lower())
    if not found or float(found[1]) == 0:
        raise ValueError(f"expected a duration such as 90s or 10m, found {value!r}")
    seconds = float(found[1]) * {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}[found[2]]
    return min(max(seconds, 0.001), _LONGEST_WAIT)


def _table(path: str) -> dict[str, Any]:
    import tomllib

    text = read_text(path, limit=_LARGEST)
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > _MOST_DOTS:
            raise InputError(f"{path}:{number}: more than {_MOST_DOTS:,} dots in one line. Break it into several.")
    try:
        return tomllib.loads(text)
    except ValueError as error:
        hint = ""
        if pasted := pasted_line(text):
            _line, kind = pasted
            hint = f". {say(f'lint.syntax.{kind}')}"
        raise InputError(f"{path}: not valid TOML: {error}{hint}") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested too deeply. A setting is a value, a list or a table of values.") from error


def _suggestion(name: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, _READERS, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The settings are: {', '.join(_READERS)}."


def _one_of(choices: tuple[str, ...]) -> Callable[[object], str]:
    def read(value: object) -> str:
        if not isinstance(value, str) or value.strip().lower() not in choices:
            raise ValueError(f"expected one of {', '.join(choices)}, found {value!r}")
        return value.strip().lower()

    return read


def _texts(value: object) -> tuple[str, ...]:
    items: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and "\0" not in item for item in items):
        raise ValueError(f"expected text or a list of texts, found {value!r}")
    return tuple(item for item in items if item.strip())


def _servers(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    servers = tuple(text.strip() for text in _texts([str(item) if type(item) is int else item for item in items]))
    for text in servers:
        found = re.fullmatch(r"docker|[/@].+|(?:(?:[\w.-]+|\[[0-9a-fA-F:]+\]):)?([0-9]{1,5})", text)
        if not found or not 0 < int(found[1] or 1) < 2**16:
            raise ValueError(f'expected "HOST:PORT", a port, the path of a socket or "docker", found {text!r}')
    return servers


def _folder(value: object) -> str:
    path = os.path.normpath(value.strip().replace("\\", "/")) if isinstance(value, str) and "\0" not in value else "."
    parts = path.lower().split("/")
    if parts[0] in ("", ".", "..", "~") or ".git" in parts or parts[:2] == [".truepass", "local"]:
        raise ValueError(f'expected a folder inside the repository, such as ".claude", found {value!r}')
    return path


def _variables(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError(f'expected a table such as env = {{NAME = "value"}}, found {value!r}')
    for name, item in value.items():
        if not name or "=" in name or "\0" in f"{name}{item}" or not isinstance(item, str | int | float):
            raise ValueError(f"expected a variable's name with text or a number, found {name!r} = {item!r}")
    variables = {name: str(item).lower() if isinstance(item, bool) else str(item) for name, item in value.items()}
    add_variables(variables)
    return variables


_READERS: dict[str, Callable[[object], Any]] = {
    "mode": _one_of(MODES),
    "lang": _one_of(LANGUAGES),
    "timeout": parse_duration,
    "setup": _texts,
    "teardown": _texts,
    "env": _variables,
    "tests": _texts,
    "sources": _texts,
    "leave_out": _texts,
    "shared_servers": _servers,
    "writable": _texts,
    "issue_folder": _folder,
}
