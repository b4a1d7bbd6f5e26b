"""In a repository of several apps: the parts that make up the one in which the user stands."""

from collections.abc import Sequence

from truepass.repo.project import Project
from truepass.verify.detection.apps import Server, ports_asked_by, servers_in
from truepass.verify.detection.parts import ProjectPart, read_parts
from truepass.verify.environment.lookups import is_inside
from truepass.verify.overlay.manifests import json_object


def read_own_parts(project: Project, *, makes_environment: bool = False) -> list[ProjectPart]:
    """Return the parts as `read_parts` does, without those that only serve other apps than the user's.

    At the root, outside any app, and where the repository has only one app, that is all of them.
    """
    parts = read_parts(project, makes_environment=makes_environment)
    if not any(part.folder and is_inside(project.folder, part.folder) for part in parts):
        return parts
    # What a root starts in an unknown way is usually the apps inside it.
    servers = [each for part in parts for each in servers_in(part) if part.folder or each.rule.role != "unknown"]
    around = [each.part for each in servers if is_inside(project.folder, each.part.folder)]
    if not around or not (own := around[-1]).folder:
        return parts
    app = {own, *_partners(own, servers), *(part for part in parts if is_inside(part.folder, own.folder))}
    if all(server.part in app for server in servers):
        return parts
    used = _with_libraries(app, parts)
    kept = [part for part in parts if part in used or is_inside(own.folder, part.folder)]
    for part in kept:
        part.only_supports = part not in app
    kept[0].other_apps = [part.folder for part in parts if part not in kept]
    return kept


def _partners(own: ProjectPart, servers: Sequence[Server]) -> list[ProjectPart]:
    """Return the back end of a front end, or the front end of a back end."""
    fronts = [server for server in servers if server.rule.role in ("front", "assets")]
    backs = [server for server in servers if server.rule.role == "back"]
    if own_fronts := [front for front in fronts if front.part is own]:
        return [part for front in own_fronts for part in _backs_of(front, backs, fronts)]
    return [front.part for front in fronts if own in _backs_of(front, backs, fronts)][:1]


def _backs_of(front: Server, backs: Sequence[Server], fronts: Sequence[Server]) -> list[ProjectPart]:
    """A back end beside another front end is that one's. Where no port tells, a lone back end is taken to be meant."""
    if any(back.part is front.part for back in backs):
        return [front.part]
    whole_apps = {each.part for each in fronts if each.rule.role == "front"}
    free = [back for back in backs if back.part not in whole_apps]
    asked = ports_asked_by(front)
    if answering := [back.part for back in free if back.port in asked]:
        return answering
    lone = {back.part for back in free}
    is_taken = any(back.port in ports_asked_by(each) for back in free for each in fronts)
    return list(lone) if len(lone) == 1 and (asked or not is_taken) else []


def _with_libraries(app: set[ProjectPart], parts: Sequence[ProjectPart]) -> set[ProjectPart]:
    """Add the repository's own packages that the app asks for. One of them may hold its migrations."""
    used = set(app)
    while more := {part for part in parts if part not in used and any(_name(part) in each.needs for each in used)}:
        used |= more
    return used


def _name(part: ProjectPart) -> str:
    return str(json_object(part.text("package.json")).get("name") or part.path.name)
