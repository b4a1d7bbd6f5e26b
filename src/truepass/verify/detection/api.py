"""The entry points of detection. What the user has set always comes first."""

from collections.abc import Sequence

from truepass.repo.app_settings import App
from truepass.repo.project import Project
from truepass.verify.detection.apps import apps_in
from truepass.verify.detection.checks import as_one_line, suites_in
from truepass.verify.detection.connections import copies_of_examples
from truepass.verify.detection.databases import NO_DATABASE, DatabasePlan, DatabaseSurvey
from truepass.verify.detection.env_files import unloaded_env_files
from truepass.verify.detection.own_app import read_own_parts
from truepass.verify.detection.parts import ProjectPart


def found_check(project: Project) -> str:
    """Return the `check` setting, else the tests' command that `init` would try first. It runs at the root."""
    return project.settings.check or as_one_line([suite[0].command for suite in suites_in(read_own_parts(project))])


def found_app(project: Project) -> App | None:
    """Return the `[app]` setting, else the app that `init` would try first, with a database of its own."""
    if project.settings.app:
        return project.settings.app
    parts = read_own_parts(project)
    for app in apps_in(parts):
        return with_database(app, next(iter(DatabaseSurvey(parts).plans()), NO_DATABASE), parts)
    return None


def with_database(app: App, plan: DatabasePlan, parts: Sequence[ProjectPart]) -> App:
    """Return the app with this database, and with the `.env` files that it needs."""
    setup = tuple(dict.fromkeys((*copies_of_examples(parts), *app.setup, *plan.setup)))
    env_file = unloaded_env_files(parts)
    return app._replace(setup=setup, teardown=plan.teardown, env=plan.env, env_file=env_file, offline=plan.offline)


def routes_of(project: Project, changed_paths: Sequence[str], *, base_tree: str = "") -> list[str]:
    """Return the paths of the pages that these files serve, the most telling first. It is empty where none is known.

    With a `base_tree`, only those views of a file count that differ from that tree's.
    """
    # Imported here, because a bare `verify` has no use for the parsers.
    from truepass.verify.detection.routes.search import routes_using

    return routes_using(project, changed_paths, base_tree)
