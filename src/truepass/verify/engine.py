"""Running checks on both sides, as often as their verdicts need. Commands and scenes take the same way."""

from collections.abc import Sequence
from dataclasses import replace

from truepass.core.messages import say
from truepass.repo.project import Project
from truepass.verify import stale_builds
from truepass.verify.accepted import unaccepted
from truepass.verify.attempts import Attempt, End
from truepass.verify.checks import AttemptRequest, Check, Occasion, Trial
from truepass.verify.expectations import Expectations
from truepass.verify.flips import dropped, failing_alike, flips, vanished
from truepass.verify.old_tests import with_old_tests
from truepass.verify.overlay.inline_files import files_with_changed_tests
from truepass.verify.overlay.trees import Overlay
from truepass.verify.records import CannotRun
from truepass.verify.repeats import Repeats
from truepass.verify.sides.pair import CopyPair, Progress
from truepass.verify.verdict import obstacle_of


def run_trials(
    project: Project, overlay: Overlay, copies: CopyPair, checks: Sequence[Check], progress: Progress
) -> list[Trial]:
    """One trial for each check. They share the sides' set-up. Raises CannotRun, GitError or OSError."""
    engine = _Engine(project, overlay, copies, progress)
    on_base = [engine.run_base(check) for check in checks]
    # The base is torn down before the current files start, so the two never compete for a port.
    copies.base.finish()
    trials = [engine.run_now(check, base) for check, base in zip(checks, on_base, strict=True)]
    trials = [engine.question(trial) for trial in trials]
    answerable = [place for place, trial in enumerate(trials) if not obstacle_of(trial)]
    with_old = with_old_tests([trials[place] for place in answerable], project.store, overlay, copies, progress)
    for place, trial in zip(answerable, with_old, strict=True):
        trials[place] = engine.with_silenced_tests(trial)
    return trials


class _Engine:
    def __init__(self, project: Project, overlay: Overlay, copies: CopyPair, progress: Progress) -> None:
        self._project, self._overlay, self._copies, self._progress = project, overlay, copies, progress
        self._expectations = Expectations(project.store, overlay)
        self._sources = stale_builds.sources_in(project, overlay.product)

    def run_base(self, check: Check) -> tuple[Attempt, ...]:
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

    def run_now(self, check: Check, base: tuple[Attempt, ...]) -> Trial:
        self._progress(check.announcement(Occasion.NOW))
        first = check.run(self._copies.now, AttemptRequest(Occasion.NOW))
        added = tuple(file.path for file in self._overlay.product if not file.old)
        trial = Trial(check=check, base=base, now=(first,), added=added, same_files=not self._overlay.product)
        if check.runs > 1 and check.needs_base and not obstacle_of(trial):
            trial = replace(trial, now=Repeats(check, self._copies.now, Occasion.NOW).series(first))
        suites = [attempt.last.suite for attempt in (*trial.counted_base, *trial.counted_now)]
        alike = failing_alike(list(filter(None, suites))) if base and all(suites) else []
        return replace(trial, alike=frozenset(case.id for case in alike if self._expectations.is_untouched(case)))

    def question(self, trial: Trial) -> Trial:
        """Look into a failure now, a pass on the base, or else confirm the pass."""
        if not trial.base or obstacle_of(trial) or trial.now[0].end is End.VACUOUS:
            return trial
        if not trial.holds_now:
            outputs = stale_builds.unbuilt_outputs(self._copies.now, self._sources)
            return replace(trial, unbuilt=stale_builds.outermost(outputs[0]) if outputs else "")
        suites = [seen.suite for seen in trial.now[0].steps if seen.suite]
        trial = replace(trial, inline_files=files_with_changed_tests(self._project.store, self._overlay, suites))
        if not any(attempt.has_failed(trial.excused) for attempt in trial.base):
            return replace(trial, blind=self._blindness(trial))
        if trial.check.runs > 1 or trial.check.guard:
            return trial
        self._progress(say("verify.step.confirm"))
        confirmations = Repeats(trial.check, self._copies.now, Occasion.NOW).confirm_pass(trial)
        return replace(trial, now=(*trial.now, *confirmations))

    def with_silenced_tests(self, trial: Trial) -> Trial:
        """Add the red tests that no longer run to the changed ones, and find those that wait for a person."""
        changed = list(trial.changed_tests)
        for base, now in trial.suites() if trial.holds_now else ():
            if gone := [case.id for case in dropped(base, now)]:
                self._copies.warnings.append(say("verify.warn.dropped", count=len(gone), test=gone[0]))
            has_flips = bool(flips(base, now))
            silenced = [case for case in vanished(base, now) if case.id in now.cases or not has_flips]
            changed = changed or self._expectations.silenced(silenced, now)
        return replace(trial, changed_tests=tuple(changed), waiting=unaccepted(self._project, self._overlay, changed))

    def _blindness(self, trial: Trial) -> CannotRun | None:
        """Why the base may pass although the check is sound."""
        side, check = self._copies.now, trial.check
        in_spec = "scenes" if check.may_name_new_files else "verify"
        if changed := stale_builds.changed_dependencies(self._project, self._overlay.product, self._copies.commands):
            if not check.guard:
                return CannotRun(say("verify.cannot.dependencies", file=changed[0]), say(f"{in_spec}.do.install_each"))
            self._copies.warnings.append(say("verify.warn.dependencies", file=changed[0]))

        def passes_after(tamper: stale_builds.Tamper) -> bool:
            attempt = check.run(side, AttemptRequest(Occasion.EXPERIMENT, tamper=tamper))
            return (
                attempt.end is not End.VACUOUS and not attempt.has_failed(trial.excused) and not attempt.last.obstacle
            )

        stale = stale_builds.stale_build(side, self._sources, passes_after, advice=f"{in_spec}.do.build_each")
        return stale or stale_builds.installed_instead(side, self._sources, passes_after)
