"""What the parts of this folder tell each other."""

import shlex
from typing import NamedTuple

from truepass.verify.sides.provision import Build, Provision


class EvidentBuild(NamedTuple):
    """A build whose command can be read from the project's files."""

    build: Build
    outputs: tuple[str, ...]
    """Patterns of the ignored files and folders that it makes."""
    is_used: bool
    """Whether the commands or the tests plainly run those."""
    is_outdated: bool = True
    """Whether the change touches what it is built from. If not, the user merely lacks its outputs."""
    names: tuple[str, ...] = ()
    """Other names by which a failure may speak of the outputs, such as a package's."""
    after: tuple[Build, ...] = ()
    """The builds that it needs first, directly or not."""


class StartAgain(Exception):
    """The runs so far were about the environment. The work must start again with this provision."""

    def __init__(self, provision: Provision, *, is_optional: bool = False) -> None:
        super().__init__()
        self.provision = provision
        self.is_optional = is_optional
        """Whether the work can go on without its installs, should they fail."""


def in_folder(folder: str, command: str) -> str:
    """Return a shell line that starts at the root and runs the command in the folder."""
    return command if folder in ("", ".") else f"cd {shlex.quote(folder)} && {command}"
