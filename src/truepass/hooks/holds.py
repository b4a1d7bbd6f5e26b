"""What the gate knows of the work besides the evidence, as records for its policy."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from truepass import specs
from truepass.claims.gate_done import completion_claims
from truepass.claims.gate_holds import Hold, partial_report, work_claims
from truepass.claims.records import Kind
from truepass.claims.situation import Situation
from truepass.evidence.entries import Entry, PromptData, VerifyData
from truepass.hooks.recovery import has_issues
from truepass.hooks.visit import Visit
from truepass.language import say
from truepass.verdict import Verdict

if TYPE_CHECKING:
    from truepass.specs.standing import Standing

_RUNS_RECALLED = 50
_SCENES_NAMED = 3


def holds_on(visit: Visit, situation: Situation, prompt: Entry[PromptData] | None) -> tuple[list[Hold], str]:
    """With the name of the issue that the message is about. Each source looks only when it could rule out a claim.

    A subagent has a part of the work, and may well be done with that part.
    """
    message, issue = situation.message, ""
    if visit.event.subagent:
        return [], issue
    holds = list(_of_specs(visit, prompt)) if _may_have_specs(visit) and completion_claims(message) else []
    if has_issues(visit) and (work_claims(message) or partial_report(message)):
        from truepass.hooks.issue_holds import holds_of, subjects

        found = subjects(visit, situation)
        holds += holds_of(visit, found)
        issue = found[0].issue.name if found else ""
    return holds, issue


def _may_have_specs(visit: Visit) -> bool:
    if any(os.path.isdir(visit.root / folder) for folder in (specs.FOLDER, specs.APPROVALS)):
        return True
    return any(entry.data.specs for entry in visit.ledger.entries(VerifyData, limit=_RUNS_RECALLED))


def _of_specs(visit: Visit, prompt: Entry[PromptData] | None) -> Iterator[Hold]:
    import shlex

    from truepass.specs.standing import current_specs

    since = prompt.at if prompt else None
    for spec in current_specs(visit.store, visit.ledger, visit.snapshot, visit.settings, since=since):
        if not (state := _unmet(visit, spec)):
            continue
        name, scenes = shlex.quote(spec.name), spec.last.open_scenes if spec.last else []
        listed = ", ".join(f'"{scene}"' for scene in scenes[:_SCENES_NAMED]) + ", …" * (len(scenes) > _SCENES_NAMED)
        reason = say(f"gate.spec.{state}.reason", spec=spec.name, scenes=f" ({listed})" if scenes else "")
        step = say(f"gate.spec.{state}.step", command=f"{visit.program} verify {name}", spec=name)
        yield Hold((Kind.DONE,), reason, step, papers=(spec.name, *(spec.last.mockups if spec.last else ())))


def _unmet(visit: Visit, spec: "Standing") -> str | None:
    """Why the spec does not pass on the current files, as the name of a table of phrases."""
    from truepass.claims.differences import Differences
    from truepass.specs.approvals import State

    if spec.approval is State.CHANGED:
        return "removed" if spec.removed else "changed"
    if not spec.last:
        return "unrun"
    with visit.comparisons() as known:
        if not Differences(visit.store, visit.snapshot, visit.settings, known).holds(spec.last.entry):
            return "stale"
    return None if spec.last.verdict is Verdict.PASS else str(spec.last.verdict)
