"""The table `[app]` of `truepass.toml`: how the project's app is prepared, started and signed in to."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from truepass.core.matchers.acts import act_from
from truepass.core.matchers.page import Act, route_of
from truepass.core.messages import say
from truepass.repo.setting_values import (
    Reader,
    parse_duration,
    read_env_files,
    read_line,
    read_table,
    read_texts,
    read_variables,
)

APP = "app"
"""The name of the process that serves the pages."""


class AppProcess(NamedTuple):
    """One program of the app. Its commands are shell lines that run at the root of a side's copy."""

    name: str
    start: str
    ready: str = ""
    """A path that answers once it is up. Without one, an open port is enough."""
    port: int = 0
    """The port that the project's own files name for it. In a side's copy they name that side's port instead."""
    build: str = ""
    stop: str = ""
    timeout: float | None = None
    """Seconds to wait until it is ready."""


class Login(NamedTuple):
    path: str = "/"
    do: tuple[Act, ...] = ()
    """`$NAME` in what is typed stands for that variable."""

    def is_at(self, address: str) -> bool:
        """Whether a path is the login's own page. One at `/` is also the page that a visitor gets once signed in."""
        return route_of(self.path) == route_of(address) != ""


class App(NamedTuple):
    processes: tuple[AppProcess, ...]
    """In the order of their start. The last is named `app`."""
    setup: tuple[str, ...] = ()
    """Runs after the project's set-up, and only where the app is started."""
    teardown: tuple[str, ...] = ()
    env: Mapping[str, str] = MappingProxyType({})
    env_file: tuple[str, ...] = ()
    login: Login | None = None
    ignore: tuple[str, ...] = ()
    """CSS selectors of what `look` and `mockup` leave out."""
    other_ports: tuple[int, ...] = ()
    """No setting: further ports by which a check's own configuration means the app."""
    offline: tuple[str, ...] = ()
    """No setting: the migrations and seeds in `setup` that truepass found by itself."""


def read_app(table: object) -> App:
    """Raises ValueError."""
    values = read_table(table, _PROCESS | _AROUND)
    own = _process(APP, {key: values.pop(key) for key in _PROCESS if key in values})
    processes = (*values.pop("services", ()), own)
    ports = [process.port for process in processes if process.port]
    if len(set(ports)) < len(ports):
        raise ValueError(say("errors.settings.same_port"))
    return App(processes, **values)


def _process(name: str, values: Mapping[str, object]) -> AppProcess:
    if not values.get("start"):
        raise ValueError(say("errors.settings.no_start"))
    return AppProcess(name, **values)  # type: ignore[arg-type]


def _services(table: object) -> tuple[AppProcess, ...]:
    names = list(table) if isinstance(table, dict) else []
    if not names or any(name == APP or not re.fullmatch(r"[a-z][a-z0-9_]*", name) for name in names):
        raise ValueError(say("errors.settings.not_services"))

    def reader(name: str) -> Reader:
        return lambda value: _process(name, read_table(value, _PROCESS))

    return tuple(read_table(table, {name: reader(name) for name in names}).values())


def _path(value: object) -> str:
    if not read_line(value).startswith("/"):
        raise ValueError(say("errors.settings.not_a_path", value=value))
    return read_line(value)


def _port(value: object) -> int:
    if not re.fullmatch(r"[0-9]{2,5}", str(value)) or not 0 < int(str(value)) < 2**16:
        raise ValueError(say("errors.settings.not_a_port", value=value))
    return int(str(value))


def _acts(value: object) -> tuple[Act, ...]:
    return tuple(map(act_from, value if isinstance(value, list) else [value]))


def _login(table: object) -> Login:
    return Login(**read_table(table, {"path": _path, "do": _acts}))


_PROCESS: dict[str, Reader] = {
    "start": read_line,
    "ready": _path,
    "port": _port,
    "build": read_line,
    "stop": read_line,
    "timeout": parse_duration,
}
_AROUND: dict[str, Reader] = {
    "setup": read_texts,
    "teardown": read_texts,
    "env": read_variables,
    "env_file": read_env_files,
    "login": _login,
    "ignore": read_texts,
    "services": _services,
}
