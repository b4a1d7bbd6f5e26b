"""The installs and builds that truepass adds to the user's set-up. `verify/environment` chooses them."""

import re
from typing import NamedTuple

from truepass.verify.records import CannotRun

_COMPILER_ERROR = r"(?m)^\S+:\d+(:\d+)?: (fatal )?error: |building extension \S+ failed"


class InstallFailed(CannotRun):
    """A registry that is out of reach is no defect of the code, and no control."""


class Install(NamedTuple):
    """Gives a side the packages that its own lock file asks for."""

    command: str
    manifests: tuple[str, ...]
    """The files that it reads. It runs again only when a side is given another version of them."""
    environment: str = ""
    """The user's virtual environment that the command names. It may run only where the side has its own of that."""


class Build(NamedTuple):
    """Makes a side's build from its own sources."""

    command: str
    leftovers: tuple[str, ...] = ()
    """Patterns of the user's built files to remove first, since the build might leave them as they are."""
    is_extension: bool = False
    """Such a build may exit 0 without compiling, and leave the package to its fallback in Python."""

    def hid_a_failure(self, output: str, *, has_compiled: bool) -> bool:
        """Whether the build failed although it exited 0."""
        return self.is_extension and (not has_compiled or bool(re.search(_COMPILER_ERROR, output)))


class Provision(NamedTuple):
    """What runs at the root of each copy before the user's set-up."""

    installs: tuple[Install, ...] = ()
    builds: tuple[Build, ...] = ()
    can_install: bool = True
    """False once an install has failed that the verdict could do without."""
    is_foreseen: bool = False
    """The builds were chosen by reading the tests, and no run has shown that they are needed."""

    @property
    def commands(self) -> tuple[str, ...]:
        return (*(install.command for install in self.installs), *(build.command for build in self.builds))


NOTHING_ADDED = Provision()
