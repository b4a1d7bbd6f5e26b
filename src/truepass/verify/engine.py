"""Running checks on both sides, as often as their verdicts need. Commands and scenes take the same way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from truepass.core.messages import say
from truepass.repo.project import Project
from truepass.verify import stale_builds
from truepass.verify.attempts import Attempt, End
from truepass.verify.change import Change
from truepass.verify.changed_tests.accepted import unaccepted
from truepass.verify.changed_tests.finder import ChangedTestFinder
from truepass.verify.changed_tests.old_tests import with_old_tests
from truepass.verify.checks import AttemptRequest, Check, Occasion, Trial
from truepass.verify.flips import dropped, failing_alike, flips, vanished
from truepass.verify.overlay.inline_files import files_with_changed_tests
from truepass.verify.overlay.trees import Overlay
from truepass.verify.records import CannotRun, ChangedTest, VerifyResult, most_telling
from truepass.verify.repeats import Repeats
from truepass.verify.request import CheckOptions
from truepass.verify.sabotage import campaign
from truepass.verify.sides.pair import CopyPair, Progress, with_copies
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
            sabotage=most_telling(sabotages),
            warnings=(*copies.finish(), *not_looked_at),
        )
        return VerifiedChecks(result, trials, setup_seconds)

    progress(say("verify.step.copy"))
    return with_copies(
        project, overlay.base_tree, options.preparation, verify_in, commands=commands, scripts=overlay.runnable
    )


class _TrialRunner:
    """Gathers all the attempts that `verdict` needs. It decides only what to run next."""

    def __init__(self, project: Project, overlay: Overlay, copies: CopyPair, progress: Progress) -> None:
        self._project, self._overlay, self._copies, self._progress = project, overlay, copies, progress
        self._finder = ChangedTestFinder(project.store, overlay)
        self._sources = stale_builds.sources_in(project, overlay.product)

    def run(self, checks: Sequence[Check]) -> list[Trial]:
        on_base = [self._run_base(check) for check in checks]
        # The base is torn down before the current files start, so the two never compete for a port.
        self._copies.base.finish()
        trials = [self._run_now(check, base) for check, base in zip(checks, on_base, strict=True)]
        trials = [self._follow_up(trial) for trial in trials]
        # The old tests come last and for all checks together, because they replace the files of the current side.
        return self._with_changed_tests(trials)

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
        first = check.run(self._copies.now, AttemptRequest(Occasion.NOW))
        added = tuple(file.path for file in self._overlay.product if not file.old)
        trial = Trial(check=check, base=base, now=(first,), added=added, same_files=not self._overlay.product)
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
        if not trial.base or obstacle_of(trial) or trial.now[0].end is End.VACUOUS:
            return trial
        if not trial.holds_now:
            outputs = stale_builds.unbuilt_outputs(self._copies.now, self._sources)
            return replace(trial, unbuilt=stale_builds.outermost(outputs[0]) if outputs else "")
        suites = [step.suite for step in trial.now[0].steps if step.suite]
        trial = replace(trial, inline_files=files_with_changed_tests(self._project.store, self._overlay, suites))
        if not any(attempt.has_failed(trial.excused) for attempt in trial.base):
            return replace(trial, stale_base=self._why_sides_may_not_differ(trial))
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

    def _why_sides_may_not_differ(self, trial: Trial) -> CannotRun | None:
        """For a check that passes on the base: return why both sides may have run the same code, if they may have."""
        side, check = self._copies.now, trial.check
        topic = "scenes" if check.may_name_new_files else "verify"
        if changed := stale_builds.changed_dependencies(self._project, self._overlay.product, self._copies.commands):
            if not check.guard:
                return CannotRun(say("verify.cannot.dependencies", file=changed[0]), say(f"{topic}.do.install_each"))
            self._copies.warnings.append(say("verify.warn.dependencies", file=changed[0]))

        def passes_after(tamper: stale_builds.Tamper) -> bool:
            attempt = check.run(side, AttemptRequest(Occasion.EXPERIMENT, tamper=tamper))
            if attempt.end is End.VACUOUS or attempt.last.obstacle:
                return False
            return not attempt.has_failed(trial.excused)

        stale = stale_builds.stale_build(side, self._sources, passes_after, advice=f"{topic}.do.build_each")
        return stale or stale_builds.installed_instead(side, self._sources, passes_after)
