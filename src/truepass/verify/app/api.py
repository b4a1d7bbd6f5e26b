"""Starting the app on a copy of the current files alone, for `init` and `mockup`."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

import urllib3

from truepass.core.messages import say
from truepass.repo.app_settings import APP, App, Login
from truepass.repo.project import Project
from truepass.verify.app.specs import spec_of, with_app
from truepass.verify.attempts import Attempt
from truepass.verify.change import no_change
from truepass.verify.checks import AttemptRequest, Occasion
from truepass.verify.environment.api import with_prepared_copies
from truepass.verify.obstacles import OBSTACLES, as_obstacle
from truepass.verify.overlay.trees import lay_over
from truepass.verify.records import CannotRun
from truepass.verify.request import silent
from truepass.verify.scenes.spec_copy import SpecCopies, context_for
from truepass.verify.scenes.stage import Stage, on_stage
from truepass.verify.sides.pair import CopyPair, Progress
from truepass.verify.sides.preparation import Preparation

_Result = TypeVar("_Result")
_ANSWER_SECONDS = 180
_MOST_REDIRECTS = 5


class AppTrial(NamedTuple):
    """Why the app did not start, or else how it answered a request for its first page."""

    failure: CannotRun | None = None
    status: int = 0
    path: str = "/"
    """Where that request ended up."""
    body: str = ""
    log: str = ""
    login: Login | None = None


def with_running_app(
    project: Project, app: App, preparation: Preparation, work: Callable[[Stage], _Result], progress: Progress
) -> _Result:
    """Do the work while the app is up. Raises one of the `OBSTACLES`, and so CannotRun where it does not start."""
    change = no_change(project)
    overlay = lay_over(change, [], folder=".")
    context = context_for(change, overlay, spec_of(app), with_app(preparation, app), keep=None)
    results: list[_Result] = []

    def act(stage: Stage) -> Attempt:
        if stage.start_failure:
            return Attempt(mishap=stage.start_failure)
        results.append(work(stage))
        return Attempt()

    def run_in(copies: CopyPair) -> _Result:
        progress(say("app.step.start"))
        spec_copy = SpecCopies(context).of(copies.now, AttemptRequest(Occasion.NOW))
        if failure := on_stage(spec_copy, act).mishap:
            raise failure.as_obstacle(say("app.do.mend_start"))
        return results[-1]

    return with_prepared_copies(project, overlay, context.preparation, run_in, context.service_lines)


def try_app(
    project: Project, app: App, preparation: Preparation, find_login: Callable[[Stage, AppTrial], Login | None]
) -> AppTrial:
    """`find_login` is given the first page while the app is still up."""

    def work(stage: Stage) -> AppTrial:
        first_page = _first_page(stage)
        return first_page._replace(login=find_login(stage, first_page))

    try:
        return with_running_app(project, app, preparation, work, silent)
    except OBSTACLES as error:
        return AppTrial(failure=as_obstacle(error))


def _first_page(stage: Stage) -> AppTrial:
    """Ask for `/`, and follow redirects as long as they stay in the app."""
    origin, path = stage.services.url(APP), "/"
    with urllib3.PoolManager(timeout=_ANSWER_SECONDS, retries=False) as client:
        for _ in range(_MOST_REDIRECTS):
            try:
                answer = client.request("GET", origin + path, headers={"Accept": "text/html,*/*"}, redirect=False)
            except urllib3.exceptions.HTTPError as error:
                reason = say("scenes.code.no_answer", what=f"GET {path}", error=type(error).__name__)
                raise CannotRun(reason, output=stage.services.tail(APP)) from error
            target = (answer.get_redirect_location() or "").removeprefix(origin)
            if not target.startswith("/") or target.startswith("//"):
                break
            path = target
    body = answer.data.decode(errors="replace")
    return AppTrial(None, answer.status, urlsplit(path).path, body, stage.services.tail(APP))
