"""Servers and containers that both sides would evidently use, so that one side's state reaches the other."""

import re
from collections.abc import Sequence

from truepass.commands import Purpose, parse, purpose_of
from truepass.language import Message, say
from truepass.verify.bench import Side
from truepass.worktree.reading import text_in

_SERVER_URL = (
    r"(?i)\b(jdbc:)?(postgres(ql)?|mysql|mariadb|mongodb|rediss?|mssql|sqlserver|amqps?|clickhouse)(\+\w+)?://"
)
_SERVER_NAME = r"PG(HOST|DATABASE)|(\w+_)?(DB|DATABASE|POSTGRES|MYSQL|MONGO|REDIS)_HOST"
_ENV_FILES = (".env.testing", ".env.test.local", ".env.test", ".env.local", ".env")
_SERVER_CLIENTS = ("psql", "mysql", "mariadb", "mongosh", "redis-cli")


def shared_state(side: Side, commands: Sequence[str]) -> list[Message]:
    """`commands` are the shell lines that the check runs."""
    preparation = side.preparation
    everything = [*preparation.setup, *commands]
    warnings = []
    if not any("TRUEPASS_COPY" in text for text in (*everything, *preparation.env.values())):
        if where := _database(side, everything):
            warnings.append(say("verify.warn.shared_database", where=where))
        if container := _container(side, everything):
            warnings.append(say("verify.warn.shared_container", where=container))
    if not preparation.setup and (address := _running_server(commands)):
        warnings.append(say("verify.warn.shared_server", where=address))
    return warnings


def _database(side: Side, commands: Sequence[str]) -> str | None:
    variables = {name: (value, name) for name, value in side.environment().items()}
    for folder in dict.fromkeys((side.cwd, side.copy.root)):
        for name in _ENV_FILES:
            for key, value in re.findall(r"(?m)^[ \t]*(?:export +)?(\w+) *= *(.*)", text_in(folder / name)):
                variables.setdefault(key, (value, f"{key} ({name})"))
    for name, (value, where) in variables.items():
        if value.strip() and (re.search(_SERVER_URL, value) or re.fullmatch(_SERVER_NAME, name)):
            return where
    for line in commands:
        if client := next(
            (simple.program for simple in parse(line).commands if simple.program in _SERVER_CLIENTS), None
        ):
            return client
        if url := re.search(_SERVER_URL, line):
            return url[0]
    return None


def _container(side: Side, commands: Sequence[str]) -> str | None:
    text = "\n".join(line[:2000] for command in commands for line in command.split("\n"))
    if found := re.search(r"\b(docker|podman|kubectl) exec\b", text):
        return found[0]
    if not re.search(r"\bdocker[ -]compose\b", text):
        return None
    if found := re.search(r"\bdocker[ -]compose\b.* (-p|--project-name)[ =]\S+", text):
        return found[0]
    for file in (*side.cwd.glob("*compose*.y*ml"), *side.copy.root.glob("*compose*.y*ml")):
        if fixed := re.search(r"(?m)^[ \t]*(container_name: *[^\s$]+)[ \t]*$", text_in(file)):
            return f"{fixed[1]} ({file.name})"
    found = re.search(r"\bdocker[ -]compose\b.* exec\b", text)
    return found[0] if found and not re.search(r"\bdocker[ -]compose\b.* up\b", text) else None


def _running_server(commands: Sequence[str]) -> str | None:
    """The address that a check asks, where nothing in the check starts a server."""
    lines = [parse(line) for line in commands]
    if any(pipeline.background for line in lines for pipeline in line.pipelines):
        return None
    requests = (simple for line in lines for simple in line.commands if purpose_of(simple) is Purpose.REQUEST)
    addresses = (re.search(r"(localhost|127\.0\.0\.1):\d+", simple.text) for simple in requests)
    return next((address[0] for address in addresses if address), None)
