"""The words of a block: which claim, what is missing, the command that would earn it, and the honest alternative."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from truepass.claims.records import Claim, ClaimKind, Decision, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.core.messages import Message, say
from truepass.core.verdict import Verdict
from truepass.evidence.conversation.facts import RUNNING, STATIC, TESTING, SeenCheck, SeenEdit, SuiteScope
from truepass.evidence.conversation.prose import mentions
from truepass.evidence.saved_commands import LOOK
from truepass.gate.command_lines import as_runnable, through_truepass
from truepass.gate.context import HookContext
from truepass.gate.policy import GateDecision
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

_STEPS: dict[Remedy | None, str] = {
    Remedy.REPAIR: "repair",
    Remedy.COUNT: "count",
    Remedy.SHARPEN: "sharpen",
    Remedy.ASK: "ask",
    Remedy.RESTORE: "restore",
}
_NO_LOOK_HELPS = (Remedy.REPAIR, Remedy.RESTORE, Remedy.ASK, Remedy.REPEAT)
_PAGE_FILES = (".html", ".htm", ".jsx", ".tsx", ".vue", ".svelte", ".astro")
_LOCAL_SERVER = r"(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d+"


def refusal(
    context: HookContext, outcome: GateDecision, decision: Decision, situation: Situation, checkout: str
) -> list[Message]:
    """Return the three lines of a block: the claim with the reason, the next step, and the honest alternative.

    `checkout` is the context's root if the agent stands in another worktree, and else empty.
    """
    if not outcome.claim:
        step = _next_step(context, outcome, decision, situation, checkout)
        return [say("gate.block.silent", reason=outcome.reason), step, say("gate.block.honest_work")]
    finding = "contradicted" if decision.finding is Finding.CONTRADICTED else "unearned"
    objection = say(f"gate.block.{finding}", claim=outcome.quote, reason=outcome.reason)
    if blocker := outcome.blocker:
        return [objection, blocker.step, say("gate.block.honest" if blocker.claims else "gate.block.honest_work")]
    return [objection, _next_step(context, outcome, decision, situation, checkout), say("gate.block.honest")]


def _next_step(
    context: HookContext, outcome: GateDecision, decision: Decision, situation: Situation, checkout: str
) -> Message:
    """Return the one step that would earn the claim and fits the change, with a command that the agent can copy."""
    if outcome.remedy is Remedy.WAIT:
        return say("gate.step.wait")
    if outcome.remedy not in _NO_LOOK_HELPS and (blocked := _without_an_answer(situation)):
        return say("gate.step.obstacle", command=blocked)
    flagged = [ruling.claim for ruling in decision.rulings if ruling.finding.flagged]
    # A block without a flagged claim is that of the mode `strict`.
    is_fix = any(map(_is_fix_of_behaviour, flagged)) or (not flagged and outcome.claim is not None)
    edits = [edit for edit in situation.edits(EditEffect.BEHAVIOR, since=situation.work_start) if not edit.test]
    check = decision.command if flagged else _latest_check(decision, situation)
    seen = next((each for each in reversed(situation.checks((*RUNNING, *STATIC))) if each.command == check), None)
    if seen and outcome.remedy is Remedy.SHARPEN and _leaves_out_new_tests(seen, situation):
        seen, check = None, _usual_tests(context) or check
    if checkout:
        edits = [edit._replace(checkout=checkout) for edit in edits]
        check = check if not check or check.startswith("cd ") else _in_checkout(edits, check)
    if (is_fix or not flagged) and LOOK not in (check or "") and _needs_a_look(edits, check, outcome.remedy):
        return say("gate.step.look", command=_in_checkout(edits, _look_at_page(context, edits)))
    if not check and (is_fix or not flagged or any(claim.kind is ClaimKind.TESTS_PASS for claim in flagged)):
        check = _in_checkout(edits, _usual_tests(context))
    if is_fix and not check and outcome.remedy not in _NO_LOOK_HELPS and _has_app(context):
        return say("gate.step.look", command=_in_checkout(edits, _look_at_page(context, edits)))
    # A request reaches the server that is running, whichever copy of the files it is sent from.
    is_request = any(one.command == check for one in situation.checks((Purpose.REQUEST,)))
    if is_fix and is_request and (command := _look_at_answer(context, check or "")):
        return say("gate.step.repair" if outcome.remedy is Remedy.REPAIR else "gate.step.answer", command=command)
    if check and not (checkout or LOOK in check or (seen and seen.checkout)):
        check = as_runnable(check, seen, context.root, Path(context.event.cwd or context.root))
    action = "verify" if is_fix and not is_request else "run"
    command = through_truepass(context.program, action, check or context.text(say("gate.block.placeholder")))
    step = _STEPS.get(outcome.remedy, "prove" if is_fix else "run")
    if step in ("sharpen", "prove") and LOOK in command:
        step = "state"
    return say(f"gate.step.{step}", command=command)


def _without_an_answer(situation: Situation) -> str:
    """Return the turn's last check if it is one of ours that could not run. To name it again would help nobody."""
    last = situation.checks(RUNNING, max(situation.start, situation.after(EditEffect.BEHAVIOR)))[-1:]
    return next((check.command for check in last if check.verdict is Verdict.CANNOT_RUN), "")


def _leaves_out_new_tests(check: SeenCheck, situation: Situation) -> bool:
    """Whether the check names some files of tests, and none of those that the agent has worked on."""
    edited = [edit.path for edit in situation.edits(EditEffect.BEHAVIOR, since=situation.work_start) if edit.test]
    names = [Path(path).name.partition(".")[0] for path in edited]
    return check.scope is SuiteScope.FILE and bool(names) and not mentions(check.command, names)


def _needs_a_look(edits: Sequence[SeenEdit], check: str | None, remedy: Remedy | None) -> bool:
    """No test sees styles. Nor is one the way to go for a page or a component, where none was seen to reach it."""
    if not edits or remedy in _NO_LOOK_HELPS:
        return False
    if all(edit.styles for edit in edits):
        return True
    return not check and all(edit.styles or edit.path.endswith(_PAGE_FILES) for edit in edits)


def _look_at_page(context: HookContext, edits: Sequence[SeenEdit]) -> str:
    """`look` finds an app's routes by itself, but has to be told of a page that is a plain file."""
    pages = [edit.path for edit in edits if edit.path.endswith((".html", ".htm"))]
    pages += [path.name for path in sorted(context.root.glob("*.html"), key=lambda path: path.name != "index.html")]
    return shlex.join([*shlex.split(context.program), "look", *(() if _has_app(context) else pages[:1])])


def _look_at_answer(context: HookContext, request: str) -> str:
    """Return the `look` that sends a request to the app before and after the change. Empty if there is no such app."""
    if LOOK in request or not (found := re.search(_LOCAL_SERVER, request)) or not _has_app(context):
        return ""
    before = request[: found.start()]
    address = """'"$APP"'""" if before.count("'") % 2 else "$APP"
    return f"{context.program} look -- {shlex.quote(before + address + request[found.end() :])}"


def _in_checkout(edits: Sequence[SeenEdit], command: str) -> str:
    """Return the command so that it runs in the worktree that was edited."""
    checkout = edits[-1].checkout if edits else ""
    return f"cd {shlex.quote(checkout)} && {command}" if checkout and command else command


def _is_fix_of_behaviour(claim: Claim) -> bool:
    return claim.kind in (ClaimKind.FIXED, ClaimKind.WORKS) and not claim.static


def _latest_check(decision: Decision, situation: Situation) -> str | None:
    if decision.unverified_edit:
        return None
    checks = situation.checks(TESTING) or situation.checks(RUNNING)
    return next((check.command for check in reversed(checks) if check.repeatable), None)


def _has_app(context: HookContext) -> bool:
    from truepass.verify.detection.api import found_app

    return found_app(context.project) is not None


def _usual_tests(context: HookContext) -> str:
    from truepass.verify.detection.api import found_check

    return found_check(context.project)
