"""What each copy needs around a check."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from truepass.repo.project import Project


class Preparation(NamedTuple):
    """The settings for each copy. The commands are shell lines that run at the copy's root."""

    setup: tuple[str, ...]
    teardown: tuple[str, ...]
    env: Mapping[str, str]
    timeout: float
    from_flags: tuple[str, ...] = ()
    """Those of the set-up commands that `--setup` put in the place of the setting."""


def preparation_for(project: Project, *, setup: Sequence[str] = (), timeout: float | None = None) -> Preparation:
    """Return the settings, overridden by flags. A `setup` given here starts in the user's current folder."""
    settings = project.settings
    here = "" if project.folder == "." else f"cd {shlex.quote(project.folder)} || exit\n"
    given = tuple(here + command for command in ([setup] if isinstance(setup, str) else setup))
    return Preparation(given or settings.setup, settings.teardown, settings.env, timeout or settings.timeout, given)
