"""Making sure that a verdict is about the code, and not about the packages and builds around it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from truepass.repo.project import Project
from truepass.verify.attempts import End
from truepass.verify.checks import Trial
from truepass.verify.environment.builds import evident_builds, in_order
from truepass.verify.environment.bumps import with_own_packages
from truepass.verify.environment.missing import with_left_out_folders, with_missing_packages
from truepass.verify.environment.records import StartAgain
from truepass.verify.environment.stale_builds import SharedBuilds
from truepass.verify.overlay.trees import Overlay
from truepass.verify.sides.pair import CopyPair, with_copies
from truepass.verify.sides.preparation import Preparation
from truepass.verify.sides.provision import InstallFailed, Provision
from truepass.verify.verdict import obstacle_of

_Result = TypeVar("_Result")


def with_prepared_copies(
    project: Project,
    overlay: Overlay,
    preparation: Preparation,
    work: Callable[[CopyPair], _Result],
    commands: list[str],
) -> _Result:
    """Do the work on both sides, each with the builds that the check evidently runs. Raises one of the `OBSTACLES`.

    The work starts again if `diagnosed` finds that the sides need more. No command is added twice.
    """
    builds = [] if preparation.setup else evident_builds(project, overlay, commands)
    provision = Provision(builds=in_order([each.build for each in builds if each.is_used], builds), is_foreseen=True)
    tree, scripts, is_optional = overlay.base_tree, overlay.runnable, False
    while True:
        try:
            return with_copies(
                project, tree, preparation, work, commands=commands, scripts=scripts, provision=provision
            )
        except StartAgain as again:
            provision, is_optional = again.provision, again.is_optional
        except InstallFailed:
            if not is_optional:
                raise
            provision = provision._replace(installs=(), can_install=False)


def diagnosed(trial: Trial, overlay: Overlay, copies: CopyPair) -> Trial:
    """Return the trial with what the environment explains of it. Both sides have run, and nothing is confirmed yet.

    It may raise an exception that `with_prepared_copies` catches.
    """
    now, builds = trial.deciding, SharedBuilds(overlay, copies)
    if not trial.base or now.end is End.UNKNOWN:
        return trial
    if now.end is not End.HELD:
        builds.drop_what_was_only_foreseen(trial)
        builds.build_what_is_absent(trial)
        trial = with_left_out_folders(trial, copies)
        # A misspelt module in the command is an obstacle already, and no package.
        if not trial.obstacle and (now.has_failed_setup or not obstacle_of(trial)):
            trial = with_missing_packages(trial, overlay, copies)
    if now.end is End.VACUOUS or obstacle_of(trial):
        return trial
    trial = with_own_packages(trial, overlay, copies)
    if now.end is End.FAILED and not trial.obstacle:
        trial = builds.after_failure(trial)
    if trial.obstacle or not trial.holds_now:
        return trial
    if any(attempt.has_failed(trial.excused) for attempt in trial.base):
        return builds.after_control(trial)
    return trial if trial.stale_base else replace(trial, stale_base=builds.why_base_passes(trial))
