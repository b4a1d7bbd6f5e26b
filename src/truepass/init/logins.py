"""Finding the app's login, and the steps through its form."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from truepass.core.matchers.page import Act, Click, Fill, Press
from truepass.pages.browser.sources import PageSource, need_extra
from truepass.pages.records import CannotBrowse, PageFailure
from truepass.pages.signs import is_login
from truepass.repo.app_settings import APP, Login
from truepass.repo.project import Project
from truepass.verify.app.api import AppTrial
from truepass.verify.detection.routes.search import all_routes
from truepass.verify.detection.routes.sources import SourceFiles
from truepass.verify.scenes.stage import Stage

if TYPE_CHECKING:
    from truepass.pages.browser.controls import PageControl

_ASKS_FOR_A_PASSWORD = r"""(?i)<input[^>]*type=["']?password"""
_SIGNS_IN = r"(?i)(log|sign)[ -]?(in|on)|로그인"
_PASSWORD = "$DEV_PASSWORD"


def login_of(project: Project, stage: Stage, first_page: AppTrial) -> Login | None:
    """Return the login with a made-up account. It has no steps where its form could not be read."""
    if not (path := _login_path(project, first_page)):
        return None
    try:
        need_extra()
        from truepass.pages.logins import read_form
        from truepass.verify.scenes.closed_servers import blocked_for

        page = PageSource(stage.services.url(APP) + path)
        controls = read_form(page, timeout=stage.spec_copy.context.step_seconds, blocked=blocked_for(stage))
    except (CannotBrowse, PageFailure):
        return Login(path)
    return Login(path, steps_through(controls))


def _login_path(project: Project, trial: AppTrial) -> str:
    """A front end sends its user to the login only in the browser, so its routes are asked too."""
    if re.search(_ASKS_FOR_A_PASSWORD, trial.body):
        return trial.path
    links = re.findall(r"""href=["'](/[^"'?]*)""", trial.body)
    paths = (trial.path, *links, *(route.path for route in all_routes(SourceFiles(project))))
    return next(
        (path for path in paths if is_login(path) and "/api/" not in path and path.rstrip("/").lower().endswith("in")),
        "",
    )


def steps_through(controls: Sequence["PageControl"]) -> tuple[Act, ...]:
    """Fill the fields up to the first password, and send the form. A form without a password gives no steps."""
    at = next((at for at, control in enumerate(controls) if control.type == "password"), None)
    if at is None:
        return ()
    fields = [control for control in controls[:at] if control.type in ("text", "email", "tel")]
    buttons = [control for control in controls[at:] if control.type in ("submit", "button")]
    # "Sign in" is meant before "Sign in with Google", and either before the button that shows the password.
    named = sorted((one for one in buttons if re.search(_SIGNS_IN, one.label)), key=lambda one: len(one.label))
    plain = [one for one in named if re.fullmatch(_SIGNS_IN, one.label)]
    senders = [*plain, *(one for one in (*named, *buttons) if one.type == "submit" and one.label), *named]
    return (
        *(Fill(field.name, _sample_for(field)) for field in fields),
        Fill(controls[at].name, _PASSWORD),
        Click(senders[0].name) if senders else Press("Enter"),
    )


def _sample_for(field: "PageControl") -> str:
    return "dev@example.com" if re.search("(?i)mail|메일", f"{field.type} {field.name}") else "dev"
