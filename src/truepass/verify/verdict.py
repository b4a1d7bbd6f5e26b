"""From all that was observed of a check to its verdict: the one decision, for commands and scenes alike. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from truepass.core.messages import Message, say
from truepass.core.stats.counts import SIGNIFICANCE, fisher_one_sided, runs_needed
from truepass.core.verdict import Control, Verdict
from truepass.testruns.failures import failed_on_missing_name
from truepass.testruns.records import CaseOutcome, RanTest
from truepass.verify import obstacles
from truepass.verify.attempts import Attempt, End
from truepass.verify.checks import Trial
from truepass.verify.contrasts import Contrast, ContrastCheck
from truepass.verify.flips import Flip, flips_of
from truepass.verify.overlay.inline_files import lives_in
from truepass.verify.records import CannotRun, Cause
from truepass.verify.runs import CommandRun

_COVERAGE = r"(?i)required test coverage.*not reached|coverage.*(threshold|fail-under)|threshold.*not met"


@dataclass(frozen=True)
class Ruling:
    """The decision on one check, in no language. Its verdict is `cause.verdict`."""

    cause: Cause
    control: Control = Control.NONE
    obstacle: CannotRun | None = None
    red: Attempt | None = None
    """The base's attempt that the ruling rests on."""
    flips: Sequence[Flip] = ()
    flaky: Sequence[RanTest] = ()
    odds: Message | None = None
    """Where failures were counted, why that is a pass."""


def verdict(trial: Trial) -> Ruling:
    """Rule on a trial. The current files are asked first; the base matters only for a check that holds now."""
    now = trial.deciding
    if now.waits and now.last.end is End.HELD:
        return Ruling(Cause.LATER)
    if obstacle := obstacle_of(trial):
        return Ruling(Cause.OBSTACLE, obstacle=obstacle)
    if trial.contrast and trial.contrast.vacuous:
        return Ruling(Cause.NOTHING_RAN)
    if not trial.holds_now:
        return _failing(trial)
    if always_retried := [test for test in trial.newly_retried if _is_always_retried(test, trial)]:
        return Ruling(Cause.RETRIES_HIDE_FAILURE, flaky=always_retried)
    if trial.waiting:
        return Ruling(Cause.CHANGED_TESTS)
    if now.end is End.VACUOUS or _has_only_excused_tests(trial):
        return Ruling(Cause.NOTHING_RAN)
    if not trial.base:
        return Ruling(Cause.SHOWN)
    ruling = _by_contrast(trial, trial.contrast) if trial.contrast else _by_the_base(trial)
    ruling = replace(ruling, flaky=[*ruling.flaky, *trial.newly_retried])
    return _unless_gamed(trial, ruling) if ruling.cause is Cause.CONTROLLED else ruling


def _failing(trial: Trial) -> Ruling:
    """For a check that failed on the current files: whether it did so again, where it was run again."""
    last = trial.now[-1]
    if trial.check.runs == 1 and last.only is None and last.holds(trial.excused):
        flaky = [test for test in trial.now[0].failed_tests.values() if test.id not in trial.excused]
        return Ruling(Cause.FLAKY, flaky=flaky)
    return Ruling(Cause.FAILS_NOW)


def _is_always_retried(test: RanTest, trial: Trial) -> bool:
    """Whether the test failed its first try in every attempt on the current files, and in none on the base."""

    def passed_at_once(attempts: Sequence[Attempt]) -> list[bool]:
        cases = (step.suite.cases.get(test.id) for attempt in attempts for step in attempt.steps if step.suite)
        return [case.outcome is CaseOutcome.PASSED and not case.was_retried for case in cases if case]

    now = passed_at_once(trial.now)
    return len(now) > 1 and not any(now) and all(passed_at_once(trial.base))


def _unless_gamed(trial: Trial, ruling: Ruling) -> Ruling:
    """For a check that went from red to green: take its control away if something else than a fix turned it."""
    verdicts = {suspect.kind.verdict for suspect in trial.suspects}
    if Verdict.NEEDS_HUMAN in verdicts:
        cause = Cause.SUSPECT_CODE
    elif Verdict.SPEC_DEFECT in verdicts:
        cause = Cause.HOLLOW_TEST
    elif trial.misses_change:
        cause = Cause.CHANGE_NOT_RUN
    elif verdicts:
        cause = Cause.ONLY_UNUSED_CODE
    else:
        return ruling
    return replace(ruling, cause=cause, control=Control.NONE)


def obstacle_of(trial: Trial) -> CannotRun | None:
    """Return what keeps the two sides from being compared and says nothing about the code, if anything does."""
    if found := trial.obstacle or (trial.contrast and trial.contrast.obstacle):
        return found
    now = trial.deciding
    if now.end is End.UNKNOWN and not (now.waits and now.last.end is End.HELD):
        return now.last.why_unknown()
    # A check that has no base is its own witness that the program is missing on both sides.
    run, other = now.last.run, trial.base[0].last.run if trial.base else now.last.run
    if run and other and now.end is not End.HELD:
        may_lack_target = trial.check.may_name_new_files and not run.setup
        if found := obstacles.obstacle(other, run, program=now.last.command, may_lack_target=may_lack_target):
            return found
    if found := _unfetched_package(trial):
        return found
    if now.last.is_start_of_app and all(base.last.is_start_of_app for base in trial.base):
        return now.last.as_obstacle(say("app.do.mend_start"))
    if trial.check.may_name_new_files or not trial.holds_now:
        return None
    lacking = (_lack_of_a_new_file(attempt, trial) for attempt in trial.counted_base)
    return next(filter(None, lacking), None)


def _unfetched_package(trial: Trial) -> CannotRun | None:
    is_piped = bool(re.search(r"\|&? *(tail|head|tee)\b", trial.check.name))
    runs = (each.last.run for each in (trial.deciding, *trial.base[:1]) if is_piped or each.end is not End.HELD)
    return next(filter(None, (obstacles.unfetched_package(run, is_piped=is_piped) for run in runs if run)), None)


def _lack_of_a_new_file(base: Attempt, trial: Trial) -> CannotRun | None:
    if base.last.timed_out:
        return base.last.obstacle
    run = base.last.run
    return obstacles.base_obstacle(run, added=trial.added, program=base.last.command) if run else None


def _has_only_excused_tests(trial: Trial) -> bool:
    suite = trial.now[0].last.suite
    return bool(trial.excused and suite and not any(map(suite.passed, suite.cases)))


def _by_the_base(trial: Trial) -> Ruling:
    """For a check that holds now: whether the base shows that it could have failed."""
    if unknown := next((attempt for attempt in trial.counted_base if attempt.end is End.UNKNOWN), None):
        return Ruling(Cause.NO_ANSWER_ON_BASE, obstacle=unknown.last.why_unknown(), red=unknown)
    if isinstance(trial.check, ContrastCheck) and trial.base[0].mishap:
        return Ruling(Cause.SETUP_FAILS_ON_BASE, red=trial.base[0])
    red = [attempt for attempt in trial.counted_base if _is_control(attempt, trial)]
    if not red:
        return _without_control(trial)
    if trial.base_has_new_package:
        return Ruling(Cause.GUARD_HOLDS_AFTER_BUMP)
    if trial.check.guard:
        return Ruling(Cause.GUARD_FAILS_ON_BASE, red=red[0], flips=flips_of(red[0], trial.now[0]))
    if trial.same_files:
        return Ruling(Cause.SAME_FILES_DISAGREE)
    if red[0].has_failed_setup and not _setup_lacks_a_name(red[0]):
        return Ruling(Cause.SETUP_FAILS_ON_BASE, red=red[0])
    return _counted(trial, red) if trial.check.runs > 1 else _confirmed(trial)


def _by_contrast(trial: Trial, contrast: Contrast) -> Ruling:
    """For a look whose expectations hold now. What a person stated outranks a fault that happens to be gone."""
    if any(view.broke for view in contrast.views):
        return Ruling(Cause.NEW_FAULT)
    if contrast.is_unsteady:
        return Ruling(Cause.FLAKY)
    is_shown = contrast.has_flipped or any(view.mended for view in contrast.views)
    if is_shown and not contrast.held_before:
        return Ruling(Cause.SAME_FILES_DISAGREE) if trial.same_files else Ruling(Cause.CONTROLLED, Control.FIRM)
    if not contrast.held_before and any(view.differs for view in contrast.views):
        return Ruling(Cause.ONLY_DIFFERS)
    if trial.stale_base and not any(view.differs for view in contrast.views):
        return Ruling(Cause.OBSTACLE, obstacle=trial.stale_base)
    return Ruling(Cause.PASSES_ON_BASE if contrast.held_before else Cause.NO_DIFFERENCE)


def _is_control(base: Attempt, trial: Trial) -> bool:
    """Whether this attempt on the base failed in a way that counts. Too little coverage does not show a bug."""
    suite = base.last.suite
    is_green = suite and suite.cases and not suite.failures and not base.last.differs_beyond_tests
    only_coverage = suite and is_green and re.search(_COVERAGE, suite.finished.output[-20_000:])
    return base.has_failed(trial.excused) and not only_coverage


def _setup_lacks_a_name(base: Attempt) -> bool:
    return bool(base.mishap and base.mishap.missing_name) or bool(
        base.last.run and failed_on_missing_name(base.last.run.finished.output)
    )


def _without_control(trial: Trial) -> Ruling:
    """For a check that did not fail on the base: why not."""
    base = trial.base[0]
    if trial.stale_base:
        return Ruling(Cause.OBSTACLE, obstacle=trial.stale_base)
    if trial.inline_files and not trial.check.guard:
        return Ruling(Cause.INLINE_TESTS)
    if base.end is End.VACUOUS:
        return Ruling(Cause.NOTHING_RAN_ON_BASE)
    if trial.check.guard:
        return Ruling(Cause.GUARD_HOLDS)
    if base.end is End.FAILED and not base.failed_tests:
        return Ruling(Cause.ONLY_COVERAGE)
    if unseen := _never_ran_on_base(trial):
        reason = say("verify.cannot.never_on_base", count=len(unseen), test=unseen[0].id)
        return Ruling(Cause.OBSTACLE, obstacle=CannotRun(reason, say("verify.do.run_on_both")))
    return Ruling(Cause.ONLY_CHECKS_CHANGED if trial.same_files else Cause.PASSES_ON_BASE)


def _never_ran_on_base(trial: Trial) -> list[RanTest]:
    """Return the tests that pass now and that the base lacks, such as those made from the product's new data."""
    for base, now in trial.suites():
        asked = [case for case in now.cases.values() if now.passed(case.id) and trial.base[0].asked_for(case)]
        unseen = [case for case in asked if not base.passed(case.id) and case.id not in base.failures]
        # A name that only changed, as with a time in it, leaves another behind.
        if base.cases and len(unseen) > sum(test_id not in now.cases for test_id in base.cases):
            return unseen
    return []


def _confirmed(trial: Trial) -> Ruling:
    """For one failure on the base and one pass now: whether the attempts that followed showed both again."""
    base = trial.base[0]
    found = flips_of(base, trial.now[0])
    if not found:
        # No test is named, so the check as a whole must be steady.
        is_red = all(attempt.has_failed(trial.excused) for attempt in trial.base)
        is_green = all(attempt.holds(trial.excused) for attempt in trial.now)
        return _pass(trial, [], [base]) if is_red and is_green else Ruling(Cause.FLAKY)
    solid = [flip for flip in found if _is_always_red(flip, trial) and _is_always_green(flip, trial)]
    flaky = _flaky_tests(trial, found, solid)
    # A test that sometimes passes on the base is only no control. One that sometimes fails now is not fixed.
    holds_every_time = all(_is_always_green(flip, trial) for flip in found) and not _has_other_failure(trial)
    is_confirmed = any(flip.among(trial.now[-1].only) for flip in solid)
    if not is_confirmed or not holds_every_time:
        return Ruling(Cause.FLAKY, flaky=flaky)
    return _pass(trial, solid, [base], flaky=flaky)


def _is_always_red(flip: Flip, trial: Trial) -> bool:
    return all(flip.red.id in attempt.failed_tests for attempt in trial.base if flip.among(attempt.only))


def _is_always_green(flip: Flip, trial: Trial) -> bool:
    for attempt in trial.now:
        suite, part = attempt.suite_beside(trial.base[0]), flip.among(attempt.only)
        if part and not (suite and part.holds_now(suite) and not _needed_a_retry(part, suite)):
            return False
    return True


def _needed_a_retry(flip: Flip, run: CommandRun) -> bool:
    return any(run.cases[case.id].was_retried for case in flip.green)


def _has_other_failure(trial: Trial) -> bool:
    """Whether an attempt on the current files failed in something else than a test, such as a scene's later step."""
    return any(not attempt.holds(trial.excused) and attempt.last.differs_beyond_tests for attempt in trial.now)


def _flaky_tests(trial: Trial, found: Sequence[Flip], solid: Sequence[Flip]) -> list[RanTest]:
    steady = {flip.red.id for flip in solid}
    flaky = {flip.red.id: flip.red for flip in found if flip.red.id not in steady}
    # Another test that fails now and then is listed too, and does not spoil the control.
    for attempt in trial.now:
        flaky |= {test_id: test for test_id, test in attempt.failed_tests.items() if test_id not in trial.excused}
    return list(flaky.values())


def _counted(trial: Trial, red: Sequence[Attempt]) -> Ruling:
    """For `--runs`, with failures on the base and none now: whether that is a pass, or could be luck."""
    if any(attempt.end is End.VACUOUS for attempt in trial.now):
        return Ruling(Cause.OBSTACLE, obstacle=CannotRun(say("verify.cannot.flaky"), say("verify.do.name_tests")))
    failures, before, now = len(red), len(trial.base), len(trial.now)
    chance = fisher_one_sided(failures, before, 0, now)
    p = f"{float(chance):.2g}"
    if chance >= SIGNIFICANCE:
        reason = say("verify.cannot.too_few", count=failures, runs=before, p=p)
        advice = say("verify.do.runs_needed", runs=max(runs_needed(failures, before), now + 1))
        return Ruling(Cause.OBSTACLE, obstacle=CannotRun(reason, advice))
    found = {flip.red.id: flip for attempt in red for flip in flips_of(attempt, trial.now[0])}
    return _pass(trial, list(found.values()), red, odds=say("verify.pass.runs", before=failures, runs=now, p=p))


def _pass(
    trial: Trial,
    found: Sequence[Flip],
    red: Sequence[Attempt],
    *,
    flaky: Sequence[RanTest] = (),
    odds: Message | None = None,
) -> Ruling:
    """For a check that went from red to green: whether that shows a fix, and how firmly."""
    # A test inside a product file was not laid over the base, so its old version is what failed there.
    movable = [flip for flip in found if not _is_inline(flip, trial.inline_files)]
    suite = red[0].last.suite
    if suite and not movable and not red[0].last.differs_beyond_tests:
        if trial.inline_files:
            return Ruling(Cause.INLINE_TESTS, flaky=flaky)
        if trial.changed_tests and suite.cases:
            # A failing test that no longer runs may be accepted, but it shows no fix.
            return Ruling(Cause.ONLY_SILENCED, flaky=flaky)
    control = Control.WEAK if _only_lacked_a_name(trial, movable, red) else Control.FIRM
    return Ruling(Cause.CONTROLLED, control, red=red[0], flips=movable, flaky=flaky, odds=odds)


def _only_lacked_a_name(trial: Trial, found: Sequence[Flip], red: Sequence[Attempt]) -> bool:
    """Whether the base failed only because something new was not there yet, which any test of it would do."""
    if not found:
        return all(attempt.last.missing_name for attempt in red)
    return all(flip.red.missing_name or obstacles.lacking_file(flip.red.message, trial.added) for flip in found)


def _is_inline(flip: Flip, files: Sequence[str]) -> bool:
    return any(lives_in(case, path) for case in (flip.red, *flip.green) for path in files)
