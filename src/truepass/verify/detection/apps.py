"""The programs that serve a project's app, their ports, and which of them belong together."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from truepass.core.masking.envfiles import env_files_in
from truepass.repo.app_settings import APP, App, AppProcess
from truepass.repo.reading import text_in
from truepass.verify.detection.checks import as_one_line
from truepass.verify.detection.knowledge import ServerRule, knowledge
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.detection.rules import RuleMatch, all_matches
from truepass.verify.environment.lookups import is_inside
from truepass.verify.environment.node_builds import library_builds

_MOST_APPS = 3
_LOCAL_PORT = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):(?:\$\{[^}\d]*)?(\d{4,5})\b"
_SERVES_A_BUILD = r"(?i)static\w*\(.*\b(dist|build)\b"


class Server(NamedTuple):
    match: RuleMatch
    rule: ServerRule
    port: int

    @property
    def part(self) -> ProjectPart:
        return self.match.part

    def process(self, name: str, first: Sequence[str] = ()) -> AppProcess:
        """`first` are the builds that it needs from other parts."""
        libraries = library_builds(self.part.project, self.part.folder) if self.match.script else []
        builds = [*libraries, *first, *filter(None, [self.match.line(self.rule.build)])]
        return AppProcess(name, self.match.command, port=self.port, build=as_one_line(builds))


def apps_in(parts: Sequence[ProjectPart]) -> list[App]:
    """Return the ways in which the app may start, the likeliest first. Their set-up only installs what is missing."""
    servers = sorted((server for part in parts if not part.only_supports for server in servers_in(part)), key=_rank)
    fronts, backs, assets, unknown = (
        [server for server in servers if server.rule.role == role] for role in ("front", "back", "assets", "unknown")
    )
    apps = [app for front in fronts for app in _apps_of_front(front, backs)]
    apps = apps or [_app(back, assets[:1], "assets") for back in backs] or [_app(each) for each in (*assets, *unknown)]
    return [app for place, app in enumerate(apps) if app not in apps[:place]][:_MOST_APPS]


def servers_in(part: ProjectPart) -> Iterator[Server]:
    """Each script is taken by the first rule that fits it."""
    known, taken = knowledge(), set()
    for rule in known.servers:
        if not rule.kind and not rule.targets:
            rule = msgspec.structs.replace(rule, scripts=known.server_scripts)  # noqa: PLW2901
        for match in all_matches(part, rule):
            script = match.script
            if script in taken or (script and rule.scripts and re.search(known.only_starts_others, script.text)):
                continue
            taken |= {script} if script else set()
            yield Server(_without_watcher(match), rule, _port(match, rule))
            if not script:
                break


def _without_watcher(match: RuleMatch) -> RuleMatch:
    """A watcher outlives a program that crashes, so take the script that runs the same without one."""
    text = match.script.text.replace("nodemon", "node") if match.script else ""
    plain = re.sub(r" (--)?watch(?= )", "", text)
    for script in match.part.scripts if match.script and plain != match.script.text else ():
        if script.text == plain:
            return match._replace(script=script, fields={**match.fields, "script": script.command})
    return match


def _rank(server: Server) -> tuple[bool, int]:
    """The part in which the user stands comes first, and then one that is named like the app."""
    folder, usual = server.part.folder, ("", *knowledge().front_folders)
    name = os.path.basename(folder)
    is_users = bool(folder) and is_inside(server.part.project.folder, folder)
    return not is_users, usual.index(name) if name in usual else len(usual)


def _port(match: RuleMatch, rule: ServerRule) -> int:
    """Return the port that the script, a `.env` file or the code names, or else the framework's."""
    part, known = match.part, knowledge()
    texts = [match.script.text] if match.script else []
    if not rule.flags:
        folders = part.around if rule.role == "back" else [part.folder]
        variables = (text for folder in folders for text in _env_texts(part, folder))
        texts += [line for text in variables for line in re.findall(r"(?m)^(?:API_|SERVER_|APP_)?PORT *=.*", text)]
        texts += map(part.text, match.files)
    texts += map(part.text, filter(part.is_product, part.matching(rule.port_in)))
    named = (found for text in texts for pattern in known.port_patterns for found in re.finditer(pattern, text))
    return next(_app_ports(found["port"] for found in named), rule.port)


def _app_ports(numbers: Iterable[str]) -> Iterator[int]:
    return (port for port in map(int, numbers) if 0 < port < 2**16 and port not in knowledge().ports_of_other_servers)


def _env_texts(part: ProjectPart, folder: str) -> list[str]:
    place = part.project.root / folder
    names = sorted(name for name in env_files_in(str(place)) if not re.search("test|prod", name)) or [".env.example"]
    return [text_in(place / name) for name in names]


def _apps_of_front(front: Server, backs: Sequence[Server]) -> Iterator[App]:
    asked = ports_asked_by(front)
    if back := next((back for back in backs if back.port in asked), None):
        yield from (_app(front, [each]) for each in backs if each.port == back.port)
        return
    # A back end in the front end's own package, which that never asks, is another way to serve the same pages.
    for back in backs[:1] if asked else [back for back in backs if back.part is not front.part][:1]:
        if not asked and any(re.search(_SERVES_A_BUILD, back.part.text(file)) for file in back.match.files):
            yield _app(back, built=front)
        # Where a back end is told its port on the command line, only the front end names that port.
        yield _app(front, [back._replace(port=asked[0]) if asked and back.port in (0, back.rule.port) else back])
    if not (asked and backs):
        yield _app(front)


def ports_asked_by(front: Server) -> list[int]:
    """Return the local ports in a front end's proxy, variables and code, apart from its own."""
    part = front.part
    settings = [part.text(file) for file in part.matching(["*.config.*", "package.json", "proxy*.json"], deep=False)]
    texts = [*settings, *_env_texts(part, part.folder), *map(part.text, part.sources)]
    ports = _app_ports(re.findall(_LOCAL_PORT, re.sub(r"(?m)^\s*(//|#).*", "", "\n".join(texts))))
    return [port for port in dict.fromkeys(ports) if port != front.port]


def _app(main: Server, others: Sequence[Server] = (), name: str = "api", *, built: Server | None = None) -> App:
    """`built` is a front end whose build the main process serves."""
    services = [other.process(name) for other in others]
    process = main.process(APP, [built.match.line("{manager} run build")] if built else ())
    if any(service.port == process.port for service in services):
        process = process._replace(port=0)
    installs = (server.match.install for server in (*others, built, main) if server)
    return App((*services, process), setup=tuple(filter(None, dict.fromkeys(installs))))
