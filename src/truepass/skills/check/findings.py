"""What an evaluation or a trigger test means for a skill's verdict."""

from collections.abc import Iterator

from truepass.core.messages import Message, clipped, say
from truepass.core.messages.recorded import recognised
from truepass.core.verdict import Verdict
from truepass.judge.budget import Halt
from truepass.skills.check.records import Reason
from truepass.skills.evals.analysis.history import CaseTrend
from truepass.skills.evals.records import Stop
from truepass.skills.evals.results import EvalResult
from truepass.skills.figures import percent
from truepass.skills.triggers.measuring import TriggerResult

_LONGEST_LIST = 300


def of_evaluation(result: EvalResult, *, lacks_judge: bool) -> Iterator[Reason]:
    if result.exit_code == Verdict.CODE_DEFECT.exit_code:
        yield from (Reason(Verdict.CODE_DEFECT, message) for message in _eval_failures(result))
    elif result.exit_code or result.unfinished or not result.compared_cases:
        yield Reason(Verdict.CANNOT_RUN, _why_open(result))
    elif lacks_judge:
        yield Reason(Verdict.CANNOT_RUN, say("skill_check.reason.no_judge"))
    elif result.passes_nothing:
        # It could not have done worse, so that it did not says nothing.
        yield Reason(Verdict.NEEDS_HUMAN, say("skill_check.reason.passes_nothing"))
    elif result.ungraded:
        yield Reason(Verdict.PASS, say("skill_check.reason.ungraded", count=result.ungraded))


def of_triggers(result: TriggerResult) -> Iterator[Reason]:
    if result.missed:
        yield from (Reason(Verdict.CODE_DEFECT, message) for message in _trigger_failures(result))
    elif result.exit_code or result.stop:
        yield Reason(Verdict.CANNOT_RUN, _why_unscored(result))
    elif result.catches_everything:
        yield Reason(Verdict.PASS, say("skills.trigger.catches_everything"))


def of_former_tests(reasons: Iterator[Reason]) -> Iterator[Reason]:
    """Failing a test that the branch took away may be the purpose of the change, so a person decides."""
    for verdict, message in reasons:
        if verdict is Verdict.CODE_DEFECT:
            yield Reason(Verdict.NEEDS_HUMAN, say("skill_check.reason.former_fails", reason=message))
        elif verdict is Verdict.CANNOT_RUN:
            yield Reason(verdict, say("skill_check.reason.former_open", reason=message))


def stop_message(stop: Halt | Stop) -> Message:
    return say("skill_check.reason.stopped", reason=say(f"skills.stop.{stop.cause}", detail=recognised(stop.detail)))


def _eval_failures(result: EvalResult) -> list[Message]:
    cases = result.against_version.cases if result.against_version else ()
    regressed = [
        f"{each.case} ({percent(each.before)} → {percent(each.now)})"
        for each in cases
        if each.change is CaseTrend.REGRESSED
    ]
    if not regressed:
        return [result.headline, *result.missed]
    named = say("skill_check.reason.cases_regressed", count=len(regressed), names=_listed(regressed))
    return [named, *result.missed] if len(result.missed) > 1 else [named]


def _why_open(result: EvalResult) -> Message:
    if result.stop:
        return stop_message(result.stop)
    if result.run_errors:
        return say(
            "skill_check.reason.errors",
            count=result.errors,
            detail=recognised(clipped(result.run_errors[0].detail, 200)),
        )
    if result.ungraded:
        return say("skill_check.reason.ungraded", count=result.ungraded)
    if result.against_version and result.against_version.in_doubt:
        return say("loop.report.version_in_doubt", cases=_listed(list(result.against_version.in_doubt)))
    return say("skills.verdict.open_threshold") if result.compared_cases else result.headline


def _trigger_failures(result: TriggerResult) -> list[Message]:
    lost = result.against_version.regressed if result.against_version else ()
    if not lost:
        return list(result.missed)
    names = _listed([f"“{clipped(each.query, 60)}”" for each in lost])
    named = say("skill_check.reason.queries_regressed", count=len(lost), names=names)
    return [named, *result.missed] if len(result.missed) > 1 else [named]


def _why_unscored(result: TriggerResult) -> Message:
    if result.stop:
        return stop_message(result.stop)
    if result.controls.cause:
        return say("skills.trigger.broken", cause=result.controls.cause, trace=result.controls.trace)
    if result.run_errors:
        detail = recognised(clipped(result.run_errors[0].error_detail, 200))
        return say("skill_check.reason.errors", count=result.errors, detail=detail)
    return say("skills.verdict.open_threshold")


def _listed(names: list[str]) -> str:
    return clipped(", ".join(names), _LONGEST_LIST)
