"""The records of `knowledge.toml`. Texts that are searched for are regular expressions, and files are globs."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from truepass.repo.reading import text_in


class PackageManager(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    kind: str
    locks: tuple[str, ...]
    install: str
    """As a person would type it."""
    locked_install: str = ""
    """Installs just what the lock file says, and asks nothing."""
    installs_by_itself: bool = False
    lock_has: str = ""
    named_by: str = ""
    """Matches a manifest that chooses this manager."""
    tool: str = ""
    """Stands before a program of one of the project's packages."""
    before_flags: str = " "
    """Stands between a script's name and the flags for its program."""

    def lock_in(self, folder: Path) -> str:
        """Return the name of this manager's lock file in the folder, if there is one."""
        present = (lock for lock in self.locks if (folder / lock).exists())
        return next((lock for lock in present if not self.lock_has or self.lock_has in text_in(folder / lock)), "")


class ToolRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Gives a command for a folder of the project in which all of its conditions hold."""

    run: str = "{script}"
    """Its fields are those of `rules.py`, and the named groups of `has`."""
    flags: str = ""
    """For the program that the script runs."""
    kind: str = ""
    """The folder has a manifest of this kind."""
    needs: tuple[str, ...] = ()
    """It depends on one of these packages."""
    uses: str = ""
    """This one of the `programs` is found there. Its command becomes a field."""
    scripts: tuple[str, ...] = ()
    """Its `package.json` has a script of such a name."""
    targets: tuple[str, ...] = ()
    """Its Makefile has such a target."""
    files: tuple[str, ...] = ()
    """It has such a file, apart from `not_files`."""
    not_files: tuple[str, ...] = ()
    has: str = ""
    """The script matches this and not `lacks`. For a rule without a script, the file does."""
    lacks: str = ""
    beside: tuple[str, ...] = ()
    """It has such a file too."""
    tests: tuple[str, ...] = ()
    """It has such a test file."""
    anywhere: str = ""
    """One of those tests matches this. For a rule without `tests`, one of its sources does."""
    empties: bool = False
    """The command is only for a new database."""
    is_last_resort: bool = False
    """These tests are slow and need the whole app, so they are the check only of a project that has no others."""


class ServerRule(ToolRule, frozen=True, forbid_unknown_fields=True):
    """With neither a `kind` nor `targets`, it is about the `server_scripts`."""

    role: Literal["front", "back", "assets", "unknown"] = "back"
    build: str = ""
    port: int = 0
    """The framework's default."""
    port_in: tuple[str, ...] = ()
    """The files that may name another."""


class FileRouteRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    needs: tuple[str, ...]
    page: str
    """Matches a page's file, from its package's folder. The group `path` holds the route."""
    has: str = ""
    around: tuple[str, ...] = ()
    """The stems of the files that are part of every page in or below their folder."""
    beside: tuple[str, ...] = ()
    """The stems of those that are part of the page in their own folder."""
    has_dots: bool = False
    """A dot in a name stands for a slash."""


class CodeRouteRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    files: tuple[str, ...]
    marks: str
    """Matches a line of each file that is worth reading. It is for `git grep -E`."""
    route: str
    mount: str
    own_prefix: str = ""
    """Matches a router that is made with a prefix."""
    owner: str = ""
    """The router's name, where a declaration has none."""


class EnvFileSigns(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What shows who loads a part's `.env` files."""

    loading_packages: tuple[str, ...]
    """Frameworks that load them unasked."""
    loading_code: str
    """Matches a source file or a `package.json` that loads them."""
    compose: tuple[str, ...]
    instructions: tuple[str, ...]
    by_hand: str
    """Matches those of the `instructions` that have the user's shell load them."""


class Knowledge(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    not_the_product: str
    """Matches the name of a folder whose manifests are not about the product."""
    front_folders: tuple[str, ...]
    """Of several front ends, one in such a folder is the app."""
    server_scripts: tuple[str, ...]
    only_starts_others: str
    """Matches a script that is passed over, for the scripts that it starts."""
    runs_in_a_browser: str
    """Matches a script of tests that count as `is_last_resort`."""
    needs_containers: str
    """Matches a script that is never taken, since it may work on the user's own containers."""
    names_its_database: str
    """Matches a script that is never taken to migrate or seed, since no variable leads it to a side's database."""
    port_patterns: tuple[str, ...]
    ports_of_other_servers: tuple[int, ...]
    env_files: EnvFileSigns
    manifests: dict[str, tuple[str, ...]]
    drivers: dict[str, str]
    """For each kind of database server, what matches the names of its clients' packages."""
    managers: tuple[PackageManager, ...]
    checks: tuple[ToolRule, ...]
    servers: tuple[ServerRule, ...]
    programs: dict[str, tuple[ToolRule, ...]]
    generators: tuple[ToolRule, ...]
    migrations: tuple[ToolRule, ...]
    seeds: tuple[ToolRule, ...]
    file_runners: dict[str, str]
    file_routes: tuple[FileRouteRule, ...]
    code_routes: tuple[CodeRouteRule, ...]


@cache
def knowledge() -> Knowledge:
    with open(Path(__file__).with_suffix(".toml"), "rb") as file:
        return msgspec.convert(tomllib.load(file), Knowledge)


def managers_of(kind: str) -> list[PackageManager]:
    return [manager for manager in knowledge().managers if manager.kind == kind]


@cache
def node_locks() -> dict[str, str]:
    """Return the name of each of Node's lock files, with that of its package manager."""
    return {lock: manager.name for manager in managers_of("node") for lock in manager.locks}


def manager_in(folder: Path, kind: str) -> PackageManager | None:
    """Return the package manager that this very folder's manifest names, or else the one with a lock file there."""
    managers = managers_of(kind)
    manifest = "".join(text_in(folder / name) for name in knowledge().manifests.get(kind, ())[:1])
    named = (manager for manager in managers if manager.named_by and re.search(manager.named_by, manifest))
    return next(named, None) or next((manager for manager in managers if manager.lock_in(folder)), None)


def node_manager(root: Path, folder: str) -> PackageManager:
    """Return the package manager of the Node package in this folder."""
    around = (place for place in (root / folder, *(root / folder).parents) if place.is_relative_to(root))
    return next(filter(None, (manager_in(place, "node") for place in around)), managers_of("node")[-1])
