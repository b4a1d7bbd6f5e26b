"""Reading and checking `truepass.toml`, at the repository's root. Flags override it."""

import os
import re
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from truepass.core.errors import InputError, format_described_in
from truepass.core.messages import LANGUAGES, say
from truepass.core.paths import repository_root
from truepass.core.textfile import decode_leniently, pasted_line, read_text, start_of
from truepass.repo.setting_values import (
    Reader,
    parse_duration,
    read_env_files,
    read_line,
    read_table,
    read_texts,
    read_variables,
)

if TYPE_CHECKING:
    from truepass.repo.app_settings import App
    from truepass.repo.roles import Role

FILE_NAME = "truepass.toml"
MODES = ("warn", "block", "strict")

_LARGEST = 256 * 2**10
_MOST_DOTS = 1000
"""The parser's time and memory grow with the square of a dotted key's parts."""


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
    env_file: tuple[str, ...] = ()
    """The `.env` files that are loaded for every command in a copy, from the root."""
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
    check: str = ""
    """The shell line that a bare `verify` runs, at the root."""
    app: "App | None" = None
    auto_control: bool = True
    """Whether the gate runs an agent's passing tests on the code before its fix."""

    def role(self, path: str) -> "Role":
        """Return what the file at this path from the root is for."""
        from truepass.repo.roles import role_of

        return role_of(path, tests=self.tests, sources=self.sources)


def project_root(folder: str = ".") -> str:
    """Return the root of the repository around the folder, or the folder itself where there is none."""
    return repository_root(folder) or os.path.realpath(folder)


@format_described_in("settings")
def load(root: str | os.PathLike[str] | None) -> Settings:
    """Return the settings of the repository at `root`, or the defaults if it has none. Raises InputError."""
    if root is None or not os.path.lexists(path := os.path.join(root, FILE_NAME)):
        return Settings()
    try:
        values = read_table(_table(path), _READERS)
    except ValueError as error:
        raise InputError(say("errors.at", place=path, problem=error)) from error
    if folder := values.get("issue_folder"):
        from truepass.core.spelling import on_disk

        values["issue_folder"] = on_disk(root, folder)
    return Settings(**values)


def stated_language(folder: str = ".") -> str:
    """Return the `lang` of the project around a folder, even from a file with errors, which are told in it."""
    try:
        text = decode_leniently(start_of(os.path.join(project_root(folder), FILE_NAME), _LARGEST))
    except OSError:
        return "en"
    # A `lang` below the first table's heading is that table's, such as a variable under [env].
    top_level = re.split(r"(?m)^[ \t]*\[", text, maxsplit=1)[0]
    found = re.search(rf"""(?im)^[ \t"']*lang[ \t"']*=[ \t"']*({"|".join(LANGUAGES)})\b""", top_level)
    return found[1].lower() if found else "en"


def _table(path: str) -> dict[str, Any]:
    import tomllib

    text = read_text(path, limit=_LARGEST)
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > _MOST_DOTS:
            raise InputError(say("errors.settings.too_many_dots", path=path, number=number, most_dots=_MOST_DOTS))
    try:
        return tomllib.loads(text)
    except ValueError as error:
        problem = say("errors.settings.not_toml", path=path, error=error)
        if pasted := pasted_line(text):
            _line, kind = pasted
            problem = say("errors.with_advice", problem=problem, advice=say(f"lint.syntax.{kind}"))
        raise InputError(problem) from error
    except RecursionError as error:
        raise InputError(say("errors.settings.too_deep", path=path)) from error


def _one_of(choices: tuple[str, ...]) -> Callable[[object], str]:
    def read(value: object) -> str:
        if not isinstance(value, str) or value.strip().lower() not in choices:
            raise ValueError(say("errors.settings.not_one_of", names=", ".join(choices), value=value))
        return value.strip().lower()

    return read


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(say("errors.settings.not_a_switch", value=value))
    return value


def _servers(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    servers = tuple(text.strip() for text in read_texts([str(item) if type(item) is int else item for item in items]))
    for text in servers:
        found = re.fullmatch(r"docker|[/@].+|(?:(?:[\w.-]+|\[[0-9a-fA-F:]+\]):)?([0-9]{1,5})", text)
        if not found or not 0 < int(found[1] or 1) < 2**16:
            raise ValueError(say("errors.settings.not_a_server", text=text))
    return servers


def _folder(value: object) -> str:
    path = os.path.normpath(value.strip().replace("\\", "/")) if isinstance(value, str) and "\0" not in value else "."
    parts = path.lower().split("/")
    if parts[0] in ("", ".", "..", "~") or ".git" in parts or parts[:2] == [".truepass", "local"]:
        raise ValueError(say("errors.settings.not_a_folder", value=value))
    return path


def _app(table: object) -> "App":
    # Imported here, because the hook reads the settings of projects that have no app too.
    from truepass.repo.app_settings import read_app

    return read_app(table)


_READERS: dict[str, Reader] = {
    "mode": _one_of(MODES),
    "lang": _one_of(LANGUAGES),
    "timeout": parse_duration,
    "setup": read_texts,
    "teardown": read_texts,
    "env": read_variables,
    "env_file": read_env_files,
    "tests": read_texts,
    "sources": read_texts,
    "leave_out": read_texts,
    "shared_servers": _servers,
    "writable": read_texts,
    "issue_folder": _folder,
    "check": read_line,
    "app": _app,
    "auto_control": _switch,
}
