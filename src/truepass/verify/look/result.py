"""A look's ruling as the result that people read: its words, its views and its picture."""

import os
from contextlib import suppress
from dataclasses import replace

from truepass.core.messages import Message, say
from truepass.core.verdict import EvidenceClass, Verdict
from truepass.shell import evidence_class
from truepass.verify.checks import Trial
from truepass.verify.contrasts import Contrast
from truepass.verify.look.finding_words import stands_in
from truepass.verify.look.records import CRASH, SERVER_ERROR, LookFinding, LookView
from truepass.verify.look.request import Look
from truepass.verify.look.targets import page_of
from truepass.verify.records import Cause, NamedTest, SceneResult
from truepass.verify.results import Words, result_of
from truepass.verify.scenes.result import side_by_side, side_of
from truepass.verify.scenes.spec_copy import SpecContext
from truepass.verify.verdict import Ruling

PICTURE = "before-after.png"
_OUTAGES = (SERVER_ERROR, CRASH)
_OF_TEXT = ("text", "extra", "missing")


def look_result(trial: Trial, ruling: Ruling, look: Look, context: SpecContext, *, restyles: bool) -> SceneResult:
    views, now = trial.contrast.views if trial.contrast else (), trial.deciding
    mended = (NamedTest(id=fault_id(view, fault)) for view in views for fault in view.mended)
    result = result_of(trial, ruling, _words(trial, ruling, look))
    if restyles and ruling.cause is Cause.NO_DIFFERENCE and not look.shell_line:
        result = replace(result, advice=(say("look.do.check_selector"), *result.advice))
    return replace(
        result,
        evidence=evidence_class(look.command)
        if look.command and not context.spec.services
        else EvidenceClass.BEHAVIORAL,
        before=side_of(trial.base),
        now=side_of(trial.now),
        views=views,
        red_to_green=tuple(mended) if ruling.cause is Cause.CONTROLLED else (),
        comparisons=tuple(side_by_side(now, trial.base[0])) if trial.base else (),
        captures=_picture(trial, context, look.lang),
        logs=now.logs,
        output=_output(trial, ruling, look),
        misses_change=result.verdict is Verdict.SPEC_DEFECT,
    )


def fault_id(view: LookView, fault: LookFinding) -> str:
    """Names a fault so that it is known again in a later look, whatever its words are then."""
    return f"{view.name}: {fault.kind} {fault.selector}".strip()


def _words(trial: Trial, ruling: Ruling, look: Look) -> Words | None:
    contrast = trial.contrast or Contrast()
    words = _of_contrast(contrast, ruling.cause, look) or _of_failure(trial, ruling, contrast)
    still = len({_across_views(fault) for view in contrast.views for fault in view.still_broken})
    if words and still and ruling.cause in (Cause.NO_DIFFERENCE, Cause.ONLY_DIFFERS, Cause.CONTROLLED):
        return (say("look.still", reason=words[0], count=still), *words[1:])
    return words


def _across_views(fault: LookFinding) -> tuple[str, str, str]:
    """Return what a fault has at every width. The detail of broken layout holds sizes, so its selector stands in."""
    return fault.kind, str(fault.element), fault.selector or str(fault.detail)


def _of_contrast(contrast: Contrast, cause: Cause, look: Look) -> Words | None:
    kind = "command" if look.command else "capture" if look.capture else "page"
    match cause:
        case Cause.NEW_FAULT:
            return (say("look.code.broke", fault=_first(contrast.views, "broke")), say("look.do.fix_code"))
        case Cause.NO_DIFFERENCE:
            pages = len({page_of(view.name) for view in contrast.views})
            still_fails = any(fault.kind in _OUTAGES for view in contrast.views for fault in view.still_broken)
            advice = say("look.do.fix_what_still_fails" if still_fails else f"look.do.find_{kind}")
            return (say(f"look.spec.nowhere_{kind}", count=pages), advice)
        case Cause.PASSES_ON_BASE:
            has_mended = any(view.mended for view in contrast.views)
            return (say("look.spec.held_before"), say("look.do.drop_expectation" if has_mended else "look.do.sharpen"))
        case Cause.ONLY_DIFFERS:
            return (say("look.pass.differs"), say("look.do.state_it"))
        case Cause.CONTROLLED if contrast.has_flipped:
            has_more = any(_has_further_text(view, look) for view in contrast.views)
            return (say("look.pass.expectation_alone" if has_more else "look.pass.expectation"),)
        case Cause.CONTROLLED:
            return (say("look.pass.mended", fault=_first(contrast.views, "mended")),)
        case Cause.FLAKY:
            return (say("look.cannot.unsteady"), say("look.do.steady_words"))
    return None


def _has_further_text(view: LookView, look: Look) -> bool:
    """Whether more texts changed than the stated words account for. Each stands for the first change that has it."""
    texts = [f"{change.element} {change.detail}" for change in view.changes if change.kind in _OF_TEXT]
    stated = (*look.expect, *look.gone)
    named = {next((at for at, text in enumerate(texts) if stands_in(words, text)), None) for words in stated}
    # A finding is cut short, so one may hold the words without showing them.
    return len(texts) > max(len(named - {None}), 1)


def _of_failure(trial: Trial, ruling: Ruling, contrast: Contrast) -> Words | None:
    last = trial.deciding.last
    match ruling.cause:
        case Cause.FAILS_NOW:
            if last.fault:
                return (say("look.code.down", fault=last.fault), say("look.do.fix_code"))
            return (say("look.code.expectation"), say("look.do.fix_code_or_words"))
        case Cause.NOTHING_RAN if contrast.vacuous and contrast.choices:
            return (contrast.vacuous, say("look.do.mend_action", choices=contrast.choices))
        case Cause.NOTHING_RAN if why := last.vacuous or contrast.vacuous:
            return (why, say("look.do.mend_look"))
        case Cause.NO_ANSWER_ON_BASE if ruling.obstacle:
            return (say("look.cannot.on_base", reason=ruling.obstacle.reason), *ruling.obstacle.advice)
        case Cause.NOTHING_RAN_ON_BASE:
            return (say("look.cannot.on_base", reason=trial.base[0].last.vacuous), say("look.do.mend_look"))
    return None


def _first(views: tuple[LookView, ...], group: str) -> Message:
    fault: LookFinding = next(fault for view in views for fault in getattr(view, group))
    return say("pages.line", element=fault.element, detail=fault.detail)


def _output(trial: Trial, ruling: Ruling, look: Look) -> str:
    """Return the end of the log or the output that explains the ruling."""
    if ruling.obstacle:
        return ruling.obstacle.output
    if ruling.cause is Cause.SETUP_FAILS_ON_BASE and ruling.red:
        return ruling.red.last.output
    # A command's output is told by its changes, unless it is at fault.
    is_telling = not look.shell_line or ruling.cause.verdict is Verdict.CODE_DEFECT
    return trial.deciding.last.output if is_telling or (look.command and ruling.cause is Cause.NO_DIFFERENCE) else ""


def _picture(trial: Trial, context: SpecContext, lang: str) -> tuple[str, ...]:
    rows = []
    for name, drawn in trial.contrast.drawn.items() if trial.contrast else ():
        before, after = trial.base[0].views[name].sight, trial.now[0].views[name].sight
        if before or after:
            rows.append((name, before, after, drawn))
    if rows and context.keep:
        from truepass.pages.contrast.api import picture

        with suppress(OSError):
            (context.keep / PICTURE).write_bytes(picture(rows, lang))
            return (os.path.relpath(context.keep / PICTURE, context.root),)
    return ()
