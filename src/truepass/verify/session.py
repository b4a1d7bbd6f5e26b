"""What every `verify` does around its checks: find the change, turn obstacles into a verdict, record the result."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from truepass.evidence.entries import Entry, VerifyData
from truepass.evidence.ledger import LedgerError
from truepass.language import say
from truepass.verify.base import Chosen
from truepass.verify.change import Change, change_since
from truepass.verify.filing import Filing
from truepass.verify.obstacles import as_obstacle
from truepass.verify.records import CannotRun, VerifyResult
from truepass.workspace import Workspace, open_workspace
from truepass.worktree.git import GitError
from truepass.worktree.snapshot import take_snapshot

_MOST_RISKS = 100


def verified(
    cwd: Path,
    name: str,
    filing: Filing,
    *,
    choose: Callable[[Workspace], Chosen],
    run: Callable[[Change], VerifyResult],
    facts: Callable[[VerifyResult], VerifyData],
) -> VerifyResult:
    """`name` is the scene that an obstacle is reported under, and `facts` gives the data for the ledger."""
    workspace = change = None
    with ExitStack() as stack:
        try:
            workspace = stack.enter_context(open_workspace(cwd))
            filing.find_issue(workspace)
            change = change_since(workspace, choose(workspace))
            result = run(change)
        except (CannotRun, GitError, OSError) as error:
            result = VerifyResult(scenes=(as_obstacle(error).scene(name),), base=change.base if change else None)
        if workspace is None:
            return result
        return _recorded(workspace, replace(result, fingerprint=workspace.snapshot.fingerprint), filing, facts)


def _recorded(
    workspace: Workspace, result: VerifyResult, filing: Filing, facts: Callable[[VerifyResult], VerifyData]
) -> VerifyResult:
    snapshot = workspace.snapshot
    warnings = list(result.warnings)
    data = facts(result)._replace(
        cwd=workspace.folder,
        verdict=result.verdict,
        shows_fix=result.shows_fix,
        base={"rev": result.base.rev, "reason": str(result.base.reason)} if result.base else None,
        risks=[f"{risk.file}:{risk.line}: {risk.change}" for risk in result.risks[:_MOST_RISKS]],
        sabotaged=bool(result.sabotage and result.sabotage.complete and not result.sabotage.stopped),
    )
    try:
        now = take_snapshot(workspace.store)
        if now.fingerprint != snapshot.fingerprint:
            warnings.append(say("verify.warn.edited_meanwhile"))
        issues = filing.record(workspace._replace(snapshot=now), Entry(data, snapshot.fingerprint, snapshot.tree))
        result = replace(result, issues=issues)
    except (LedgerError, GitError, OSError) as error:
        warnings.append(say("verify.warn.not_recorded", error=str(error)))
    return replace(result, warnings=(*filing.warnings, *warnings))
