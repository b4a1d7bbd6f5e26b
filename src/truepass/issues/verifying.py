"""`verify` and `run` as programs and the CLI call them: each check counts for the issue at hand, if there is one.

`verify/` knows nothing of issues. These functions find the issue, hand `verify` its base and its label, and bring its
record up to date afterwards.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.evidence.saved_commands import options_for
from truepass.issues.link import IssueChoice, IssueLink, link_to_issue, require_no_issue
from truepass.repo.git import GitError
from truepass.repo.project import Project, existing_folder, open_project
from truepass.verify.api import run_verify, without_an_answer
from truepass.verify.command.check import CommandCheck
from truepass.verify.inplace import Echo, RunResult, record_run, run_in_place
from truepass.verify.records import VerifyResult
from truepass.verify.request import VerifyRequest, parse_command, silent
from truepass.verify.sabotage.campaign import SabotagePlan


def verify_command(
    command: str | Sequence[str],
    *,
    cwd: str | os.PathLike[str] = ".",
    base: str | None = None,
    guard: bool = False,
    runs: int = 1,
    known_failures: bool = False,
    setup: Sequence[str] = (),
    timeout: float | None = None,
    sabotage: bool | None = None,
    budget: float | None = None,
    jobs: int = 1,
    progress: Callable[[Message], None] | None = None,
    issue: str | Literal[False] | None = None,
    covers: Sequence[str] = (),
) -> VerifyResult:
    """Run a command on the current files and on the base, each in a disposable copy, and record the verdict.

    `command` is a list of arguments, or one shell line. The options are the flags of `truepass verify`. What keeps
    truepass from answering is the verdict `cannot_run`; only bad arguments or settings raise InputError.

    The result counts for the `issue` of that name: by default the one that is open, and with False for none.
    """
    argv, name = parse_command(command)
    request = VerifyRequest(
        command=CommandCheck(argv=argv, name=name, guard=guard, runs=runs, known_failures=known_failures),
        base=base,
        setup=setup,
        timeout=timeout,
        runs=runs,
        sabotage=SabotagePlan.from_flags(sabotage, budget, jobs),
        progress=progress or silent,
        saved_flags=options_for(guard=guard, runs=runs, known_failures=known_failures, setup=setup, timeout=timeout),
    )
    return verify_for_issue(existing_folder(cwd), request, IssueChoice(issue, covers))


def verify_specs(
    specs: Sequence[str | os.PathLike[str]] = (),
    *,
    command: str | Sequence[str] | None = None,
    cwd: str | os.PathLike[str] = ".",
    base: str | None = None,
    guard: bool = False,
    runs: int = 1,
    known_failures: bool = False,
    setup: Sequence[str] = (),
    timeout: float | None = None,
    sabotage: bool | None = None,
    budget: float | None = None,
    jobs: int = 1,
    progress: Callable[[Message], None] | None = None,
    issue: str | Literal[False] | None = None,
    covers: Sequence[str] = (),
) -> VerifyResult:
    """Play the scenes of specs on the current files and on the base, and record the verdict.

    `specs` are files, folders or bare names; by default, all in `.truepass/specs`. A `command` is one more scene, and
    `guard` and `known_failures` are about it. The rest is as for `verify_command`.
    """
    # Imported here, because a bare command should not wait for the YAML parser.
    from truepass.specs.loading import load
    from truepass.specs.places import named_files, root_of

    folder, check = existing_folder(cwd), None
    if command is not None:
        argv, name = parse_command(command)
        check = CommandCheck(argv=argv, name=name, guard=guard, runs=runs, known_failures=known_failures)
    elif guard or known_failures:
        raise InputError(say("issue_errors.flags_of_command"))
    files = named_files(_listed(specs), folder)
    loaded = [load(path, shown=shown, root=root_of(folder, folder)) for shown, path in files.items()]
    request = VerifyRequest(
        # One spec may have been named twice, in two spellings.
        specs=list({spec.name: spec for spec in loaded}.values()),
        command=check,
        base=base,
        setup=setup,
        timeout=timeout,
        runs=runs,
        sabotage=SabotagePlan.from_flags(sabotage, budget, jobs),
        progress=progress or silent,
        saved_flags=options_for(guard=guard, runs=runs, known_failures=known_failures, setup=setup, timeout=timeout),
    )
    return verify_for_issue(folder, request, IssueChoice(issue, covers))


def look(
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    command: str | Sequence[str] | None = None,
    capture: str = "",
    viewports: Sequence[str] = (),
    do: Sequence[str] = (),
    expect: Sequence[str] = (),
    gone: Sequence[str] = (),
    ignore: Sequence[str] = (),
    login: bool = True,
    lang: str | None = None,
    cwd: str | os.PathLike[str] = ".",
    base: str | None = None,
    timeout: float | None = None,
    progress: Callable[[Message], None] | None = None,
    issue: str | Literal[False] | None = None,
    covers: Sequence[str] = (),
) -> VerifyResult:
    """See pages, a command's output or a captured picture on the base and on the current files, and record the verdict.

    The options are the flags of `truepass look`, and one text stands for a list of it. The result has one scene, with
    the `views` and the picture among its `captures`. The rest is as for `verify_command`.
    """
    from truepass.verify.look.request import Look

    asked = Look(
        paths=_listed(paths),
        command="" if command is None else parse_command(command)[1],
        capture=capture,
        viewports=_listed(viewports),
        do=_listed(do),
        expect=_listed(expect),
        gone=_listed(gone),
        ignore=_listed(ignore),
        signs_in=login,
        lang=lang or "",
    )
    flags = options_for(guard=False, runs=1, known_failures=False, setup=(), timeout=timeout)
    request = VerifyRequest(look=asked, base=base, timeout=timeout, progress=progress or silent, saved_flags=flags)
    return verify_for_issue(existing_folder(cwd), request, IssueChoice(issue, covers))


def _listed(given: Sequence[str | os.PathLike[str]]) -> list[str]:
    return [os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)]


def run_command(
    command: str | Sequence[str],
    *,
    cwd: str | os.PathLike[str] = ".",
    stdout: Callable[[bytes], None] | None = None,
    stderr: Callable[[bytes], None] | None = None,
    issue: str | Literal[False] | None = None,
    covers: Sequence[str] = (),
) -> RunResult:
    """Run a command in place and record its result. `stdout` and `stderr` are given its output as it comes."""
    argv, name = parse_command(command)
    check = CommandCheck(argv=argv, name=name)
    return run_for_issue(existing_folder(cwd), check, IssueChoice(issue, covers), stdout, stderr)


def verify_for_issue(folder: Path, request: VerifyRequest, choice: IssueChoice) -> VerifyResult:
    with ExitStack() as stack:
        try:
            project = stack.enter_context(open_project(folder))
            link = link_to_issue(project, choice)
        except (GitError, OSError) as error:
            return without_an_answer(request, error)
        result = run_verify(project, replace(request, issue=link.label))
        issues, warnings = link.update(project) if result.recorded else ((), link.warnings)
        return replace(result, issues=issues, warnings=(*warnings, *result.warnings))


def run_for_issue(
    folder: Path, check: CommandCheck, choice: IssueChoice, stdout: Echo | None = None, stderr: Echo | None = None
) -> RunResult:
    with ExitStack() as stack:
        try:
            project = stack.enter_context(open_project(folder))
        except (GitError, OSError) as error:
            # The command is the user's to run, whether or not its result can be recorded.
            require_no_issue(choice)
            return record_run(check, run_in_place(check, folder, stdout, stderr), folder, error, None)
        link = link_to_issue(project, choice)
        result = record_run(check, run_in_place(check, folder, stdout, stderr), folder, project, link.label)
        return with_issue(result, link, project)


def with_issue(result: RunResult, link: IssueLink, project: Project) -> RunResult:
    """Bring the issue up to date after a run, if that was recorded."""
    if not result.fingerprint:
        return result
    issues, warnings = link.update(project)
    return replace(result, issues=issues, warnings=(*warnings, *result.warnings))
