"""The login wall: a look that stops at the app's login, and so says nothing of what is behind it."""

from enum import StrEnum, auto

from truepass.core.messages import Message, say
from truepass.verify.checks import Trial
from truepass.verify.look.records import Seen


class LoginSetting(StrEnum):
    MISSING = auto()
    SWITCHED_OFF = auto()
    """The project has one, and the look was given `--no-login`."""
    USED = auto()

    @property
    def advice(self) -> Message:
        return say(f"look.wall.{self}")


def walled_views(trial: Trial) -> list[Seen]:
    """Return the views that are turned away on both sides. A refusal with the expected words is no wall."""
    is_expected = trial.holds_now and bool(trial.now[0].last.comparisons)
    return [
        seen
        for name, seen in trial.now[0].views.items()
        if trial.base[0].views[name].is_turned_away and (seen.login_page or (seen.is_turned_away and not is_expected))
    ]


def wall_of(views: list[Seen]) -> Message:
    paths = dict.fromkeys(seen.sight.asked for seen in views if seen.sight)
    what = ", ".join(paths) or say("look.element.request")
    if login := views[0].login_page:
        return say("look.wall.led", what=what, login=login, count=len(paths) or 1)
    return say("look.wall.refused", what=what, status=views[0].status, count=len(paths) or 1)


def hint_of_wall(trial: Trial, login: LoginSetting) -> list[Message]:
    """For a look that found nothing. An app may show a visitor another page at the same address."""
    if login is LoginSetting.MISSING and any(seen.offers_login for seen in trial.now[0].views.values()):
        return [say("look.wall.offered", advice=login.advice)]
    return []
