"""The active specs that do not pass on the current files. Each rules out a claim that the work is done."""

import shlex
from collections.abc import Iterator, Sequence

from truepass.claims.records import ClaimKind
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.evidence.conversation.differences import Differences
from truepass.gate.context import HookContext
from truepass.gate.policy import Blocker
from truepass.repo.project import Project
from truepass.specs.active import ActiveSpec, current_specs
from truepass.specs.approvals import ApprovalState

_SCENES_NAMED = 3


def spec_blockers(context: HookContext, *, since: float | None) -> Iterator[Blocker]:
    """Yield a blocker for each unmet spec. `since` is the time of this turn's prompt."""
    project = context.project
    for spec in current_specs(project.store, context.ledger, project.snapshot, project.settings, since=since):
        if not (state := _why_unmet(project, spec)):
            continue
        name = shlex.quote(spec.name)
        scenes, mockups = (spec.last.open_scenes, spec.last.mockups) if spec.last else ((), ())
        reason = say(f"gate.spec.{state}.reason", spec=spec.name, scenes=_in_brackets(scenes))
        step = say(f"gate.spec.{state}.step", command=f"{context.program} verify {name}", spec=name)
        yield Blocker((ClaimKind.DONE,), reason, step, spec_files=(spec.name, *mockups))


def _why_unmet(project: Project, spec: ActiveSpec) -> str | None:
    """Return why the spec does not pass on the current files, as the name of a table of phrases. None if it passes."""
    if spec.approval is ApprovalState.CHANGED:
        return "removed" if spec.removed else "changed"
    if not spec.last:
        return "unrun"
    with project.comparisons() as known:
        if not Differences(project.store, project.snapshot, project.settings, known).is_current(spec.last.entry):
            return "stale"
    return None if spec.last.verdict is Verdict.PASS else str(spec.last.verdict)


def _in_brackets(scenes: Sequence[str]) -> str:
    names = [f'"{scene}"' for scene in scenes[:_SCENES_NAMED]]
    if len(scenes) > _SCENES_NAMED:
        names.append("…")
    return f" ({', '.join(names)})" if names else ""
