"""Running the tests as they were before the change, on the new code."""

from collections.abc import Sequence
from dataclasses import replace

from truepass.core.messages import say
from truepass.repo.project import Project
from truepass.verify import obstacles
from truepass.verify.attempts import Attempt, End
from truepass.verify.changed_tests.finder import ChangedTestFinder
from truepass.verify.changed_tests.old_selection import touched_old_tests
from truepass.verify.checks import AttemptRequest, Occasion, Trial
from truepass.verify.narrowing import slow_suite
from truepass.verify.overlay.trees import Overlay, old_checks_trees
from truepass.verify.records import ChangedTest
from truepass.verify.repeats import repeat_for, worth_repeating
from truepass.verify.runs import CommandRun
from truepass.verify.sides.pair import CopyPair, Progress


def with_old_tests(
    trials: Sequence[Trial], project: Project, overlay: Overlay, copies: CopyPair, progress: Progress
) -> list[Trial]:
    """Return the trials, each with the old tests that fail on the new code. Raises CannotRun where those hang.

    Where the old checks lack something, the next of the trees that stand in for them is tried.
    """
    if overlay.old_checks_tree is None:
        return list(trials)
    store = project.store
    found, finder = list(trials), ChangedTestFinder(store, overlay)
    requests = [_request_for(trial, project, overlay, copies) for trial in trials]
    pending = {place: request for place, request in enumerate(requests) if request}
    unable: dict[int, CommandRun] = {}
    for tree in old_checks_trees(store, overlay) if pending else ():
        progress(say("verify.step.old_tests"))
        copies.now.switch(tree)
        for place, request in list(pending.items()):
            broken = _broken(trials[place], request, copies, finder)
            if isinstance(broken, CommandRun):
                unable.setdefault(place, broken)
            else:
                found[place] = replace(trials[place], changed_tests=tuple(broken))
                del pending[place]
        if not pending:
            break
    unsettled = (run for place, run in unable.items() if not found[place].changed_tests)
    copies.warnings.extend(obstacles.old_checks_warnings(unsettled))
    return found


def _request_for(trial: Trial, project: Project, overlay: Overlay, copies: CopyPair) -> AttemptRequest | None:
    """Return how to run the old checks, or None where the change has left alone all that this check rests on."""
    if not _rests_on_tests(trial, overlay):
        return None
    suites = [step.suite for step in trial.now[0].steps if step.run]
    touched = [touched_old_tests(project, overlay, suite) if suite and suite.cases else None for suite in suites]
    if all(tests == [] for tests in touched):
        return None
    if not ((suite := slow_suite(trial)) and (only := touched[0])):
        return AttemptRequest(Occasion.OLD_TESTS)
    # An old test must fail twice, and the runner may make both runs in one start.
    repeat = repeat_for(trial, copies.now, only, 1) if len(worth_repeating(only, suite)) == len(only) else None
    return trial.request(Occasion.OLD_TESTS, only)._replace(repeat=repeat)


def _rests_on_tests(trial: Trial, overlay: Overlay) -> bool:
    has_edited_script = any(file.old and overlay.followed.is_check(file.path) for file in overlay.checks)
    steps = [step_result for step_result in trial.now[0].steps if step_result.run]
    runs_tests = any(
        step_result.suite or (step_result.run and step_result.run.results.summary) for step_result in steps
    )
    return trial.holds_now and bool(steps) and (has_edited_script or runs_tests)


def _broken(
    trial: Trial, request: AttemptRequest, copies: CopyPair, finder: ChangedTestFinder
) -> list[ChangedTest] | CommandRun:
    """Return the old checks that fail twice on the new code, or the run in which they lacked a program or a file."""
    first = _run(trial, request, copies)
    if first.fails_beyond_its_tests:
        request = AttemptRequest(Occasion.OLD_TESTS)
        first = _run(trial, request, copies)
    if first.mishap or first.end is End.HELD or first.last.expects_failure:
        return []
    old, now = first.last.run, trial.now[0].steps[len(first.steps) - 1].run
    if not (old and now):
        return []
    if obstacles.is_missing_something(old):
        return old
    name = trial.check.name
    if not (broken := finder.broken([old], now, name=name, wrong_output=first.last.has_wrong_output)):
        return []
    second = _second_attempt(trial, request, copies, first, broken)
    if second.mishap or len(second.steps) != len(first.steps) or not second.last.run:
        return []
    broken = finder.broken([old, second.last.run], now, name=name, wrong_output=second.last.has_wrong_output)
    # A run of whole files also meets tests that the check never asked for.
    unasked = {case.id for case in old.failures.values() if first.is_widened and finder.is_untouched(case)}
    return [test for test in broken if test.id not in unasked]


def _run(trial: Trial, request: AttemptRequest, copies: CopyPair) -> Attempt:
    attempt = trial.check.run(copies.now, request)
    if attempt.last.timed_out and attempt.last.obstacle:
        raise attempt.last.obstacle
    return attempt


def _second_attempt(
    trial: Trial, request: AttemptRequest, copies: CopyPair, first: Attempt, broken: Sequence[ChangedTest]
) -> Attempt:
    failing = {test.id for test in broken}
    if request.only and not failing <= (trial.now[-1].only or set()):
        # They were never seen to pass alone, so they may only lack the other tests of their files.
        files = {test.file for test in first.failed_tests.values()}
        neighbours = [case for now in trial.suites_now for case in now.cases.values() if case.file in files]
        return _run(trial, trial.request(Occasion.OLD_TESTS, [*request.only, *neighbours]), copies)
    # A repeat ran on the files that the first run left, so only its failures are believed.
    repeats = (repeat for repeat in first.repeats if failing <= repeat.failed_tests.keys())
    return next(repeats, None) or _run(trial, request._replace(repeat=None), copies)
