"""Gathering all the attempts that a verdict needs, and no more. This decides only what to run next."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from operator import call

from truepass.core.messages import say
from truepass.repo.project import Project
from truepass.system.jobs import run_jobs
from truepass.testruns.records import CaseOutcome, RanTest, Repeat
from truepass.verify import repeats
from truepass.verify.attempts import Attempt, End
from truepass.verify.changed_tests.accepted import unaccepted
from truepass.verify.changed_tests.finder import ChangedTestFinder
from truepass.verify.changed_tests.old_tests import with_old_tests
from truepass.verify.changed_tests.silenced import lost_tests, silenced_tests
from truepass.verify.checks import AttemptRequest, Check, Occasion, Trial
from truepass.verify.command.check import CommandCheck
from truepass.verify.contrasts import ContrastCheck
from truepass.verify.environment.api import diagnosed
from truepass.verify.experiments import Experiment
from truepass.verify.flips import failing_alike, flips_of
from truepass.verify.known_failures import early_end
from truepass.verify.narrowing import SLOW_SECONDS, BasePlan, BaseRun
from truepass.verify.overlay.inline_files import files_with_changed_tests
from truepass.verify.overlay.trees import Overlay
from truepass.verify.reach.api import measuring, settle_reach
from truepass.verify.records import Cause
from truepass.verify.repeats import Confirmations, Repeats, repeat_for, tests_to_confirm, worth_repeating
from truepass.verify.sides.pair import CopyPair, Progress
from truepass.verify.sides.side import Side
from truepass.verify.suspects.api import find_suspects
from truepass.verify.verdict import obstacle_of, verdict


class TrialRunner:
    def __init__(self, project: Project, overlay: Overlay, copies: CopyPair, progress: Progress) -> None:
        self._project, self._overlay, self._copies, self._progress = project, overlay, copies, progress
        self._finder = ChangedTestFinder(project.store, overlay)
        self._plan = BasePlan(project, overlay, self._finder)

    def run(self, checks: Sequence[Check]) -> list[Trial]:
        """Run the current files, the base, and the current files again, so that neither has all its runs first.

        Each step is taken for all checks together, since a turn from one side to the other may cost a set-up.
        """
        trials = [self._run_both(check) if self._starts_together(check) else self._run_now(check) for check in checks]
        trials = [self._run_base(trial) for trial in trials]
        self._turn_to(self._copies.now)
        trials = [self._examined(self._settled(trial)) for trial in trials]
        # The old tests come last, because they replace the files of the current side.
        return self._with_changed_tests(trials)

    def _turn_to(self, side: Side) -> Side:
        """Tear the other side down, unless what it has set up cannot be in this one's way."""
        other = self._copies.base if side is self._copies.now else self._copies.now
        if other.may_be_in_the_way:
            other.finish()
        return side

    def _starts_together(self, check: Check) -> bool:
        preparation = self._copies.now.preparation
        is_asked = isinstance(check, CommandCheck) and check.sides_at_once
        return is_asked and not (preparation.setup or preparation.teardown) and (os.cpu_count() or 1) > 1

    def _run_both(self, check: Check) -> Trial:
        """Run the whole check on both sides at the same time, and again in turn if one may have failed the other."""
        sides = (self._copies.now, self._copies.base)
        jobs: list[Callable[[], Trial | Attempt]] = [
            partial(self._run_now, check),
            partial(check.run, self._copies.base, AttemptRequest(Occasion.BASE)),
        ]
        with closing(run_jobs(call, jobs, workers=len(jobs))) as outcomes:
            found = dict(outcomes)
        trial, base = (found[job] for job in jobs)
        assert isinstance(trial, Trial) and isinstance(base, Attempt)
        have_passed = trial.holds_now and base.end is End.HELD
        if have_passed or not any(side.may_be_in_the_way for side in sides):
            return self._with_base(trial, (base,))
        for side in sides:
            side.finish()
            side.copy.empty_temporary()
        return self._run_now(check)

    def _run_now(self, check: Check) -> Trial:
        self._progress(check.announcement(Occasion.NOW))
        # A difference between the sides is its own sign that the change ran, in the browser too.
        with (
            nullcontext()
            if isinstance(check, ContrastCheck)
            else measuring(self._copies.now, self._overlay) as measurement
        ):
            first = check.run(self._copies.now, AttemptRequest(Occasion.NOW))
        return Trial(
            check=check,
            base=(),
            now=(first,),
            added=tuple(file.path for file in self._overlay.product if not file.old),
            same_files=not self._overlay.product,
            measurement=measurement,
            reach=measurement.reach if measurement else None,
        )

    def _run_base(self, trial: Trial) -> Trial:
        """Run the base, and confirm a failure there that may be a control."""
        if not trial.check.needs_base or trial.deciding.last.timed_out:
            return trial
        self._progress(trial.check.announcement(Occasion.BASE))
        side = self._turn_to(self._copies.base)
        if trial.check.runs > 1:
            first = trial.check.run(side, AttemptRequest(Occasion.BASE))
            return self._with_base(trial, Repeats(trial, side, Occasion.BASE).series(first))
        trial = self._with_rest_of_base(self._searched(trial, side), side)
        return self._confirmed(trial, narrowed=True, now_too=self._may_run_together(trial))

    def _searched(self, trial: Trial, side: Side) -> Trial:
        """Run more and more tests on the base, until one is red there or none is left that could be."""
        for base_run in self._plan.runs(trial):
            if trial.base and _makes_needless(trial, base_run):
                continue
            request = trial.request(Occasion.BASE, base_run.only)._replace(fail_fast=base_run.stops_at_failure)
            if not trial.base and base_run.only:
                request = request._replace(repeat=self._repeat_of_likely_control(trial, base_run.only, side))
            trial = self._with_base(trial, (trial.check.run(side, request),))
            if trial.base[0].fails_beyond_its_tests:
                return self._with_base(trial, (trial.check.run(side, AttemptRequest(Occasion.BASE)),))
        return trial

    def _repeat_of_likely_control(self, trial: Trial, only: Sequence[RanTest], side: Side) -> Repeat | None:
        """Return the wish that the base's first start also confirm the tests that are likely to fail there."""
        suite = trial.now[0].last.suite
        if not (suite and trial.holds_now) or trial.check.guard:
            return None
        likely = self._plan.touched(suite) or [case for case in only if case.outcome is CaseOutcome.PASSED]
        if len(worth_repeating(likely, suite)) < len(likely):
            return None
        return repeat_for(trial, side, likely, repeats.most_confirmations(side))

    def _with_rest_of_base(self, trial: Trial, side: Side) -> Trial:
        """In `pytest a && pytest b`, a red base never comes to `b`, whose tests the product may have switched off."""
        base = trial.base[0].last.suite
        if not (trial.check.is_narrowable and trial.holds_now and base and base.red and base.cases):
            return trial
        (now,) = trial.suites_now
        skipped = (case for case in self._plan.may_be_silenced(now) if case.id in now.cases)
        unseen = [case for case in skipped if case.id not in base.cases and case.file not in base.failures]
        if not unseen:
            return trial
        return replace(trial, rest_of_base=trial.check.run(side, trial.request(Occasion.BASE, unseen)).last.suite)

    def _with_base(self, trial: Trial, base: tuple[Attempt, ...]) -> Trial:
        """Return the trial with these attempts, and the untouched tests that fail in one way in every attempt."""
        trial = replace(trial, base=base)
        attempts = (*trial.counted_base, *trial.counted_now)
        suites = [attempt.last.suite for attempt in attempts if attempt.last.suite]
        alike = failing_alike(suites) if len(suites) == len(attempts) else []
        return replace(trial, alike=frozenset(case.id for case in alike if self._finder.is_untouched(case)))

    def _may_run_together(self, trial: Trial) -> bool:
        """Whether both sides can be confirmed at the same time, which halves the wait for a quick check."""
        is_light = trial.check.is_narrowable and trial.base[0].seconds <= SLOW_SECONDS and (os.cpu_count() or 1) > 1
        is_light = is_light or self._starts_together(trial.check)
        return is_light and self._copies.base.has_kept_apart and self._copies.now.has_kept_apart

    def _confirmed(self, trial: Trial, *, narrowed: bool, now_too: bool) -> Trial:
        """Confirm the base, and with `now_too` the current files beside it."""
        if not _needs_confirming(trial):
            return trial
        self._progress(say("verify.step.confirm"))
        only = tests_to_confirm(trial) if narrowed and trial.check.is_narrowable else []

        def confirm(occasion: Occasion) -> Confirmations:
            if occasion is Occasion.BASE:
                return Repeats(trial, self._copies.base, occasion).confirm_base(only)
            return Repeats(trial, self._copies.now, occasion).confirm_now(only)

        occasions = [Occasion.BASE, Occasion.NOW] if now_too else [Occasion.BASE]
        with closing(run_jobs(confirm, occasions, workers=len(occasions))) as outcomes:
            found = dict(outcomes)
        if any(each.needs_other_tests for each in found.values()):
            return self._confirmed_whole(trial)
        now = found[Occasion.NOW].attempts if now_too else trial.now
        return replace(trial, base=found[Occasion.BASE].attempts, now=now)

    def _confirmed_whole(self, trial: Trial) -> Trial:
        """Start the base again with all tests, since some test behaves otherwise alone."""
        side, first = self._turn_to(self._copies.base), trial.base[0]
        if first.only is not None:
            first = trial.check.run(side, AttemptRequest(Occasion.BASE))
        return self._confirmed(self._with_base(trial, (first,)), narrowed=False, now_too=False)

    def _settled(self, trial: Trial) -> Trial:
        """Ask whether the environment explains what both sides did, and confirm the pass of the current files."""
        if trial.check.runs > 1 and trial.base and not obstacle_of(trial):
            series = Repeats(trial, self._copies.now, Occasion.NOW).series(trial.now[0])
            trial = self._with_base(replace(trial, now=series), trial.base)
        trial = diagnosed(self._unless_guard_needs_all(trial), self._overlay, self._copies)
        if not trial.base or obstacle_of(trial) or trial.now[0].end is End.VACUOUS:
            return trial
        if isinstance(trial.check, ContrastCheck):
            return self._contrasted(trial, trial.check)
        if obstacle := early_end(trial, self._overlay.followed.lines, self._project.cwd):
            return replace(trial, obstacle=obstacle)
        if not trial.holds_now:
            return replace(
                trial, now=(*trial.now, *Repeats(trial, self._copies.now, Occasion.NOW).confirm_regression())
            )
        inline_files = files_with_changed_tests(self._project.store, self._overlay, trial.suites_now)
        trial = replace(trial, inline_files=inline_files)
        while len(trial.now) == 1 and _needs_confirming(trial):
            self._progress(say("verify.step.confirm"))
            only = tests_to_confirm(trial) if trial.base[-1].only is not None else []
            found = Repeats(trial, self._turn_to(self._copies.now), Occasion.NOW).confirm_now(only)
            trial = self._confirmed_whole(trial) if found.needs_other_tests else replace(trial, now=found.attempts)
        self._turn_to(self._copies.now)
        return trial

    def _contrasted(self, trial: Trial, check: ContrastCheck) -> Trial:
        """Make the further attempts that the contrast asks for, until it asks for none."""
        if not (trial.base[0].views and trial.now[0].views):
            return trial
        while (contrast := check.contrast(trial)).next_attempts:
            if len(trial.now) == 1:
                self._progress(say("look.step.again"))
            for request in contrast.next_attempts:
                if request.occasion is Occasion.BASE:
                    trial = replace(
                        trial, base=(*trial.base, trial.check.run(self._turn_to(self._copies.base), request))
                    )
                else:
                    trial = replace(trial, now=(*trial.now, trial.check.run(self._turn_to(self._copies.now), request)))
        return replace(trial, contrast=contrast)

    def _unless_guard_needs_all(self, trial: Trial) -> Trial:
        """A guard's failure on a narrowed base counts only if the same tests can run alone on the current files."""
        if not (trial.check.guard and trial.base and trial.base[0].only is not None and trial.holds_now):
            return trial
        green = [case for flip in flips_of(trial.base[0], trial.now[0]) for case in flip.green]
        if not green or Repeats(trial, self._turn_to(self._copies.now), Occasion.NOW).holds_alone(green):
            return trial
        trial = self._confirmed_whole(trial)
        self._turn_to(self._copies.now)
        return trial

    def _examined(self, trial: Trial) -> Trial:
        """For a check that went from red to green: look at whether a fix is what turned it."""
        ruling = verdict(trial)
        if ruling.cause is not Cause.CONTROLLED:
            return trial
        green = list(dict.fromkeys(case for flip in ruling.flips for case in flip.green))
        experiment = Experiment(trial, green, self._copies)
        if not trial.measurement:
            # Only a stated result can have had code fitted to it. New words on a page are the fix itself.
            is_stated = trial.contrast and trial.contrast.has_flipped and trial.now[0].last.run
            return (
                replace(trial, suspects=find_suspects(self._project, self._overlay, (), {}, experiment))
                if is_stated
                else trial
            )
        reach, misses_change = settle_reach(trial.measurement, experiment)
        ran = trial.measurement.lines_run_by(green)
        suspects = find_suspects(self._project, self._overlay, ruling.flips, ran, experiment)
        return replace(trial, reach=reach, misses_change=misses_change, suspects=suspects)

    def _with_changed_tests(self, trials: list[Trial]) -> list[Trial]:
        answerable = [place for place, trial in enumerate(trials) if not obstacle_of(trial)]
        asked = [trials[place] for place in answerable]
        with_old = with_old_tests(asked, self._project, self._overlay, self._copies, self._progress)
        for place, trial in zip(answerable, with_old, strict=True):
            silenced = silenced_tests(trial, self._finder, self._plan.source)
            changed = tuple({test.id: test for test in (*silenced, *trial.changed_tests)}.values())
            if lost := lost_tests(trial, besides={test.id for test in changed}):
                self._copies.warnings.append(say("verify.warn.dropped", count=len(lost), test=lost[0].id))
            waiting = unaccepted(self._project, self._overlay, changed)
            trials[place] = replace(trial, changed_tests=changed, waiting=waiting)
        return trials


def _makes_needless(trial: Trial, base_run: BaseRun) -> bool:
    """Whether the base's last attempt has already answered what this run would ask."""
    base, suite = trial.base[0], trial.base[0].last.suite
    if base.end is End.UNKNOWN or not suite or (suite.red and not suite.cases and not suite.failures):
        return True
    if not trial.holds_now:
        return True
    found = flips_of(base, trial.now[0])
    if found and (base_run.is_a_search or not all(flip.red.missing_name for flip in found)):
        return True
    if base.stopped_early:
        return False
    wanted: Sequence[RanTest] = base_run.only or [case for now in trial.suites_now for case in now.cases.values()]
    return all(base.asked_for(case) or case.id in suite.cases for case in wanted)


def _needs_confirming(trial: Trial) -> bool:
    """Whether the verdict would rest on a difference between the sides, which could be luck."""
    if isinstance(trial.check, ContrastCheck):
        return False
    if trial.check.runs > 1 or not trial.holds_now or obstacle_of(trial) or trial.now[0].end is End.VACUOUS:
        return False
    base = trial.base[0]
    if trial.newly_retried:
        return True
    if trial.check.guard or not base.has_failed(trial.excused):
        return False
    # Failed tests that no longer run are a question for a person, however often they fail.
    suite = base.last.suite
    is_named = bool(suite and suite.cases and suite.failures) and not base.last.differs_beyond_tests
    return not is_named or bool(flips_of(base, trial.now[0]))
