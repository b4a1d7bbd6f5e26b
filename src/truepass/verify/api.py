"""Verifying a command or a spec against the code before a change, and running one as evidence."""

import os
import shlex
from collections.abc import Callable, Sequence
from typing import Literal

from truepass.core.errors import InputError
from truepass.core.messages import Message
from truepass.evidence.saved_commands import options_for
from truepass.issues.link import IssueLink
from truepass.repo.project import existing_folder
from truepass.system.process import shell
from truepass.verify.command import ledger_facts, verify_change
from truepass.verify.command_check import CommandCheck
from truepass.verify.inplace import RunResult, run_in_place
from truepass.verify.records import VerifyResult
from truepass.verify.sabotage.campaign import SabotagePlan
from truepass.verify.session import verified
from truepass.verify.sides.preparation import preparation_for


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
    argv, name = spelled_out(command)
    _check_numbers(runs, timeout, budget)
    check = CommandCheck(argv=argv, name=name, guard=guard, runs=runs, known_failures=known_failures)
    flags = options_for(guard=guard, runs=runs, known_failures=known_failures, setup=setup, timeout=timeout)
    link = IssueLink(issue, covers, flags, is_base_named=base is not None)
    return verified(
        existing_folder(cwd),
        name,
        link,
        choose=lambda project: link.base_for_command(project, base),
        run=lambda change: verify_change(
            change,
            check,
            preparation_for(change.project, setup=setup, timeout=timeout),
            SabotagePlan(mode=sabotage, budget=budget, jobs=jobs),
            progress or (lambda _step: None),
        ),
        facts=ledger_facts,
    )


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
    from truepass.specs.loading import load
    from truepass.specs.places import named_files, root_of
    from truepass.verify.scenes.spec import options_in
    from truepass.verify.scenes.suite import SpecSuite

    folder, check = existing_folder(cwd), None
    _check_numbers(runs, timeout, budget)
    if command is not None:
        argv, name = spelled_out(command)
        check = CommandCheck(argv=argv, name=name, guard=guard, runs=runs, known_failures=known_failures)
    elif guard or known_failures:
        raise InputError("--guard and --known-failures are for a command. In a spec, mark a scene `guard: true`.")
    named = [specs] if isinstance(specs, str | os.PathLike) else specs
    files = named_files([os.fspath(spec) for spec in named], folder)
    loaded = (load(path, shown=shown, root=root_of(folder, folder)) for shown, path in files.items())
    plan = SabotagePlan(mode=sabotage, budget=budget, jobs=jobs)
    options = options_in(setup=setup, timeout=timeout, runs=runs, plan=plan, progress=progress or (lambda _step: None))
    flags = options_for(guard=guard, runs=runs, known_failures=known_failures, setup=setup, timeout=timeout)
    link = IssueLink(issue, covers, flags, is_base_named=base is not None)
    return SpecSuite(list({each.name: each for each in loaded}.values()), check, base, options, link).verify(folder)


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
    argv, name = spelled_out(command)
    return run_in_place(argv, name, existing_folder(cwd), IssueLink(issue, covers), stdout, stderr)


def _check_numbers(runs: int, timeout: float | None, budget: float | None) -> None:
    if runs < 1:
        raise InputError(f"runs must be at least 1, found {runs}")
    for name, seconds in (("timeout", timeout), ("budget", budget)):
        if seconds and not seconds > 0:
            raise InputError(f"{name} must be a positive number of seconds, found {seconds}")


def spelled_out(command: str | Sequence[str]) -> tuple[tuple[str, ...], str]:
    """The arguments to run, and the same as a shell line."""
    words = [command] if isinstance(command, str) else list(command)
    if not words or not words[0].strip() or any("\0" in word for word in words):
        raise InputError("no command to run. Put it after two dashes, as in: -- pytest -q")
    is_line = len(words) == 1 and shlex.quote(words[0]) != words[0] and not os.path.isfile(words[0])
    name = words[0] if is_line else shlex.join(words)
    if is_line:
        return tuple(shell(name)), name
    variable, equals, _ = words[0].partition("=")
    return ("env", *words) if equals and variable.isidentifier() else tuple(words), name
