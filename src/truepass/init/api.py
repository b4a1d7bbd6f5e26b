"""The entry point of `init`."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from truepass.core.errors import InputError
from truepass.core.messages import Message, message_of, say
from truepass.init.announcing import Announcer
from truepass.init.apps import with_app
from truepass.init.checks import CheckTrials
from truepass.init.databases import DatabaseTrials
from truepass.init.records import InitResult, InitState, InitStep, InitSubject, NewSettings
from truepass.init.settings_file import add_to, keys_in, lines_for
from truepass.repo.git import GitError
from truepass.repo.project import Project, existing_folder, open_project
from truepass.repo.settings import FILE_NAME
from truepass.verify.detection.connections import development_files
from truepass.verify.detection.own_app import read_own_parts
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.request import silent
from truepass.verify.sides.configuration import variables_of
from truepass.verify.sides.env_files import first_unloaded

_LACKS_A_PACKAGE = r"No module named|not found|Couldn't import"


def init_project(
    *,
    cwd: str | os.PathLike[str] = ".",
    write: bool | Callable[[InitResult], bool] = True,
    lang: str | None = None,
    progress: Callable[[Message], None] | None = None,
    confirm: Callable[[Message], bool] | None = None,
) -> InitResult:
    """Find how the project is tested and started, try that in a copy, and add what worked to `truepass.toml`.

    A function as `write` is shown the result and decides. `lang` is the language of the file's comments, and becomes
    the project's unless the file states one. `progress` is told each command before it runs. Where the system cannot
    keep a migration or a seed from the network, `confirm` is asked whether it may run. Raises InputError outside a git
    repository, and for a file that is not valid or cannot be written.
    """
    try:
        with open_project(existing_folder(cwd)) as project:
            path = project.root / FILE_NAME
            taken = keys_in(path)
            proposal, steps = _propose(project, taken, Announcer(progress or silent, confirm))
    except (GitError, OSError) as error:
        raise InputError(message_of(error)) from error
    if lang and lang != project.settings.lang and "lang" not in taken:
        proposal = replace(proposal, lang=lang)
    new = lines_for(proposal, lang or project.settings.lang)
    result = InitResult(path=str(path), steps=tuple(steps), added=str(new))
    if not result.added or not (write(result) if callable(write) else write):
        return result
    add_to(path, new)
    return replace(result, written=True)


def _propose(project: Project, taken: set[str], announcer: Announcer) -> tuple[NewSettings, list[InitStep]]:
    """Whether the user's Python has the project's packages shows only by trial. If not, each copy installs them."""
    parts = read_own_parts(project)
    proposal, steps = _try_all(project, parts, taken, announcer)
    failures = (f"{step.detail}\n{step.output}" for step in steps if step.state is InitState.FAILED)
    if any(re.search(_LACKS_A_PACKAGE, text) for text in failures):
        installing = read_own_parts(project, makes_environment=True)
        if _installs(installing) != _installs(parts):
            parts = installing
            proposal, steps = _try_all(project, parts, taken, announcer)
    if (file := _unloaded_file(steps, parts)) and not (project.settings.env_file or "env_file" in taken):
        loading = project._replace(settings=project.settings._replace(env_file=(file,)))
        with_file, its_steps = _try_all(loading, parts, taken, announcer)
        if (with_file.check or with_file.app) and not _unloaded_file(its_steps, parts):
            proposal, steps = replace(with_file, env_file=(file,)), its_steps
    setup = (*proposal.setup, *(proposal.app.setup if proposal.app else ()))
    if installs := tuple(line for line in _installs(parts) if line in setup):
        detail = say("init.install.in_each_copy")
        steps.insert(0, InitStep(subject=InitSubject.INSTALL, state=InitState.WORKS, detail=detail, commands=installs))
    return proposal, [*_broken_manifests(parts), *steps]


def _unloaded_file(steps: Sequence[InitStep], parts: Sequence[ProjectPart]) -> str | None:
    """Return the `.env` file whose variable an error names. Some projects leave it to the shell to load one."""
    files = [file for part in parts for file in development_files(part)]
    variables = variables_of(parts[0].project.root, files, os.environ)
    found = first_unloaded("\n".join(step.output for step in steps), variables, os.environ)
    return found.file if found else None


def _broken_manifests(parts: Sequence[ProjectPart]) -> Iterator[InitStep]:
    """Detection reads such a file as empty, which would leave the user to wonder why nothing was found."""
    for part in (part for part in parts if "node" in part.kinds):
        try:
            json.loads(part.text("package.json"))
        except (ValueError, RecursionError) as error:
            detail = say("init.install.not_json", file=os.path.join(part.folder, "package.json"), error=error)
            yield InitStep(subject=InitSubject.INSTALL, state=InitState.FAILED, detail=detail)


def _installs(parts: Sequence[ProjectPart]) -> list[str]:
    return list(dict.fromkeys(line for part in parts for line in (part.node.install, part.python.install) if line))


def _try_all(
    project: Project, parts: Sequence[ProjectPart], taken: set[str], announcer: Announcer
) -> tuple[NewSettings, list[InitStep]]:
    # The parts know where the user stands, but every command is for the root.
    project = project._replace(cwd=project.root)
    databases = DatabaseTrials(project, parts, announcer)
    if "check" in taken:
        proposal, check_steps = NewSettings(), [_already_set(InitSubject.CHECK)]
    else:
        checks = CheckTrials(project, databases, taken, announcer)
        proposal, check_steps = checks.propose(parts), checks.steps
    if "app" in taken:
        app_steps = [_already_set(InitSubject.APP)]
    else:
        proposal, app_steps = with_app(proposal, project, parts, databases, announcer)
    return proposal, [*databases.steps, *check_steps, *app_steps]


def _already_set(subject: InitSubject) -> InitStep:
    return InitStep(subject=subject, state=InitState.ALREADY_SET, detail=say("init.already_set"))
