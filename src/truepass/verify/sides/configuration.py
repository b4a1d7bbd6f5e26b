"""What a project's variables and configuration files lead to outside it: servers, mirrors and data."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from truepass.core.masking.envfiles import env_files_in, is_env_file, variables_in
from truepass.repo.copies.original import Original
from truepass.repo.git import split_paths
from truepass.repo.reading import text_in
from truepass.system.confinement.addresses import Address, socket_address

POSTGRES = "postgres"
ANY_SQL = "sql"
"""A database that is named by a host and an unusual port alone."""

_DATABASE_PORTS = {
    POSTGRES: 5432,
    "mysql": 3306,
    "mariadb": 3306,
    "mongodb": 27017,
    "redis": 6379,
    "mssql": 1433,
    "sqlserver": 1433,
    "amqp": 5672,
    "clickhouse": 9000,
    "cockroachdb": 26257,
    "neo4j": 7687,
    "bolt": 7687,
    "libsql": 443,
}
_OTHER_PORTS = {"https": 443, "http": 80, "socks": 1080}
_URL = re.compile(r"""(?i)(?<![a-z0-9+])([a-z][a-z0-9+]{1,30})://[^\s'"`<>]*""")
_KEYWORDS = re.compile(r"(?i)\bhost=([\w./-]+)[^'\"\n]{0,200}?\bport=(\d+)")
_STORE_WORD = (
    r"(^|_)(PG|DB|DATABASE|POSTGRES(QL)?|MYSQL|MARIADB|MONGO(DB)?|REDIS|SUPABASE|TURSO|UPSTASH|ELASTIC(SEARCH)?"
    r"|OPENSEARCH|CLICKHOUSE|COUCHDB|INFLUX(DB)?|MEILI(SEARCH)?|QDRANT|PINECONE|WEAVIATE|CONVEX|DYNAMODB)(_|HOST)"
)
_FOR_PACKAGES = r"(?i)proxy|registr|index|mirror|find.links|channel|_host$|endpoint$|dist.server"
_MIRROR_VARIABLE = (
    r"(?i)(https?|all|ftp|go)_?proxy|goproxy|gosumdb|hf_endpoint"
    r"|(npm|pnpm|yarn|bun|corepack|pip|uv|pdm|poetry|cargo|rustup|conda|mamba|playwright|composer|bundle|gem)_.*"
)
_MIRROR_FILES = """
    .npmrc .yarnrc .yarnrc.yml .bunfig.toml bunfig.toml pip.conf .pip/pip.conf .config/pip/pip.conf uv.toml
    .config/uv/uv.toml .cargo/config.toml .cargo/config .config/go/env .m2/settings.xml .condarc .gemrc
    .bundle/config .gitconfig .curlrc
"""
_CONFIGURATION_FILES = """
    *config* *settings* *.ini *.properties knexfile.* database.* db.* config/* */settings.py */settings/*.py
    src/main/resources/application* src/test/resources/application*
"""
_MOST_FILES = 100
_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(?:export +)?(\w+) *= *(?:"([^"\n]*)"|'([^'\n]*)'|(\S*))""")


class Variable(NamedTuple):
    name: str
    value: str
    file: str = ""
    """From the root; empty for the environment."""

    def __str__(self) -> str:
        return f"{self.name} ({self.file})" if self.name and self.file else self.name or self.file


class NamedServer(NamedTuple):
    address: Address
    kind: str
    """A database's, as the scheme of its URL begins; else empty."""
    source: Variable
    """Its `name` is empty where the server stands in a file or a command, and not in a variable."""
    url: str = ""
    database: str = ""


class Configuration(NamedTuple):
    variables: list[Variable]
    """The environment's, then those of each `.env` file."""
    texts: list[Variable]
    """Configuration files and command lines, whole and without a name."""
    env_files: list[str]

    def servers(self) -> list[NamedServer]:
        found = [server for each in (*self.variables, *self.texts) for server in servers_in(each)]
        return found + list(servers_by_parts(self.variables))

    def paths(self) -> list[str]:
        """The absolute paths that a variable holds, by themselves or in a URL such as `sqlite:////var/app.db`."""
        values = (re.fullmatch(r"(?:[\w+:]+:/*)?(/[^/:?][^:?]*)(?:\?.*)?", each.value) for each in self.variables)
        return list(dict.fromkeys(os.path.normpath(found[1]) for found in values if found))


def read_configuration(original: Original, cwd: Path, commands: Sequence[str]) -> Configuration:
    root, places = original.root, dict.fromkeys((cwd, original.root))
    near = (os.path.relpath(folder / name, root) for folder in places for name in sorted(env_files_in(str(folder))))
    tracked = split_paths(original.store.git("ls-files", "-z", "--", "*.env", "*.env.*"))
    further = (path for path in (*original.snapshot.extras, *tracked) if is_env_file(os.path.basename(path)))
    env_files = list(dict.fromkeys((*near, *further)))
    variables = [Variable(name, value) for name, value in original.env.items() if name not in ("PWD", "OLDPWD", "_")]
    for file in env_files:
        # Of the ways to read a line, the first is the usual one.
        values = dict(reversed(list(variables_in(str(root / file)))))
        known = {**values, **original.env}
        variables += [Variable(name, expanded(value, known), file) for name, value in reversed(values.items())]
    files = [file for folder in places for pattern in _CONFIGURATION_FILES.split() for file in folder.glob(pattern)]
    texts = [Variable("", text_in(file), str(file.relative_to(root))) for file in files[:_MOST_FILES]]
    return Configuration(variables, [*texts, *(Variable("", line) for line in commands)], env_files)


def expanded(value: str, variables: Mapping[str, str]) -> str:
    """With `$NAME` and `${NAME}` filled in where they are known."""
    return re.sub(r"\$(\w+)|\$\{(\w+)\}", lambda found: variables.get(found[1] or found[2], found[0]), value)


def with_values(text: str, values: Mapping[str, str]) -> str:
    """A `.env` file's text, with other values for those of its variables that are among these."""

    def assigned(found: re.Match[str]) -> str:
        if found[1] not in values or not found.lastindex:
            return found[0]
        start, end = (place - found.start() for place in found.span(found.lastindex))
        return found[0][:start] + values[found[1]] + found[0][end:]

    return _ASSIGNMENT.sub(assigned, text)


def servers_in(source: Variable) -> Iterator[NamedServer]:
    for found in _URL.finditer(source.value):
        with suppress(ValueError):
            yield from _servers_of_url(found[0], found[1].lower(), source)
    for host, port in _KEYWORDS.findall(source.value):
        yield NamedServer(address_of(host, int(port)), POSTGRES, source)
    if not source.name and re.search(r"(?i)database|knexfile|ormconfig|settings|(^|/)db\.", source.file):
        hosts = re.findall(r"""(?i)\bhost['"]? *[:=] *['"]?([\w-]+\.[\w.-]+)['"]?,?\s""", source.value)
        ports = re.findall(r"""(?i)\bport['"]? *[:=] *['"]?(\d+)""", source.value)
        yield from (
            NamedServer(Address(host, int(port)), ANY_SQL, source) for host in hosts[:20] for port in ports[:20]
        )


def servers_by_parts(variables: Sequence[Variable]) -> Iterator[NamedServer]:
    """Such as `DB_HOST` with `DB_PORT` and `DB_NAME`. The `source` is the variable that names the database."""
    known = {each.name: each for each in reversed(variables) if each.value}
    parts = (re.fullmatch(r"(.*?)(HOST|DATABASE|NAME|DB)", name) for name in known)
    for prefix in dict.fromkeys(found[1] for found in parts if found and re.search(_STORE_WORD, f"{found[1]}HOST")):
        host, port = (known[prefix + part].value if prefix + part in known else "" for part in ("HOST", "PORT"))
        name = next((known[prefix + part] for part in ("DATABASE", "NAME", "DB") if prefix + part in known), None)
        kind = _kind_of(prefix.lower().replace("pg", POSTGRES).replace("mongo_", "mongodb"))
        kinds = [each for each, usual in _DATABASE_PORTS.items() if each == kind or (not kind and str(usual) == port)]
        for each in kinds[:1] or ([ANY_SQL] if port.isdigit() else [POSTGRES, "mysql"]):
            address = address_of(host, int(port) if port.isdigit() else _DATABASE_PORTS[each])
            yield NamedServer(address, each, name or known[f"{prefix}HOST"], database=name.value if name else "")


def address_of(host: str, port: int) -> Address:
    """PostgreSQL's clients take a folder for a host, and find the socket in it."""
    if host.startswith("/"):
        return socket_address(host if host.endswith(".sock") else f"{host}/.s.PGSQL.{port}")
    return Address(host or "localhost", port)


def mirrors_and_proxies(original: Original, cwd: Path, configuration: Configuration) -> list[Address]:
    env = original.env
    texts = [
        value if "://" in value else f"http://{value}"
        for name, value in env.items()
        if re.fullmatch(_MIRROR_VARIABLE, name) and re.search(_FOR_PACKAGES, name)
    ]
    places = dict.fromkeys((cwd, original.root, Path(original.home), Path("/etc")))
    files = [folder / name for folder in places for name in _MIRROR_FILES.split()]
    files += [Path(env[name]) for name in ("PIP_CONFIG_FILE", "UV_CONFIG_FILE", "NPM_CONFIG_USERCONFIG") if name in env]
    texts += map(text_in, files)
    manifests = [text_in(cwd / name) for name in ("pyproject.toml", "Pipfile", "requirements.txt")]
    for text in (*manifests, *(each.value for each in configuration.texts if not each.file)):
        texts += re.findall(r"""(?:(?:registry|index-url|--proxy)[ ="']+|(?=\bhttp\S+/simple\b))(\S+)""", text)
    lines = (re.sub(r"[,|]", " ", text) for text in texts)
    return [server.address for line in lines for server in servers_in(Variable("", line)) if not server.kind]


def display_of(env: Mapping[str, str]) -> list[Address]:
    """Where it is no socket of the usual name: over TCP, as ssh forwards it, and the agent that holds ssh's keys."""
    found = [
        Address(path=env[name]) for name in ("SSH_AUTH_SOCK", "WAYLAND_DISPLAY") if os.path.isabs(env.get(name, ""))
    ]
    if display := re.fullmatch(r"([\w.-]*):(\d+)(\.\d+)?", env.get("DISPLAY", "")):
        found.append(Address(display[1] or "localhost", 6000 + int(display[2])))
    return found


def _servers_of_url(url: str, scheme: str, source: Variable) -> Iterable[NamedServer]:
    kind, parts = _kind_of(scheme), urlsplit(url)
    usual = _DATABASE_PORTS.get(kind) or next((port for name, port in _OTHER_PORTS.items() if name in scheme), 0)
    if not usual:
        return []
    if not kind and re.search(_STORE_WORD, source.name):
        kind = "web"
    query = {name: values[-1] for name, values in parse_qs(parts.query).items()} if kind else {}
    found = []
    for place in parts.netloc.rpartition("@")[2].split(","):
        named = urlsplit(f"//{place.partition(';')[0]}")
        host = query.get("host") or (unquote(place) if place.startswith("%2") else named.hostname or "")
        address = address_of(host, int(query.get("port") or named.port or usual))
        found.append(NamedServer(address, kind, source, url, unquote(parts.path[1:]) or parts.username or ""))
    return found


def _kind_of(scheme: str) -> str:
    return next((kind for kind in _DATABASE_PORTS if kind in scheme), "")
