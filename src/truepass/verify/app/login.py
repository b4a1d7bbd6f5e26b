"""Signing in to a side's app, as `[app] login` says."""

from typing import TYPE_CHECKING

from truepass.core.errors import InputError
from truepass.core.masking import add_variables
from truepass.core.matchers.acts import with_variables
from truepass.core.messages import Message, message_of, say
from truepass.pages.browser.sources import PageSource, need_extra
from truepass.pages.records import AbsentTarget, CannotBrowse, PageFailure
from truepass.repo.app_settings import APP, Login
from truepass.verify.records import CannotRun

if TYPE_CHECKING:
    from truepass.pages.visits import Storage
    from truepass.verify.scenes.stage import Stage

_SHORTEST_TOKEN = 16


def sign_in(stage: "Stage", login: Login) -> "Storage":
    """Return the browser's cookies and storage after the login. Raises CannotRun."""
    spec_copy, services = stage.spec_copy, stage.services
    try:
        acts = [with_variables(act, spec_copy.side.variables()) for act in login.do]
    except ValueError as error:
        raise CannotRun(say("app.cannot.login_variable", error=error), say("app.do.set_variable")) from error
    try:
        need_extra()
        from truepass.pages.logins import log_in
        from truepass.verify.scenes.closed_servers import blocked_for

        page = PageSource(services.url(APP) + login.path)
        storage = log_in(page, acts, timeout=spec_copy.context.step_seconds, blocked=blocked_for(stage))
    except CannotBrowse as error:
        raise CannotRun(error.reason) from error
    except AbsentTarget as absent:
        # The form was never sent, so neither the account nor the server's log is in question.
        raise CannotRun(_reason(stage, absent.reason), say("app.do.mend_labels", choices=absent.choices)) from absent
    except PageFailure as failure:
        raise failed_login(stage, failure.reason) from failure
    except InputError as error:
        raise failed_login(stage, message_of(error)) from error
    for cookie in storage["cookies"]:
        if len(cookie["value"]) >= _SHORTEST_TOKEN:
            add_variables({"SESSION_TOKEN": cookie["value"]})
    return storage


def failed_login(stage: "Stage", why: Message | str) -> CannotRun:
    return CannotRun(_reason(stage, why), say("app.do.mend_login"), output=stage.services.tail(APP))


def _reason(stage: "Stage", why: Message | str) -> Message:
    return say("app.cannot.login", side=say(f"app.side.{stage.spec_copy.side_name}"), why=why)
