"""Running checks on both sides, as often as their verdicts need. Commands and scenes take the same way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from truepass.core.messages import say
from truepass.repo.project import Project
from truepass.verify.attempts import Attempt, End
from truepass.verify.change import Change
from truepass.verify.changed_tests.accepted import unaccepted
from truepass.verify.changed_tests.finder import ChangedTestFinder
from truepass.verify.changed_tests.old_tests import with_old_tests
from truepass.verify.checks import AttemptRequest, Check, Occasion, Trial
from truepass.verify.environment.api import diagnosed, with_prepared_copies
from truepass.verify.experiments import Experiment
from truepass.verify.flips import dropped, failing_alike, flips, vanished
from truepass.verify.overlay.inline_files import files_with_changed_tests
from truepass.verify.overlay.trees import Overlay
from truepass.verify.reach.api import measuring, settle_reach
from truepass.verify.reach.records import joined_reach
from truepass.verify.records import Cause, ChangedTest, VerifyResult, most_telling
from truepass.verify.repeats import Repeats
from truepass.verify.request import CheckOptions
from truepass.verify.sabotage import campaign
from truepass.verify.sides.pair import CopyPair, Progress
from truepass.verify.suspects.api import find_suspects
from truepass.verify.verdict import obstacle_of, verdict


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
        trials = _TrialRunner(project, overlay, copies, progress).run(checks)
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
            prepared=copies.now.provision.commands,
            sabotage=most_telling(sabotages),
            reach=joined_reach([scene.reach for scene in scenes]),
            warnings=(*copies.finish(), *not_looked_at),
        )
        return VerifiedChecks(result, trials, setup_seconds)

    progress(say("verify.step.copy"))
    return with_prepared_copies(project, overlay, options.preparation, verify_in, list(commands))


class _TrialRunner:
    """Gathers all the attempts that `verdict` needs. It decides only what to run next."""

    def __init__(self, project: Project, overlay: Overlay, copies: CopyPair, progress: Progress) -> None:
        self._project, self._overlay, self._copies, self._progress = project, overlay, copies, progress
        self._finder = ChangedTestFinder(project.store, overlay)

    def run(self, checks: Sequence[Check]) -> list[Trial]:
        on_base = [self._run_base(check) for check in checks]
        # The base is torn down before the current files start, so the two never compete for a port.
        self._copies.base.finish()
        trials = [self._run_now(check, base) for check, base in zip(checks, on_base, strict=True)]
        trials = [self._follow_up(trial) for trial in trials]
        # The old tests come last and for all checks together, because they replace the files of the current side.
        return self._with_changed_tests([self._examined(trial) for trial in trials])

    def _examined(self, trial: Trial) -> Trial:
        """For a check that went from red to green: look at whether a fix is what turned it."""
        ruling = verdict(trial)
        if ruling.cause is not Cause.CONTROLLED or not trial.measurement:
            return trial
        green = list(dict.fromkeys(case for flip in ruling.flips for case in flip.green))
        experiment = Experiment(trial, green, self._copies)
        reach, misses_change = settle_reach(trial.measurement, experiment)
        ran = trial.measurement.lines_run_by(green)
        suspects = find_suspects(self._project, self._overlay, ruling.flips, ran, experiment)
        return replace(trial, reach=reach, misses_change=misses_change, suspects=suspects)

    def _run_base(self, check: Check) -> tuple[Attempt, ...]:
        if not check.needs_base:
            return ()
        self._progress(check.announcement(Occasion.BASE))
        first = check.run(self._copies.base, AttemptRequest(Occasion.BASE))
        repeats = Repeats(check, self._copies.base, Occasion.BASE)
        if check.runs > 1:
            return repeats.series(first)
        if first.end is not End.FAILED or check.guard or first.last.was_retried:
            return (first,)
        self._progress(say("verify.step.confirm"))
        return (first, *repeats.confirm_failure(first))

    def _run_now(self, check: Check, base: tuple[Attempt, ...]) -> Trial:
        self._progress(check.announcement(Occasion.NOW))
        with measuring(self._copies.now, self._overlay) as measurement:
            first = check.run(self._copies.now, AttemptRequest(Occasion.NOW))
        added = tuple(file.path for file in self._overlay.product if not file.old)
        trial = Trial(check=check, base=base, now=(first,), added=added, same_files=not self._overlay.product)
        trial = replace(trial, measurement=measurement, reach=measurement.reach)
        if check.runs > 1 and check.needs_base and not obstacle_of(trial):
            trial = replace(trial, now=Repeats(check, self._copies.now, Occasion.NOW).series(first))
        return replace(trial, alike=self._failing_alike(trial))

    def _failing_alike(self, trial: Trial) -> frozenset[str]:
        """Return the untouched tests that fail in one way in every attempt. `--known-failures` may excuse these."""
        attempts = (*trial.counted_base, *trial.counted_now)
        suites = [attempt.last.suite for attempt in attempts if attempt.last.suite]
        if not trial.base or len(suites) < len(attempts):
            return frozenset()
        return frozenset(case.id for case in failing_alike(suites) if self._finder.is_untouched(case))

    def _follow_up(self, trial: Trial) -> Trial:
        """Look for a stale build behind a failure now or a pass on the base. Otherwise confirm the pass."""
        trial = diagnosed(trial, self._overlay, self._copies)
        if not trial.base or not trial.holds_now or obstacle_of(trial) or trial.now[0].end is End.VACUOUS:
            return trial
        suites = [step.suite for step in trial.now[0].steps if step.suite]
        trial = replace(trial, inline_files=files_with_changed_tests(self._project.store, self._overlay, suites))
        if not any(attempt.has_failed(trial.excused) for attempt in trial.base):
            return trial
        if trial.check.runs > 1 or trial.check.guard:
            return trial
        self._progress(say("verify.step.confirm"))
        confirmations = Repeats(trial.check, self._copies.now, Occasion.NOW).confirm_pass(trial)
        return replace(trial, now=(*trial.now, *confirmations))

    def _with_changed_tests(self, trials: list[Trial]) -> list[Trial]:
        answerable = [place for place, trial in enumerate(trials) if not obstacle_of(trial)]
        asked = [trials[place] for place in answerable]
        with_old = with_old_tests(asked, self._project.store, self._overlay, self._copies, self._progress)
        for place, trial in zip(answerable, with_old, strict=True):
            changed = trial.changed_tests or self._silenced_tests(trial)
            self._warn_of_dropped_tests(trial)
            waiting = unaccepted(self._project, self._overlay, changed)
            trials[place] = replace(trial, changed_tests=changed, waiting=waiting)
        return trials

    def _silenced_tests(self, trial: Trial) -> tuple[ChangedTest, ...]:
        """Return the tests that failed on the base, and that the change keeps from running."""
        if not trial.holds_now:
            return ()
        for base, now in trial.suites():
            # Beside a test that went from red to green, a red one that is gone may only have a new name.
            has_flips = bool(flips(base, now))
            silenced = [case for case in vanished(base, now) if case.id in now.cases or not has_flips]
            if silenced:
                return tuple(self._finder.silenced(silenced, now))
        return ()

    def _warn_of_dropped_tests(self, trial: Trial) -> None:
        if not trial.holds_now:
            return
        for base, now in trial.suites():
            if gone := dropped(base, now):
                self._copies.warnings.append(say("verify.warn.dropped", count=len(gone), test=gone[0].id))
