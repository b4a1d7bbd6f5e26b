"""Running checks on both sides, as often as their verdicts need. Commands and scenes take the same way."""

from collections.abc import Sequence
from typing import NamedTuple

from truepass.core.messages import say
from truepass.verify.change import Change
from truepass.verify.checks import Check, Trial
from truepass.verify.environment.api import with_prepared_copies
from truepass.verify.overlay.trees import Overlay
from truepass.verify.reach.records import joined_reach
from truepass.verify.records import VerifyResult, most_telling
from truepass.verify.request import CheckOptions
from truepass.verify.sabotage import campaign
from truepass.verify.sides.pair import CopyPair
from truepass.verify.trials import TrialRunner
from truepass.verify.verdict import verdict


class VerifiedChecks(NamedTuple):
    result: VerifyResult
    """Has one scene for each check, in their order."""
    trials: Sequence[Trial]
    setup_seconds: float


def verify_checks(
    change: Change, overlay: Overlay, checks: Sequence[Check], options: CheckOptions, *, commands: Sequence[str]
) -> VerifiedChecks:
    """Copy both sides, run a trial of each check, rule on it, and sabotage the change where that is due.

    The checks share the copies and their set-up. `commands` are the shell lines that they will run, which are read
    beforehand for the servers that they need. Raises one of the `OBSTACLES` where there is no answer.
    """
    project, progress = change.project, options.progress

    def verify_in(copies: CopyPair) -> VerifiedChecks:
        trials = TrialRunner(project, overlay, copies, progress).run(checks)
        setup_seconds = copies.now.setup_seconds
        scenes, sabotages = [], []
        for trial in trials:
            scene = trial.check.result(trial, verdict(trial))
            # Each weak control has a sabotage of its own: what another check notices says nothing for this one.
            scene, found = campaign.with_sabotage(scene, trial, project, overlay, copies, options.sabotage, progress)
            scenes.append(scene)
            sabotages.append(found)
        not_looked_at = [note for trial in trials for step in trial.deciding.steps for note in step.unverified]
        result = VerifyResult(
            scenes=tuple(scenes),
            base=change.base,
            laid_over=tuple(file.path for file in overlay.checks),
            sabotage=most_telling(sabotages),
            reach=joined_reach([scene.reach for scene in scenes]),
            warnings=(*copies.finish(), *not_looked_at),
        )
        return VerifiedChecks(result, trials, setup_seconds)

    progress(say("verify.step.copy"))
    return with_prepared_copies(project, overlay, options.preparation, verify_in, list(commands))
