"""Which servers a side may reach, and which of the others its commands can be seen beforehand to want."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.repo.copies.original import Original
from truepass.shell import parse
from truepass.system.confinement.addresses import Address, socket_address
from truepass.system.confinement.listeners import all_listeners
from truepass.system.confinement.rules import OwnDatabase, ServerRules
from truepass.verify.sides import containers
from truepass.verify.sides.configuration import (
    POSTGRES,
    Configuration,
    NamedServer,
    Variable,
    address_of,
    display_of,
    mirrors_and_proxies,
    servers_by_parts,
    servers_in,
)

ENGINE = "docker"
"""Stands for the container engine among the shared servers."""


class _DatabaseClient(NamedTuple):
    kind: str
    usual_port: int
    port_flag: str
    host_variable: str = ""
    port_variable: str = ""


_CLIENTS = {
    **dict.fromkeys(("createdb", "dropdb", "psql"), _DatabaseClient(POSTGRES, 5432, "-p", "PGHOST", "PGPORT")),
    **dict.fromkeys(
        ("mysql", "mysqladmin", "mariadb"), _DatabaseClient("mysql", 3306, "-P", "MYSQL_HOST", "MYSQL_TCP_PORT")
    ),
    "mongosh": _DatabaseClient("mongodb", 27017, "--port"),
    "redis-cli": _DatabaseClient("redis", 6379, "-p"),
}
_INSISTS_ON_TLS = r"(?i)ssl(mode)?=(require|verify|true|1)|channel_binding=require"


class Servers:
    """The servers that were up, and those that the project named, when a `verify` began."""

    def __init__(
        self,
        original: Original,
        cwd: Path,
        configuration: Configuration,
        commands: Sequence[str],
        shared: Sequence[str],
    ) -> None:
        self.named = [*configuration.servers(), *_asked_by_clients(commands, original.env)]
        self._variables, self._commands = configuration.variables, commands
        self._shares_engine = ENGINE in shared
        self._folders = list(dict.fromkeys((cwd, original.root)))
        engine = [server.address for server in servers_in(Variable("", _engine_url(original.env)))]
        may_ask_engine = self._shares_engine or containers.needs_engine(commands, self._folders)
        mirrors = tuple(mirrors_and_proxies(original, cwd, configuration))
        self._rules = ServerRules(
            up=tuple(all_listeners()),
            remote=tuple({each.address: None for each in self.named if each.kind and not each.address.is_local}),
            open=(*mirrors, *display_of(original.env), *(engine if may_ask_engine else ())),
            mirrors=mirrors,
            shared=tuple(shared_address(text) for text in shared if text != ENGINE),
            containers=may_ask_engine,
        )

    def rules_for(self, name: str, env: Mapping[str, str], setup: Sequence[str]) -> ServerRules:
        """Return the rules for the copy of this name. A server on which it gets a database of its own is opened."""
        own = self._with_own_database(name, env, setup)
        # We can read which database is asked for only where the client may speak in the clear.
        secure = {each.address for each in own if re.search(_INSISTS_ON_TLS, f"{each.url} ssl={env.get('PGSSLMODE')}")}
        watched = [each.address for each in own if self._is_local_postgres(each) and each.address not in secure]
        opened = [each.address for each in own if each.address not in watched]
        return self._rules._replace(
            open=(*self._rules.open, *self._with_ports_of_sockets(opened)),
            own_database=OwnDatabase(
                name, self._with_ports_of_sockets(watched), frozenset(each.database for each in self.named)
            ),
        )

    def users_container(self) -> str | None:
        return None if self._shares_engine else containers.users_container(self._commands, self._folders)

    def evidently_wanted(self, rules: ServerRules, overridden: Sequence[str]) -> Address | None:
        """Return a closed server that a command or the configuration names, but for `overridden` variables."""
        named = [server.address for server in self.named if server.source.name not in overridden]
        text = "\n".join(self._commands)
        named += [Address("localhost", int(port)) for port in re.findall(r"(?:localhost|127\.0\.0\.1):(\d+)", text)]
        return next((closed for closed in rules.closed() for address in named if address.covers(closed)), None)

    def naming(self, address: Address) -> list[NamedServer]:
        """Return the places where the project names this server, variables first."""
        same = (each for each in self.named if each.address.covers(address) or _is_same_local(each.address, address))
        return sorted(same, key=lambda server: not server.source.name)

    def _with_own_database(self, name: str, env: Mapping[str, str], setup: Sequence[str]) -> list[NamedServer]:
        """Return the database servers that the variables or the set-up name together with the copy's name."""
        variables = [Variable(*pair) for pair in env.items()]
        own = [server for each in variables if name in each.value for server in servers_in(each)]
        own += [each for each in servers_by_parts([*variables, *self._variables]) if name in each.database]
        own += _asked_by_clients([line for line in setup if "TRUEPASS_COPY" in line], env)
        return [server for server in own if server.kind]

    def _is_local_postgres(self, server: NamedServer) -> bool:
        sockets = (listener.address for listener in self._rules.up if ".s.PGSQL." in listener.address.path)
        return server.address.is_local and (server.kind == POSTGRES or any(map(server.address.covers, sockets)))

    def _with_ports_of_sockets(self, servers: Sequence[Address]) -> tuple[Address, ...]:
        """A local database has a port and a socket, and each client picks one."""
        ports = (Address("localhost", server.port) for server in servers if server.path and server.port)
        return tuple(dict.fromkeys((*servers, *ports)))


def shared_address(text: str) -> Address:
    """Return the address for an entry of the setting `shared_servers`, which has been checked."""
    if text.startswith(("/", "@")):
        return socket_address(text)
    host, _, port = text.rpartition(":")
    return Address(host.strip("[]") or "localhost", int(port))


def _is_same_local(one: Address, other: Address) -> bool:
    return one.port == other.port != 0 and one.is_local and other.is_local


def _engine_url(env: Mapping[str, str]) -> str:
    """Return DOCKER_HOST in a form that `servers_in` reads."""
    return re.sub(r"^unix://(.*)", r"host=\1 port=0", env.get("DOCKER_HOST", "")).replace("tcp://", "http://")


def _asked_by_clients(commands: Sequence[str], env: Mapping[str, str]) -> Iterator[NamedServer]:
    """Yield the servers to which the commands send database clients such as psql."""
    for simple in (simple for line in commands for simple in parse(line).commands if simple.program in _CLIENTS):
        client = _CLIENTS[simple.program]
        source = Variable(
            "", " ".join(env.get(word.strip("${}"), word) if "$" in word else word for word in simple.words)
        )
        if by_url := list(servers_in(source)):
            yield from by_url
            continue
        host = _option(source.value, "-h", "--host") or env.get(client.host_variable, "")
        port = _option(source.value, client.port_flag, "--port") or env.get(client.port_variable, "")
        yield NamedServer(address_of(host, int(port) if port.isdigit() else client.usual_port), client.kind, source)


def _option(line: str, short: str, long: str) -> str:
    found = re.search(rf" (?:{long}[ =]|{short} ?)(\S+)", line)
    return found[1] if found else ""
