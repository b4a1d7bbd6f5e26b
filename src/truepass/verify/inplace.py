"""`truepass run`: a command in the user's own folder, recorded as evidence about the files that it saw."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from truepass.agents.trace import Command
from truepass.core.masking import masked_end
from truepass.core.messages import Message, say
from truepass.core.verdict import EvidenceClass
from truepass.evidence.conversation.commands import facts_of
from truepass.evidence.conversation.facts import RUNNING, Result, SeenCheck
from truepass.evidence.entries import Entry, RunData
from truepass.evidence.ledger import Ledger, LedgerError
from truepass.repo.git import GitError
from truepass.repo.project import NoRepository, Project
from truepass.repo.snapshot import take_snapshot
from truepass.shell import evidence_class, only_lists
from truepass.system.full_disk import full_disk
from truepass.system.process.attached import run_attached
from truepass.system.process.supervised import Finished
from truepass.testruns.records import Results, Summary
from truepass.testruns.summary import read_summary, strip_escapes
from truepass.verify.command.check import CommandCheck
from truepass.verify.obstacles import is_missing_something
from truepass.verify.overlay.scripts import is_code
from truepass.verify.records import IssueResult
from truepass.verify.request import IssueLabel
from truepass.verify.runs import CommandRun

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
    """The fingerprint of the files that the result was recorded for; None if it was not recorded."""
    warnings: tuple[Message, ...] = ()
    issues: tuple[IssueResult, ...] = ()


def run_in_place(check: CommandCheck, cwd: Path, stdout: Echo | None, stderr: Echo | None) -> Finished:
    """Run the command as the user's shell would. `stdout` and `stderr` are given its output as it comes."""
    return run_attached(check.argv, cwd=cwd, stdout=stdout, stderr=stderr)


def record_run(
    check: CommandCheck, finished: Finished, cwd: Path, project: Project | Exception, issue: IssueLabel | None
) -> RunResult:
    """Read how the command ended, and append that to the ledger.

    `project` was opened before the command ran, or is the error that kept it from being opened. Whatever keeps the
    result from being recorded is a warning.
    """
    output = f"{finished.output}\n{finished.stderr}"
    result = _read_result(check, finished, output)
    has_failed = result.exit_code or (result.summary and result.summary.failed)
    # A failure for lack of room says nothing about the code, and must not count against it.
    if has_failed and (full := full_disk(Path(os.environ.get("TMPDIR") or "/tmp"), cwd, failures=[output])):
        no_evidence = replace(result, evidence=EvidenceClass.ASSUMED)
        return _unrecorded(no_evidence, say("verify.cannot.disk_full", folder=full.absolute()))
    if isinstance(project, NoRepository):
        return _unrecorded(result, say("verify.cannot.no_repository"))
    if isinstance(project, Exception):
        return _unrecorded(result, project)
    try:
        return _recorded(project, result, issue)
    except (LedgerError, GitError, OSError) as error:
        return _unrecorded(result, error)


def _read_result(check: CommandCheck, finished: Finished, output: str) -> RunResult:
    summary = read_summary(output)
    # A mistyped program, module or file never reached the product, so its failure says nothing about the code.
    is_mistyped = is_missing_something(CommandRun(finished._replace(output=output), Results()))
    has_started = not is_mistyped or bool(summary and not summary.ran_nothing)
    result = RunResult(
        command=check.name,
        exit_code=finished.exit_code or 0,
        evidence=_evidence(check.name, summary, started=has_started),
        summary=summary,
        seconds=round(finished.seconds, 3),
        output=masked_end(strip_escapes(output.strip()[-_MASKED_OUTPUT:]), _KEPT_OUTPUT),
    )
    if not finished.start_error:
        return result
    problem = say("verify.cannot.no_program", name=f"{shlex.quote(check.argv[0])} ({finished.start_error})")
    return replace(result, warnings=(problem,))


def _unrecorded(result: RunResult, cause: Exception | Message) -> RunResult:
    return replace(result, warnings=(*result.warnings, say("verify.warn.not_recorded", error=cause)))


def _evidence(command: str, summary: Summary | None, *, started: bool) -> EvidenceClass:
    evidence = evidence_class(command)
    if not started or (summary and summary.ran_nothing and evidence is EvidenceClass.BEHAVIORAL):
        return EvidenceClass.ASSUMED
    return evidence


def result_of(run: RunResult) -> Result:
    """Read the result as the audit would: a pipe may hide a failure, and a refused connection shows nothing."""
    if run.summary and run.summary.failed:
        return Result.FAILED
    facts = facts_of(Command(run.command, run.output, run.exit_code))
    results = (fact.result for fact in facts if isinstance(fact, SeenCheck) and fact.purpose in RUNNING)
    usual = Result.ERRORED if run.exit_code else Result.PASSED
    return next((result for result in results if result is not Result.PASSED), usual)


def failing_tests(run: RunResult) -> list[str]:
    """Return the failed tests that the end of the run's output names."""
    facts = facts_of(Command(run.command, run.output, run.exit_code)) if run.summary and run.summary.failed else ()
    return [name for fact in facts if isinstance(fact, SeenCheck) for name in fact.failing]


def _recorded(project: Project, result: RunResult, issue: IssueLabel | None) -> RunResult:
    before, after = project.snapshot, take_snapshot(project.store)
    changes = project.store.changes(before.tree, after.tree)
    # Reports and logs that the command leaves are no edit. If it edited code, its result is about the code before.
    left_only_reports = all(file.path in after.untracked and not is_code(file.path) for file in changes)
    files = after if changes and left_only_reports else before
    data = RunData(
        command=result.command,
        cwd=project.folder,
        exit_code=result.exit_code,
        evidence=result.evidence,
        summary=result.summary,
        output=result.output,
        result=result_of(result),
        failing=failing_tests(result),
        lists=only_lists(result.command),
        made=[file.path for file in changes if file.path in after.untracked][:_MOST_FILES],
    )
    if issue:
        data = data._replace(attempt=issue.attempt, covers=issue.covers)
    with Ledger(project.root) as ledger:
        ledger.append(Entry(data, files.fingerprint, files.tree, issue=issue.name if issue else None))
    return replace(result, fingerprint=files.fingerprint)
