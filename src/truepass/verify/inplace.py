"""`truepass run`: a command in the user's own folder, recorded as evidence about the files that it saw."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from truepass.claims.checks import facts_of
from truepass.claims.records import Check, Result
from truepass.claims.situation import RUNNING
from truepass.commands import evidence_class, only_lists
from truepass.evidence.entries import Entry, RunData
from truepass.evidence.ledger import LedgerError
from truepass.language import Message, say
from truepass.masking import masked_end
from truepass.process.attached import run_attached
from truepass.process.supervised import Finished
from truepass.testruns.records import Summary
from truepass.testruns.summary import read_summary, strip_escapes
from truepass.trace import Command
from truepass.verdict import EvidenceClass
from truepass.verify.filing import Filing
from truepass.verify.records import IssueResult
from truepass.verify.scripts import is_code
from truepass.workspace import NoRepository, Workspace, open_workspace
from truepass.worktree.git import GitError
from truepass.worktree.room import full_disk
from truepass.worktree.snapshot import take_snapshot

Echo = Callable[[bytes], None]

_KEPT_OUTPUT = 2000
_MASKED_OUTPUT = 30_000
_MOST_FILES = 200


@dataclass(frozen=True, kw_only=True)
class RunResult:
    command: str
    exit_code: int
    """As a shell reports it: 127 for a command that was not found, and 128 more than a signal's number."""
    evidence: EvidenceClass
    summary: Summary | None
    """The test runner's own count, where the command was one."""
    seconds: float
    output: str
    """The end of what it printed."""
    fingerprint: str | None = None
    """Of the files that the result was recorded for; None if it was not recorded."""
    warnings: tuple[Message, ...] = ()
    issues: tuple[IssueResult, ...] = ()


def run_in_place(
    argv: Sequence[str], name: str, cwd: Path, filing: Filing, stdout: Echo | None, stderr: Echo | None
) -> RunResult:
    return recorded_run(
        argv, name, cwd, filing, lambda _workspace: run_attached(argv, cwd=cwd, stdout=stdout, stderr=stderr)
    )


def recorded_run(
    argv: Sequence[str], name: str, cwd: Path, filing: Filing, run: Callable[[Workspace | Exception], Finished]
) -> RunResult:
    """`run` is given the repository, or what kept it from being opened."""
    with ExitStack() as stack:
        workspace: Workspace | Exception
        try:
            workspace = stack.enter_context(open_workspace(cwd))
        except (GitError, OSError) as error:
            workspace = error
        filing.find_issue(None if isinstance(workspace, Exception) else workspace)
        finished = run(workspace)
        output = f"{finished.output}\n{finished.stderr}"
        summary = read_summary(output)
        result = RunResult(
            command=name,
            exit_code=finished.exit_code or 0,
            evidence=_evidence(name, summary, started=not finished.start_error),
            summary=summary,
            seconds=round(finished.seconds, 3),
            output=masked_end(strip_escapes(output.strip()[-_MASKED_OUTPUT:]), _KEPT_OUTPUT),
        )
        if finished.start_error:
            problem = say("verify.cannot.no_program", name=f"{shlex.quote(argv[0])} ({finished.start_error})")
            result = replace(result, warnings=(problem,))
        has_failed = result.exit_code or (summary and summary.failed)
        if has_failed and (full := full_disk(Path(os.environ.get("TMPDIR") or "/tmp"), cwd, failures=[output])):
            unearned = replace(result, evidence=EvidenceClass.ASSUMED)
            return _unrecorded(unearned, say("verify.cannot.disk_full", folder=full.absolute()))
        try:
            if isinstance(workspace, Exception):
                raise workspace
            return _recorded(workspace, result, filing)
        except (LedgerError, GitError, OSError) as error:
            cause = say("verify.cannot.no_repository") if isinstance(error, NoRepository) else str(error)
            return _unrecorded(result, cause)


def _unrecorded(result: RunResult, cause: Message | str) -> RunResult:
    return replace(result, warnings=(*result.warnings, say("verify.warn.not_recorded", error=cause)))


def _evidence(command: str, summary: Summary | None, *, started: bool) -> EvidenceClass:
    evidence = evidence_class(command)
    if not started or (summary and summary.ran_nothing and evidence is EvidenceClass.BEHAVIORAL):
        return EvidenceClass.ASSUMED
    return evidence


def result_of(run: RunResult) -> Result:
    """As the audit would read it: a pipe may hide a failure, and a refused connection shows nothing."""
    if run.summary and run.summary.failed:
        return Result.FAILED
    facts = facts_of(Command(run.command, run.output, run.exit_code))
    results = (fact.result for fact in facts if isinstance(fact, Check) and fact.purpose in RUNNING)
    usual = Result.ERRORED if run.exit_code else Result.PASSED
    return next((result for result in results if result is not Result.PASSED), usual)


def failing_tests(run: RunResult) -> list[str]:
    """Those that the end of its output names."""
    facts = facts_of(Command(run.command, run.output, run.exit_code)) if run.summary and run.summary.failed else ()
    return [name for fact in facts if isinstance(fact, Check) for name in fact.failing]


def _recorded(workspace: Workspace, result: RunResult, filing: Filing) -> RunResult:
    before, after = workspace.snapshot, take_snapshot(workspace.store)
    # Reports and logs that the command leaves are no edit. Code that it edits is not the code that it was seen on.
    changes = workspace.store.changes(before.tree, after.tree)
    seen = (
        after
        if changes and all(file.path in after.untracked and not is_code(file.path) for file in changes)
        else before
    )
    data = RunData(
        command=result.command,
        cwd=workspace.folder,
        exit_code=result.exit_code,
        evidence=result.evidence,
        summary=result.summary,
        output=result.output,
        result=result_of(result),
        failing=failing_tests(result),
        lists=only_lists(result.command),
        made=[file.path for file in changes if file.path in after.untracked][:_MOST_FILES],
    )
    issues = filing.record(workspace._replace(snapshot=after), Entry(data, seen.fingerprint, seen.tree))
    return replace(result, fingerprint=seen.fingerprint, warnings=(*filing.warnings, *result.warnings), issues=issues)
