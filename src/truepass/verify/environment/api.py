"""Making sure that a verdict is about the code, and not about the packages and builds around it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from truepass.core.messages import say
from truepass.repo.project import Project
from truepass.verify.attempts import End
from truepass.verify.checks import AttemptRequest, Occasion, Trial
from truepass.verify.environment import stale_builds
from truepass.verify.overlay.trees import Overlay
from truepass.verify.records import CannotRun
from truepass.verify.sides.pair import CopyPair, with_copies
from truepass.verify.sides.preparation import Preparation

_Result = TypeVar("_Result")


def with_prepared_copies(
    project: Project,
    overlay: Overlay,
    preparation: Preparation,
    work: Callable[[CopyPair], _Result],
    commands: list[str],
) -> _Result:
    """Do the work on both sides. Raises one of the `OBSTACLES`."""
    return with_copies(project, overlay.base_tree, preparation, work, commands=commands, scripts=overlay.runnable)


def diagnosed(trial: Trial, overlay: Overlay, copies: CopyPair) -> Trial:
    """Return the trial with what the environment explains of it. Both sides have run, and nothing is confirmed yet."""
    sources = stale_builds.sources_in(copies.now.project, overlay.product)
    if not trial.holds_now:
        outputs = stale_builds.unbuilt_outputs(copies.now, sources)
        return replace(trial, unbuilt=stale_builds.outermost(outputs[0]) if outputs else "")
    if any(attempt.has_failed(trial.excused) for attempt in trial.base):
        return trial
    return replace(trial, stale_base=_why_sides_may_not_differ(trial, overlay, copies, sources))


def _why_sides_may_not_differ(trial: Trial, overlay: Overlay, copies: CopyPair, sources: list[str]) -> CannotRun | None:
    """For a check that passes on the base: return why both sides may have run the same code, if they may have."""
    side, check = copies.now, trial.check
    topic = "scenes" if check.may_name_new_files else "verify"
    if changed := stale_builds.changed_dependencies(side.project, overlay.product, copies.commands):
        if not check.guard:
            return CannotRun(say("verify.cannot.dependencies", file=changed[0]), say(f"{topic}.do.install_each"))
        copies.warnings.append(say("verify.warn.dependencies", file=changed[0]))

    def passes_after(tamper: stale_builds.Tamper) -> bool:
        attempt = check.run(side, AttemptRequest(Occasion.EXPERIMENT, tamper=tamper))
        if attempt.end is End.VACUOUS or attempt.last.obstacle:
            return False
        return not attempt.has_failed(trial.excused)

    stale = stale_builds.stale_build(side, sources, passes_after, advice=f"{topic}.do.build_each")
    return stale or stale_builds.installed_instead(side, sources, passes_after)
