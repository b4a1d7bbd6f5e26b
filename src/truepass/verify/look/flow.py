"""Making one look against its base."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.pages.browser.sources import need_extra
from truepass.pages.records import CannotBrowse
from truepass.shell import Purpose, parse, purpose_of
from truepass.verify.app.needs import app_for
from truepass.verify.app.specs import spec_of, with_app
from truepass.verify.attempts import Attempt
from truepass.verify.change import BaseSource, Change
from truepass.verify.engine import verify_checks
from truepass.verify.look.check import LookCheck
from truepass.verify.look.drawing_edits import drawing_edit_of
from truepass.verify.look.edits import edit_of
from truepass.verify.look.hushing import file_that_hushes
from truepass.verify.look.judging import Circumstances
from truepass.verify.look.records import CRASH, SERVER_ERROR
from truepass.verify.look.request import Look
from truepass.verify.look.result import fault_id
from truepass.verify.look.targets import Targets, page_of, routes_not_loaded, targets_of, warning_of_pages
from truepass.verify.look.walls import LoginSetting
from truepass.verify.overlay.trees import lay_over
from truepass.verify.records import CannotRun, Cause, SceneResult, VerifyResult
from truepass.verify.request import CheckOptions
from truepass.verify.results import overruled
from truepass.verify.sabotage.campaign import SabotageMode, SabotagePlan
from truepass.verify.scenes.spec_copy import SpecCopies, context_for, empty_folder_for

_STYLE_SHEETS = (".css", ".scss", ".sass", ".less", ".styl", ".pcss")


def verify_look(change: Change, look: Look, options: CheckOptions) -> VerifyResult:
    """Raises one of the `OBSTACLES` where there is no answer, and InputError for a page that is not there."""
    project = change.project
    look = replace(look, lang=look.lang or project.settings.lang)
    if not change.files and change.source is not BaseSource.CURRENT_FILES:
        raise CannotRun(say("verify.cannot.nothing_changed"), say("verify.do.name_base"))
    # The overlay leaves a program inside `$(...)` as it is on each side, since its output is what is looked at.
    overlay = lay_over(change, [f"output=$(\n{look.shell_line}\n)"] if look.shell_line else [], folder=project.folder)
    if look.shell_line:
        targets = Targets((), app_for(project, overlay.followed.lines, sorted(overlay.followed.programs)))
    else:
        targets = targets_of(change, look.paths)
    if not look.command:
        _get_ready_to_see(needs_browser=not look.capture)

    preparation = with_app(options.preparation, targets.app)
    keep = empty_folder_for(project, "looks", look.line, targets.pages[0].name if targets.pages else "")
    context = context_for(
        change, overlay, spec_of(targets.app), preparation, keep=keep, step_seconds=options.step_seconds
    )
    runs_tests = any(purpose_of(simple) is Purpose.TEST for simple in parse(look.command).commands)
    drawing_edit = cache(lambda: drawing_edit_of(change))
    known = Circumstances(
        runs_tests=runs_tests,
        hushing=file_that_hushes(change),
        edit=cache(lambda: edit_of(change)),
        may_have_drawn=lambda words: drawing_edit().may_have_drawn(words),
        has_setup=bool(preparation.setup),
        login=_login_setting(targets, look),
    )
    restyles = any(file.path.lower().endswith(_STYLE_SHEETS) for file in change.files)
    check = LookCheck(look, targets.pages, SpecCopies(context), known, restyles=restyles)
    options = options._replace(preparation=preparation, sabotage=SabotagePlan(mode=SabotageMode.OFF))
    verified = verify_checks(
        change, overlay, [check], options, commands=[*overlay.followed.lines, *context.service_lines]
    )

    contrast = verified.trials[0].contrast
    warnings = (*targets.notes, *(contrast.notes if contrast else ()), *verified.result.warnings)
    if look.do and not look.paths and contrast and contrast.views:
        seen = {page_of(view.name) for view in contrast.views}
        warnings += tuple(warning_of_pages([page.name for page in targets.pages if page.name not in seen]))
    if look.paths and targets.app and verified.result.scenes[0].cause is Cause.CONTROLLED:
        # A proof on the page that was named says nothing of what else the change may have broken.
        warnings += tuple(routes_not_loaded(change, _addresses_loaded(verified.trials[0].now[0])))
    return replace(verified.result, warnings=warnings, kept_in=keep)


def _login_setting(targets: Targets, look: Look) -> LoginSetting:
    if not (targets.app and targets.app.login):
        return LoginSetting.MISSING
    return LoginSetting.USED if look.signs_in else LoginSetting.SWITCHED_OFF


def _addresses_loaded(attempt: Attempt) -> list[str]:
    sights = [seen.sight for seen in attempt.views.values() if seen.sight]
    return [url for sight in sights for url in (sight.asked, sight.url, *(each.url for each in sight.requests))]


def recheck_look(change: Change, look: Look, options: CheckOptions, mended: Sequence[str]) -> VerifyResult:
    """For a closed issue, with the current files on both sides: whether the faults that it `mended` stay away."""
    result = verify_look(change, look, options)
    return replace(result, scenes=tuple(_as_recheck(scene, mended) for scene in result.scenes))


def _as_recheck(scene: SceneResult, mended: Sequence[str]) -> SceneResult:
    if scene.cause not in (Cause.NO_DIFFERENCE, Cause.PASSES_ON_BASE, Cause.ONLY_DIFFERS):
        return scene
    faults = (fault for view in scene.views for fault in view.still_broken)
    known = (fault_id(view, fault) in mended for view in scene.views for fault in view.still_broken)
    is_back = any(known) or any(fault.kind in (SERVER_ERROR, CRASH) for fault in faults)
    verdict, key = (Verdict.CODE_DEFECT, "fails") if is_back else (Verdict.PASS, "holds")
    return replace(overruled(scene, verdict, say(f"issues.recheck.{key}")), before=None, misses_change=False)


def _get_ready_to_see(*, needs_browser: bool) -> None:
    try:
        need_extra()
    except CannotBrowse as error:
        raise CannotRun(error.reason) from error
    if needs_browser:
        from truepass.pages.contrast.api import warm_up

        warm_up()
