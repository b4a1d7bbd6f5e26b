"""`truepass run`: a command in the user's own folder, recorded as evidence about the files that it saw."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from truepass.agents.trace import Command
from truepass.core.masking import masked_end
from truepass.core.messages import Message, say
from truepass.core.verdict import EvidenceClass
from truepass.evidence.conversation.commands import facts_of
from truepass.evidence.conversation.facts import RUNNING, Result, SeenCheck
from truepass.evidence.entries import Entry, RunData
from truepass.evidence.ledger import LedgerError
from truepass.issues.link import IssueLink
from truepass.repo.git import GitError
from truepass.repo.project import NoRepository, Project, open_project
from truepass.repo.snapshot import take_snapshot
from truepass.shell import evidence_class, only_lists
from truepass.system.full_disk import full_disk
from truepass.system.process.attached import run_attached
from truepass.system.process.supervised import Finished
from truepass.testruns.records import Summary
from truepass.testruns.summary import read_summary, strip_escapes
from truepass.verify.overlay.scripts import is_code
from truepass.verify.records import IssueResult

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
    argv: Sequence[str], name: str, cwd: Path, link: IssueLink, stdout: Echo | None, stderr: Echo | None
) -> RunResult:
    return recorded_run(
        argv, name, cwd, link, lambda _project: run_attached(argv, cwd=cwd, stdout=stdout, stderr=stderr)
    )


def recorded_run(
    argv: Sequence[str], name: str, cwd: Path, link: IssueLink, run: Callable[[Project | Exception], Finished]
) -> RunResult:
    """`run` is given the repository, or what kept it from being opened."""
    with ExitStack() as stack:
        project: Project | Exception
        try:
            project = stack.enter_context(open_project(cwd))
        except (GitError, OSError) as error:
            project = error
        link.find_issue(None if isinstance(project, Exception) else project)
        finished = run(project)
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
            if isinstance(project, Exception):
                raise project
            return _recorded(project, result, link)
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
    results = (fact.result for fact in facts if isinstance(fact, SeenCheck) and fact.purpose in RUNNING)
    usual = Result.ERRORED if run.exit_code else Result.PASSED
    return next((result for result in results if result is not Result.PASSED), usual)


def failing_tests(run: RunResult) -> list[str]:
    """Those that the end of its output names."""
    facts = facts_of(Command(run.command, run.output, run.exit_code)) if run.summary and run.summary.failed else ()
    return [name for fact in facts if isinstance(fact, SeenCheck) for name in fact.failing]


def _recorded(project: Project, result: RunResult, link: IssueLink) -> RunResult:
    before, after = project.snapshot, take_snapshot(project.store)
    # Reports and logs that the command leaves are no edit. Code that it edits is not the code that it was seen on.
    changes = project.store.changes(before.tree, after.tree)
    seen = (
        after
        if changes and all(file.path in after.untracked and not is_code(file.path) for file in changes)
        else before
    )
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
    issues = link.record(project._replace(snapshot=after), Entry(data, seen.fingerprint, seen.tree))
    return replace(result, fingerprint=seen.fingerprint, warnings=(*link.warnings, *result.warnings), issues=issues)
