"""What the gate knows of the work besides the evidence, as records for its policy."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from truepass import specs
from truepass.claims.records import ClaimKind
from truepass.claims.situation import Situation
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.evidence.entries import Entry, PromptData, VerifyData
from truepass.gate.blockers import Blocker, partial_report, work_claims
from truepass.gate.completion import completion_claims
from truepass.gate.context import HookContext
from truepass.gate.reminders import has_issues

if TYPE_CHECKING:
    from truepass.specs.active import ActiveSpec

_RUNS_RECALLED = 50
_SCENES_NAMED = 3


def holds_on(context: HookContext, situation: Situation, prompt: Entry[PromptData] | None) -> tuple[list[Blocker], str]:
    """With the name of the issue that the message is about. Each source looks only when it could rule out a claim.

    A subagent has a part of the work, and may well be done with that part.
    """
    message, issue = situation.message, ""
    if context.event.subagent:
        return [], issue
    holds = list(_of_specs(context, prompt)) if _may_have_specs(context) and completion_claims(message) else []
    if has_issues(context) and (work_claims(message) or partial_report(message)):
        from truepass.gate.issue_blockers import holds_of, subjects

        found = subjects(context, situation)
        holds += holds_of(context, found)
        issue = found[0].issue.name if found else ""
    return holds, issue


def _may_have_specs(context: HookContext) -> bool:
    if any(os.path.isdir(context.root / folder) for folder in (specs.FOLDER, specs.APPROVALS)):
        return True
    return any(entry.data.specs for entry in context.ledger.entries(VerifyData, limit=_RUNS_RECALLED))


def _of_specs(context: HookContext, prompt: Entry[PromptData] | None) -> Iterator[Blocker]:
    import shlex

    from truepass.specs.active import current_specs

    since = prompt.at if prompt else None
    for spec in current_specs(context.store, context.ledger, context.snapshot, context.settings, since=since):
        if not (state := _unmet(context, spec)):
            continue
        name, scenes = shlex.quote(spec.name), spec.last.open_scenes if spec.last else []
        listed = ", ".join(f'"{scene}"' for scene in scenes[:_SCENES_NAMED]) + ", …" * (len(scenes) > _SCENES_NAMED)
        reason = say(f"gate.spec.{state}.reason", spec=spec.name, scenes=f" ({listed})" if scenes else "")
        step = say(f"gate.spec.{state}.step", command=f"{context.program} verify {name}", spec=name)
        yield Blocker((ClaimKind.DONE,), reason, step, papers=(spec.name, *(spec.last.mockups if spec.last else ())))


def _unmet(context: HookContext, spec: "ActiveSpec") -> str | None:
    """Why the spec does not pass on the current files, as the name of a table of phrases."""
    from truepass.evidence.conversation.differences import Differences
    from truepass.specs.approvals import ApprovalState

    if spec.approval is ApprovalState.CHANGED:
        return "removed" if spec.removed else "changed"
    if not spec.last:
        return "unrun"
    with context.comparisons() as known:
        if not Differences(context.store, context.snapshot, context.settings, known).is_current(spec.last.entry):
            return "stale"
    return None if spec.last.verdict is Verdict.PASS else str(spec.last.verdict)
