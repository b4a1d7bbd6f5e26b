"""Python environments outside the repository that would lead a command back to the user's files."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from truepass.core.paths import is_repository_root
from truepass.repo.copies.relocation import Relocation
from truepass.repo.folders import is_virtualenv
from truepass.system.confinement.probe import capture_isolated
from truepass.system.process import capture

REDIRECT_FOLDER = str(Path(__file__).with_name("inject"))
"""On PYTHONPATH, it redirects editable installs in interpreters that cannot be copied, such as conda's."""

_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable*.py", "*.dist-info/direct_url.json")

# These keep a project's environment elsewhere, under a name made from the project's path.
_MANAGERS = {"poetry": ("env", "info", "--path"), "pipenv": ("--venv",)}


def managed_environment(
    commands: Sequence[str], cwd: Path, env: Mapping[str, str], *, is_unattended: bool
) -> str | None:
    """Return the environment that Poetry or Pipenv would use here. In a copy they would start an empty one."""
    ask = capture_isolated if is_unattended else capture
    for manager, question in _MANAGERS.items():
        found = re.search(rf"(?:\bcd '?([^'&\n]+?)'? && )?\b{manager} run\b", "\n".join(commands))
        if found and "VIRTUAL_ENV" not in env:
            with suppress(OSError):
                asked = ask([manager, *question], cwd=cwd / (found[1] or ""), env=env, timeout=60)
                if (answer := os.fsdecode(asked.stdout).strip()) and is_virtualenv(answer):
                    return answer
    return None


def environments_for(commands: Sequence[str], cwd: Path, env: Mapping[str, str]) -> list[str]:
    """Return the virtual environments that the commands may use."""
    programs = [shutil.which(name, path=env.get("PATH")) for name in ("python", "python3", "pytest")]
    programs += [path for command in commands for path in _programs_in(command, cwd)]
    named = [env.get("VIRTUAL_ENV"), env.get("UV_PROJECT_ENVIRONMENT")]
    named += [os.path.dirname(os.path.dirname(program)) for program in programs if program]
    found = (os.path.normpath(path) for path in named if path and os.path.isabs(path) and is_virtualenv(path))
    return list(dict.fromkeys(found))


def needing_a_copy(
    environments: Sequence[str], commands: Sequence[str], roots: Sequence[str], checkouts: Sequence[str]
) -> list[str]:
    """Return the outside environments that point at a checkout of the project, or may be installed into."""
    inside = Relocation(dict.fromkeys(roots, ""))
    anywhere = Relocation(dict.fromkeys((*roots, *checkouts), ""))
    installs = any(re.search(r"\b(install|sync|develop)\b", command) for command in commands)
    outside = (path for path in environments if inside.path(path) == path)
    return [path for path in outside if installs or any(anywhere.text(text) != text for text in _pointers(path))]


def installed_checkouts(environments: Sequence[str]) -> list[str]:
    """Return the roots of the repositories that the environments' editable installs lead to."""
    texts = (text for environment in environments for text in _pointers(environment))
    paths = {Path(path) for text in texts for path in re.findall(r"""(?m)(?:^|['"]|file://)(/[^'"\r\n]+)""", text)}
    around = {folder for path in paths for folder in (path, *path.parents)}
    return sorted(os.path.realpath(folder) for folder in around if is_repository_root(folder))


def _programs_in(command: str, cwd: Path) -> list[str]:
    paths = (re.match(r".+/bin/[\w.-]+", path) for path in re.findall(r"(?:~|\.\.)?/[^\s'\"]+", command))
    return [os.path.join(cwd, os.path.expanduser(found[0])) for found in paths if found]


def site_folders(environment: str) -> list[Path]:
    return list(Path(environment).glob("lib/*/site-packages"))


def _pointers(environment: str) -> Iterator[str]:
    """Yield the text of each file that may say where an editable install's source is."""
    for site in site_folders(environment):
        for file in (file for pattern in _POINTERS for file in site.glob(pattern)):
            with suppress(OSError):
                yield os.fsdecode(file.read_bytes())
