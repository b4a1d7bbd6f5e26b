"""Finding, by trial, how the app starts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from truepass.core.messages import say
from truepass.init.announcing import Announcer
from truepass.init.databases import DatabaseTrials
from truepass.init.logins import login_of
from truepass.init.records import InitState, InitStep, InitSubject, NewSettings
from truepass.repo.app_settings import App
from truepass.repo.project import Project
from truepass.verify.app.api import AppTrial, try_app
from truepass.verify.detection.api import with_database
from truepass.verify.detection.apps import apps_in
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.sides.preparation import preparation_for

_NOT_AN_ERROR = (401, 403, 404, 405)
"""An API, or an app behind a login, may answer so at `/`."""


def with_app(
    proposal: NewSettings,
    project: Project,
    parts: Sequence[ProjectPart],
    databases: DatabaseTrials,
    announcer: Announcer,
) -> tuple[NewSettings, list[InitStep]]:
    """Return the proposal with the first app that starts inside its set-up, and the steps that were tried."""
    candidates = apps_in(parts)
    if not candidates:
        return proposal, [InitStep(subject=InitSubject.APP, state=InitState.NOT_FOUND, detail=say("init.app.none"))]
    plan = databases.for_app
    if plan is None:
        # Written without its database, the app would be of no use, and a later `init` would leave it so.
        advice = (say("init.do.write_env"),) if databases.env_files else ()
        detail = say("init.app.no_database")
        return proposal, [InitStep(subject=InitSubject.APP, state=InitState.FAILED, detail=detail, advice=advice)]
    preparation = preparation_for(project).around(proposal.setup, proposal.teardown, proposal.env)
    steps = []
    for candidate in candidates:
        app = _without(with_database(candidate, plan, parts), proposal)
        app = app._replace(env_file=tuple(file for file in app.env_file if file not in preparation.env_file))
        announcer.announce((*preparation.setup, *app.setup, *_commands_of(app)))
        trial = try_app(project, app, preparation, partial(login_of, project))
        steps.append(_step(app, trial))
        if not trial.failure:
            return replace(proposal, app=app, login=trial.login), steps
    return proposal, steps


def _without(app: App, outer: NewSettings) -> App:
    """Return the app without the set-up that the check has brought to the top level."""
    return app._replace(
        setup=tuple(line for line in app.setup if line not in outer.setup),
        teardown=tuple(line for line in app.teardown if line not in outer.teardown),
        env={name: value for name, value in app.env.items() if outer.env.get(name) != value},
    )


def _commands_of(app: App) -> tuple[str, ...]:
    return tuple(line for process in app.processes for line in (process.build, process.start) if line)


def _step(app: App, trial: AppTrial) -> InitStep:
    """An app whose first page is broken still starts: that may be the very fault that the user means to fix."""
    detail = say("init.app.answers", path=trial.path, status=trial.status)
    step = InitStep(subject=InitSubject.APP, state=InitState.WORKS, detail=detail, commands=_commands_of(app))
    if failure := trial.failure:
        advice = (say("init.do.write_app"),)
        return replace(step, state=InitState.FAILED, detail=failure.reason, output=failure.output, advice=advice)
    if trial.status >= 400 and trial.status not in _NOT_AN_ERROR:
        return replace(step, output=trial.log, advice=(say("init.do.mend_page"),))
    return step
