"""Python environments outside the repository that would lead a command back to the user's files."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from truepass.process import capture
from truepass.worktree.folders import is_virtualenv
from truepass.worktree.relocation import Relocation

REDIRECT_FOLDER = str(Path(__file__).with_name("inject"))
"""On PYTHONPATH, it redirects editable installs in interpreters that cannot be copied, such as conda's."""

_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable*.py", "*.dist-info/direct_url.json")

# These keep a project's environment elsewhere, under a name made from the project's path.
_MANAGERS = {"poetry": ("env", "info", "--path"), "pipenv": ("--venv",)}


def managed_environment(commands: Sequence[str], cwd: Path, env: Mapping[str, str]) -> str | None:
    """The environment that Poetry or Pipenv would use here. In a copy they would start an empty one."""
    for manager, question in _MANAGERS.items():
        if "VIRTUAL_ENV" not in env and any(re.search(rf"\b{manager} run\b", command) for command in commands):
            with suppress(OSError):
                answer = os.fsdecode(capture([manager, *question], cwd=cwd, env=env, timeout=60).stdout).strip()
                if answer and is_virtualenv(answer):
                    return answer
    return None


def outside_environments(commands: Sequence[str], roots: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """The virtual environments that need a copy: those that point at the repository, or that may be installed into."""
    programs = [shutil.which(name, path=env.get("PATH")) for name in ("python", "python3", "pytest")]
    programs += [path for command in commands for path in _programs_in(command)]
    named = [env.get("VIRTUAL_ENV"), env.get("UV_PROJECT_ENVIRONMENT")]
    named += [os.path.dirname(os.path.dirname(program)) for program in programs if program]
    inside = Relocation(dict.fromkeys(roots, ""))
    found = [os.path.normpath(path) for path in named if path and os.path.isabs(path) and is_virtualenv(path)]
    installs = any(re.search(r"\b(install|sync|develop)\b", command) for command in commands)
    return [
        path for path in dict.fromkeys(found) if inside.path(path) == path and (installs or _points_at(path, inside))
    ]


def _programs_in(command: str) -> list[str]:
    paths = (re.match(r".+/bin/[\w.-]+", path) for path in re.findall(r"/[^\s'\"]+", command))
    return [found[0] for found in paths if found]


def site_folders(environment: str) -> list[Path]:
    return list(Path(environment).glob("lib/*/site-packages"))


def _points_at(environment: str, roots: Relocation) -> bool:
    for site in site_folders(environment):
        for file in (file for pattern in _POINTERS for file in site.glob(pattern)):
            with suppress(OSError):
                if roots.text(text := os.fsdecode(file.read_bytes())) != text:
                    return True
    return False
