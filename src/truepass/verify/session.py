"""What every `verify` does around its checks: find the change, turn obstacles into a verdict, record the result."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from truepass.core.messages import say
from truepass.evidence.entries import BaseRow, Entry, VerifyData
from truepass.evidence.ledger import LedgerError
from truepass.issues.link import IssueLink
from truepass.repo.git import GitError
from truepass.repo.project import Project, open_project
from truepass.repo.snapshot import take_snapshot
from truepass.verify.base import Chosen
from truepass.verify.change import Change, change_since
from truepass.verify.obstacles import as_obstacle
from truepass.verify.records import CannotRun, VerifyResult

_MOST_RISKS = 100


def verified(
    cwd: Path,
    name: str,
    link: IssueLink,
    *,
    choose: Callable[[Project], Chosen],
    run: Callable[[Change], VerifyResult],
    facts: Callable[[VerifyResult], VerifyData],
) -> VerifyResult:
    """`name` is the scene that an obstacle is reported under, and `facts` gives the data for the ledger."""
    project = change = None
    with ExitStack() as stack:
        try:
            project = stack.enter_context(open_project(cwd))
            link.find_issue(project)
            change = change_since(project, choose(project))
            result = run(change)
        except (CannotRun, GitError, OSError) as error:
            result = VerifyResult(scenes=(as_obstacle(error).scene(name),), base=change.base if change else None)
        if project is None:
            return result
        return _recorded(project, replace(result, fingerprint=project.snapshot.fingerprint), link, facts)


def _recorded(
    project: Project, result: VerifyResult, link: IssueLink, facts: Callable[[VerifyResult], VerifyData]
) -> VerifyResult:
    snapshot = project.snapshot
    warnings = list(result.warnings)
    data = facts(result)._replace(
        cwd=project.folder,
        verdict=result.verdict,
        shows_fix=result.shows_fix,
        base=BaseRow(result.base.rev, str(result.base.reason)) if result.base else None,
        risks=[f"{risk.file}:{risk.line}: {risk.change}" for risk in result.risks[:_MOST_RISKS]],
        sabotaged=bool(result.sabotage and result.sabotage.complete and not result.sabotage.stopped),
    )
    try:
        now = take_snapshot(project.store)
        if now.fingerprint != snapshot.fingerprint:
            warnings.append(say("verify.warn.edited_meanwhile"))
        issues = link.record(project._replace(snapshot=now), Entry(data, snapshot.fingerprint, snapshot.tree))
        result = replace(result, issues=issues)
    except (LedgerError, GitError, OSError) as error:
        warnings.append(say("verify.warn.not_recorded", error=str(error)))
    return replace(result, warnings=(*link.warnings, *warnings))
