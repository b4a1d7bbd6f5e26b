"""What each copy needs around a check."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from truepass.repo.project import Project

if TYPE_CHECKING:
    from truepass.repo.app_settings import App

STEP_SECONDS = 60.0
"""The limit for a step of a scene that runs no tests, unless `--timeout` or the step sets one."""
QUIET = {
    "BROWSER": "none",
    **dict.fromkeys(("DO_NOT_TRACK", "CHECKPOINT_DISABLE"), "1"),
    **dict.fromkeys((f"{tool}_TELEMETRY_DISABLED" for tool in ("NEXT", "NUXT", "ASTRO", "GATSBY", "TURBO")), "1"),
}
"""The variables that keep tools from opening a browser and from sending telemetry."""


class Preparation(NamedTuple):
    """The settings for each copy. The commands are shell lines that run at the copy's root."""

    setup: tuple[str, ...]
    teardown: tuple[str, ...]
    env: Mapping[str, str]
    timeout: float
    from_flags: tuple[str, ...] = ()
    """Those of the set-up commands that `--setup` put in the place of the setting."""
    app: "App | None" = None
    """The app, where the checks need it. The other fields then hold its part too."""
    env_file: tuple[str, ...] = ()
    """The files whose variables every command gets."""
    offline: tuple[str, ...] = ()
    """Those of the set-up commands that nobody asked for, and that therefore must not reach another machine."""

    def around(self, setup: Sequence[str], teardown: Sequence[str], env: Mapping[str, str]) -> "Preparation":
        """Return this with more inside it, which is set up after it and torn down before it."""
        return self._replace(setup=(*self.setup, *setup), teardown=(*teardown, *self.teardown), env={**self.env, **env})


def preparation_for(project: Project, *, setup: Sequence[str] = (), timeout: float | None = None) -> Preparation:
    """Return the settings, overridden by flags. A `setup` given here starts in the user's current folder."""
    settings = project.settings
    here = "" if project.folder == "." else f"cd {shlex.quote(project.folder)} || exit\n"
    given = tuple(here + command for command in ([setup] if isinstance(setup, str) else setup))
    usual = Preparation(settings.setup, settings.teardown, settings.env, timeout or settings.timeout)
    return usual._replace(setup=given or usual.setup, from_flags=given, env_file=settings.env_file)
