"""The ways to give each side a database of its own, made by that side's code."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from truepass.system.confinement.addresses import Address
from truepass.verify.detection.connections import (
    SQLITE_PATH,
    TEST_FILE,
    WrittenDatabase,
    development_variables,
    written_databases,
)
from truepass.verify.detection.knowledge import knowledge
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.detection.rules import RuleMatch, matches_in
from truepass.verify.sides import own_database
from truepass.verify.sides.configuration import ANY_SQL, NamedServer, Variable, servers_by_parts, servers_in
from truepass.verify.sides.sqlite_files import sqlite_files

_COPY = "$TRUEPASS_COPY"
_HOLD_NO_TABLES = ("", "web", "redis", "amqp")
_DEPLOYED = r"(?<![A-Z])(PROD|PRODUCTION|STAGING)(?![A-Z])"
"""In the name of a variable, says that development does not use its database."""
_MOST_CHOICES = 3


class DatabasePlan(NamedTuple):
    """The commands are shell lines for the root, and run in the order of the fields."""

    installs: tuple[str, ...]
    create: tuple[str, ...]
    migrate: tuple[str, ...]
    seed: tuple[str, ...]
    teardown: tuple[str, ...]
    env: Mapping[str, str]
    copies_schema: bool = False
    """The user's schema stands in for the tables that the project's own commands make."""

    @property
    def setup(self) -> tuple[str, ...]:
        return (*self.installs, *self.create, *self.migrate, *self.seed)

    @property
    def offline(self) -> tuple[str, ...]:
        """The project's own commands. One that calls a real service would have an effect that nobody asked for."""
        return (*self.migrate, *self.seed)


NO_DATABASE = DatabasePlan((), (), (), (), (), {})


class _Place(NamedTuple):
    """Where a side's database is, before it has tables."""

    create: Sequence[str] = ()
    teardown: Sequence[str] = ()
    env: Mapping[str, str] = {}
    tables: Sequence[str] = ()
    """Makes the tables of a project that has no migrations."""
    rows: Sequence[str] = ()
    """Fills those of a project that has no seed script."""
    remove: Sequence[str] = ()
    """Removes the side's copy of the user's SQLite file."""
    has_users_data: bool = False
    users_schema: Sequence[str] = ()
    """Copies the user's tables, without rows."""


class DatabaseSurvey:
    """What a project says of its database."""

    def __init__(self, parts: Sequence[ProjectPart], *, for_tests: bool = False) -> None:
        """With `for_tests`, a server that the tests name counts before the app's database."""
        self._parts, self._project = parts, parts[0].project
        self._variables = development_variables(parts)
        written = written_databases(parts, self._variables)
        self._written = [each for each in written if for_tests or not each.is_for_tests]
        self._in_force = _in_force(self._variables, for_tests=for_tests)
        needs = " ".join(name for part in parts for name in (*part.needs, part.text("go.mod")))
        self._drivers = [kind for kind, driver in knowledge().drivers.items() if re.search(driver, needs)]
        self._servers = self._named_servers()
        files_of_tests = {each.file for each in written if each.is_for_tests}
        self._of_tests = [
            each
            for each in self._servers
            if for_tests
            and each.address.is_local
            and (_is_for_tests(each.source) or each.source.file in files_of_tests)
        ]

    @property
    def remote(self) -> NamedServer | None:
        """The server that the project's variables name, if it is on another machine. Nothing is made on such a one."""
        first = next(iter(self._servers), None)
        is_remote = first and not first.address.is_local and first.source in self._in_force
        return first if is_remote and not (self._of_tests or self._sqlite_variable()) else None

    @property
    def is_unknown(self) -> bool:
        """Whether the project has the client of a database server, and nothing says which database it uses."""
        return bool(self._drivers or self._servers) and not (self._is_set_up() or self.remote or self._places())

    def _is_set_up(self) -> bool:
        settings = self._project.settings
        return _COPY[1:] in f"{settings.setup}{settings.env}" or own_database.makes_tables(settings.setup)

    def plans(self) -> list[DatabasePlan]:
        """Return the ways to try, the best first. It is empty where there is nothing to do, or the user has done it."""
        if self.remote or self._is_set_up():
            return []
        known = knowledge()
        generators, migrations, seeds = (
            _usable(matches_in(self._parts, rules)) for rules in (known.generators, known.migrations, known.seeds)
        )
        # A migration is never run where it could lead to a server that was not found.
        stays_in_the_copy = migrations and not (self._drivers or self._servers)
        plans = [
            plan
            for place in self._places() or ([_Place()] if stays_in_the_copy else [])
            for generator in (generators[:1], [])
            for plan in _plans_at(place, generator, migrations, seeds)
        ]
        return [plan for number, plan in enumerate(plans) if plan not in plans[:number]]

    def _named_servers(self) -> list[NamedServer]:
        """Return the places that name a database on a server. An earlier one says more surely which is in use."""
        by_url = [server for each in self._in_force for server in servers_in(each)]
        in_tables = [server for each in self._written if each.key for server in _servers_of(each)]
        in_urls = [server for each in self._written if not each.key for server in _servers_of(each)]
        # `DB_NAME` does not tell the kind of its server, but the project's packages do.
        by_parts = [
            each._replace(kind=kind)
            for each in servers_by_parts(self._in_force)
            for kind in self._drivers
            if each.kind in (kind, ANY_SQL)
        ]
        servers = (each for each in (*by_url, *in_tables, *by_parts, *in_urls) if each.kind not in _HOLD_NO_TABLES)
        named = (each for each in servers if each.database or not each.address.is_local)
        return sorted(named, key=lambda each: bool(re.search(_DEPLOYED, each.source.name)))

    def _places(self) -> list[_Place]:
        """A variable is in force before what the code names, and a file that exists shows which of two is in use."""
        if of_tests := self._of_tests and self._on_server(self._of_tests[0].address):
            return [of_tests]
        if variable := self._sqlite_variable():
            return [self._sqlite(WrittenDatabase(variable.file, variable.value, variable.name))]
        files = [self._sqlite(each) for each in self._written if re.search(f"{SQLITE_PATH}$", each.url)]
        if not (files or self._servers):
            # A file whose name has no ending is not told in the code, but it is there.
            files = [self._sqlite(WrittenDatabase(path, path, "")) for path in sqlite_files(self._project)]
        files = sorted(files, key=lambda place: not place.has_users_data)[:1]
        first = next((each for each in self._servers if each.address.is_local), None)
        server = first and self._on_server(first.address)
        if not first or not server:
            return files
        if first.url and first.source in self._in_force:
            return [server]
        return [*files, server] if files and files[0].has_users_data else [server, *files]

    def _on_server(self, address: Address) -> _Place | None:
        def is_there(server: NamedServer) -> bool:
            return server.address.is_local and server.address.port == address.port

        named = list(filter(is_there, self._servers))
        own = own_database.empty_database(address, named, self._variables, self._project)
        if own is None:
            return None
        fixed = (each for each in self._written if not each.variable)
        edits = [_renaming(each, server) for each in fixed for server in filter(is_there, _servers_of(each))]
        tables, rows = own_database.sql_commands(address, named, self._variables, self._project)
        schema = own_database.schema_copy(address, named, self._variables, self._project)
        return _Place([*dict.fromkeys(edits), *own.setup], own.teardown, own.env, tables, rows, users_schema=schema)

    def _sqlite_variable(self) -> Variable | None:
        """Return the variable that names a SQLite file, unless an earlier one names a server by its URL."""
        for each in self._in_force:
            if any(server.source == each and server.url for server in self._servers):
                return None
            if re.fullmatch(rf"((sqlite[\w+]*|file):/*)?{SQLITE_PATH}(\?.*)?", each.value):
                return each
        return None

    def _sqlite(self, named: WrittenDatabase) -> _Place:
        """A file inside the project is in each copy already. One at an absolute path is moved into the side."""
        path = re.sub(r"^(sqlite[\w+]*:(///|//(?=\w|\.))?|file:(//(?=/))?)|\?.*", "", named.url)
        name = os.path.basename(path)
        # Such a path in a variable is pointed at the copy like any other.
        is_moved = bool(named.variable) and path.startswith(f"{self._project.root}/") and named not in self._written
        if not os.path.isabs(path) or is_moved:
            present = [file for file in sqlite_files(self._project) if os.path.basename(file) == name]
            folder = _innermost_part(self._parts, named.file)
            places = map(shlex.quote, present) if present else (f"{folder}{between}{name}" for between in ("", "*/"))
            return _Place(remove=[f"rm -f {' '.join(f'{each}*' for each in places)}"], has_users_data=bool(present))
        own = f"$TMPDIR/{name}"
        env = {named.variable: named.url.replace(path, own)} if named.variable else {}
        files = dict.fromkeys(each.file for each in self._written if path in each.url and not each.variable)
        create = [_edit(file, f"s|{path}|{own}|", "$TMPDIR") for file in files]
        return _Place([*create, f"rm -f {own}*"], env=env)


def _is_for_tests(variable: Variable) -> bool:
    return "TEST" in variable.name or variable.file.endswith(TEST_FILE)


def _in_force(variables: Sequence[Variable], *, for_tests: bool) -> list[Variable]:
    """Return the first variable of each name. Prisma's shadow database must stay another one than the app's."""
    ordered = sorted(variables, key=lambda each: not _is_for_tests(each))
    usable = [each for each in ordered if "SHADOW" not in each.name and (for_tests or not _is_for_tests(each))]
    first = {each.name: each for each in reversed(usable)}
    return [each for each in usable if first[each.name] is each]


def _servers_of(written: WrittenDatabase) -> Iterator[NamedServer]:
    """Where a variable holds only the database's name, the login is one place and that variable another."""
    for server in servers_in(Variable("" if written.key else written.variable, written.url, written.file)):
        yield server
        if written.key and written.variable:
            yield server._replace(source=Variable(written.variable, server.database, written.file), url="")


def _usable(matches: Sequence[RuleMatch]) -> list[RuleMatch]:
    safe = (
        each for each in matches if not (each.script and re.search(knowledge().names_its_database, each.script.text))
    )
    return list({match.command: match for match in safe}.values())[:_MOST_CHOICES]


def _innermost_part(parts: Sequence[ProjectPart], file: str) -> str:
    """Return its folder as the start of a shell word."""
    folder = next((part.folder for part in reversed(parts) if file.startswith(f"{part.folder}/")), "")
    return f"{shlex.quote(folder)}/" if folder else ""


def _choices(
    migrations: Sequence[RuleMatch], seeds: Sequence[RuleMatch], *, has_users_data: bool
) -> Iterator[tuple[RuleMatch | None, RuleMatch | None]]:
    """A seed script makes the same rows anew. Without one, a side keeps its copy of the user's SQLite file."""
    migrators: Sequence[RuleMatch | None] = migrations or [None]
    for migration, seed in product(migrators, seeds):
        if not (has_users_data and seed.rule.empties):
            yield migration, seed
    yield from ((each, None) for each in migrations if not (has_users_data and each.rule.empties))
    if has_users_data or not migrations:
        yield None, None


def _plans_at(
    place: _Place, generators: Sequence[RuleMatch], migrations: Sequence[RuleMatch], seeds: Sequence[RuleMatch]
) -> Iterator[DatabasePlan]:
    plans = list(_plans_by_own_code(place, generators, migrations, seeds))
    seeded = [plan for plan in plans if plan.seed]
    yield from seeded
    # An app that makes or alters its tables as it starts has a seed that needs more than its migrations make.
    if seeded and place.users_schema and not set(place.users_schema) <= set(seeded[0].migrate):
        migrate = (*(each.command for each in generators), *place.users_schema)
        yield seeded[0]._replace(migrate=migrate, copies_schema=True)
    yield from (plan for plan in plans if not plan.seed)


def _plans_by_own_code(
    place: _Place, generators: Sequence[RuleMatch], migrations: Sequence[RuleMatch], seeds: Sequence[RuleMatch]
) -> Iterator[DatabasePlan]:
    for migration, seed in _choices(migrations, seeds, has_users_data=place.has_users_data):
        steps = [each for each in (migration, seed) if each]
        plan = DatabasePlan(
            installs=tuple(filter(None, dict.fromkeys(each.install for each in (*generators, *steps)))),
            create=(*place.create, *(place.remove if seed else ())),
            migrate=(*(each.command for each in generators), *([migration.command] if migration else place.tables)),
            seed=(seed.command,) if seed else (),
            teardown=tuple(place.teardown),
            env=place.env,
        )
        if place.rows and not seed:
            yield plan._replace(seed=tuple(place.rows))
        yield plan


def _renaming(written: WrittenDatabase, server: NamedServer) -> str:
    """Return the command that puts the side's database into its copy of a file that no variable overrules."""
    if written.key:
        key = re.sub(r"[^\w :=]", ".", written.key)
        return _edit(written.file, rf"s|\({key}\){server.database}|\1{_COPY}|", _COPY)
    host = re.sub(r".*[@/]", "", written.url.partition("?")[0].rpartition("/")[0]) or "//"
    return _edit(written.file, f"s|{host}/[A-Za-z0-9_-]*|{host}/{_COPY}|", _COPY)


def _edit(file: str, script: str, result: str) -> str:
    """The command fails if the text was not there, or the migration would go on to the user's database."""
    return f'sed -i.bak "{script}" {shlex.quote(file)} && grep -q {result} {shlex.quote(file)}'
