"""Verifying a command against the code before a change, and running one as evidence."""

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from truepass.errors import InputError
from truepass.language import Message
from truepass.process import shell
from truepass.verify.base import choose_base
from truepass.verify.bench import preparation_for
from truepass.verify.command import ledger_facts, verify_change
from truepass.verify.inplace import RunResult, run_in_place
from truepass.verify.records import VerifyResult
from truepass.verify.sabotage.campaign import Plan
from truepass.verify.session import verified
from truepass.verify.trial import Check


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
) -> VerifyResult:
    """Run a command on the current files and on the base, each in a disposable copy, and record the verdict.

    `command` is a list of arguments, or one shell line. The options are the flags of `truepass verify`. What keeps
    truepass from answering is the verdict `cannot_run`; only bad arguments or settings raise InputError.
    """
    argv, name = _spelled_out(command)
    if runs < 1:
        raise InputError(f"runs must be 1 or more, found {runs}")
    check = Check(argv=argv, name=name, guard=guard, runs=runs, known_failures=known_failures)
    return verified(
        _folder(cwd),
        name,
        choose=lambda workspace: choose_base(workspace.store, workspace.snapshot, asked=base),
        run=lambda change: verify_change(
            change,
            check,
            preparation_for(change.workspace, setup=setup, timeout=timeout),
            Plan(mode=sabotage, budget=budget, jobs=jobs),
            progress or (lambda _step: None),
        ),
        facts=ledger_facts,
    )


def run_command(
    command: str | Sequence[str],
    *,
    cwd: str | os.PathLike[str] = ".",
    stdout: Callable[[bytes], None] | None = None,
    stderr: Callable[[bytes], None] | None = None,
) -> RunResult:
    """Run a command in place and record its result. `stdout` and `stderr` are given its output as it comes."""
    argv, name = _spelled_out(command)
    return run_in_place(argv, name, _folder(cwd), stdout, stderr)


def _spelled_out(command: str | Sequence[str]) -> tuple[tuple[str, ...], str]:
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


def _folder(cwd: str | os.PathLike[str]) -> Path:
    if not os.path.isdir(cwd):
        raise InputError(f"{cwd}: no such folder")
    return Path(cwd)
