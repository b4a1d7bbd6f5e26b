"""From what a trial observed to its verdict. Pure."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from truepass.language import say
from truepass.testruns.failures import failed_on_missing_name
from truepass.verdict import Control, Verdict
from truepass.verify.flips import Flip, fails, flips
from truepass.verify.obstacles import lacking_file, lacks_a_name
from truepass.verify.records import CannotRun, NamedTest, SceneResult, SideResult, named_tests
from truepass.verify.rulings import answer, cannot, counted, failed_setup_on_base, flaky, for_a_person, weak_pass
from truepass.verify.runs import Run
from truepass.verify.trial import Check, Trial, lives_in

_COVERAGE = r"(?i)required test coverage.*not reached|coverage.*(threshold|fail-under)|threshold.*not met"


def decide(trial: Trial, check: Check) -> SceneResult:
    excused = trial.alike if check.known_failures else frozenset()
    base, now = trial.base[0], trial.now[0]
    scene = SceneResult(
        name=check.name,
        verdict=Verdict.CANNOT_RUN,
        reason=say("verify.cannot.flaky"),
        guard=check.guard,
        before=_side(trial.base, excused),
        now=_side(trial.now, excused),
        known_failures=named_tests(now.failures[test_id] for test_id in sorted(excused)),
    )
    deciding = trial.now if check.runs > 1 else trial.now[:1]
    if trial.obstacle:
        return cannot(scene, trial.obstacle)
    if failed := [run for run in deciding if fails(run, excused) and not run.ran_nothing]:
        return _code_defect(scene, trial, check, failed, excused)
    if trial.changed_tests:
        return for_a_person(scene, trial.changed_tests)
    if now.ran_nothing or (excused and not any(map(now.passed, now.cases))):
        return answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.no_tests"), say("verify.do.name_tests"))
    red = [run for run in (trial.base if check.runs > 1 else (base,)) if _is_control(run, excused)]
    if not red:
        return _green_base(scene, trial, check)
    if check.guard:
        scene = replace(scene, red_to_green=_flipped(flips(red[0], now)), output="" if red[0].failures else red[0].tail)
        return answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.guard_fails"), say("verify.do.drop_guard"))
    if trial.same_files:
        return flaky(scene, "verify.cannot.same_files")
    if red[0].setup and not failed_on_missing_name(red[0].finished.output):
        return cannot(scene, failed_setup_on_base(red[0].setup, red[0].tail))
    return _intermittent(scene, trial, red) if check.runs > 1 else _confirmed(scene, trial, excused)


def _is_control(run: Run, excused: Collection[str]) -> bool:
    """A base that runs no test, or only covers too few lines, has not shown the bug."""
    only_coverage = not run.failures and run.cases and re.search(_COVERAGE, run.finished.output[-20_000:])
    return fails(run, excused) and not run.ran_nothing and not only_coverage


def _code_defect(
    scene: SceneResult, trial: Trial, check: Check, failed: Sequence[Run], excused: Collection[str]
) -> SceneResult:
    now, base = failed[0], trial.base[0]
    failures = {key: case for run in failed for key, case in run.failures.items() if key not in excused}
    on_base = {key for run in trial.base for key in run.failures}
    base_was_green = not any(run.red for run in trial.base)
    already = [case for case in failures.values() if case.id in on_base]
    fresh = [case for case in failures.values() if case.id not in on_base]
    broken = {case.id for case in fresh if base.passed(case.id) or (base_was_green and case.id not in now.cases)}
    scene = replace(
        scene,
        already_failing=named_tests(already),
        regressions=named_tests(case for case in fresh if case.id in broken),
        newly_failing=named_tests(case for case in fresh if case.id not in broken),
        red_to_green=_flipped(flip for flip in flips(base, now) if flip.green and flip.red.id not in failures),
        output="" if failures else now.tail,
    )
    if now.setup:
        reason = say("verify.code.setup", command=now.setup)
    elif check.runs > 1:
        before = scene.before.failures if scene.before else 0
        reason = say("verify.code.runs", now=len(failed), before=before, runs=check.runs)
    elif failures:
        key = "already" if not fresh else "newly" if not already else "both"
        reason = say(f"verify.code.{key}", count=len(failures), already=len(already), newly=len(fresh))
    else:
        key = "exit_already" if base.red and not base.finished.timed_out else "exit_newly"
        reason = say(f"verify.code.{key}", code=now.finished.exit_code)
    advice = [say("verify.do.fix_code"), *(trial.hints if base.red and not fresh else ())]
    if not check.known_failures and failures.keys() <= trial.alike and failures and (scene.red_to_green or check.guard):
        advice = [say("verify.do.known_failures", count=len(failures))]
    elif not check.known_failures and trial.alike:
        advice.append(say("verify.do.known_failures", count=len(trial.alike)))
    return answer(scene, Verdict.CODE_DEFECT, reason, *advice)


def _green_base(scene: SceneResult, trial: Trial, check: Check) -> SceneResult:
    if trial.blind:
        return cannot(scene, trial.blind)
    if trial.inline_files and not check.guard:
        return _inline(scene, trial)
    if trial.base[0].ran_nothing:
        return cannot(scene, CannotRun(say("verify.cannot.no_tests_on_base"), say("verify.do.name_test_files")))
    if check.guard:
        return answer(scene, Verdict.PASS, say("verify.pass.guard"))
    if trial.base[0].red and not trial.base[0].failures:
        return answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.coverage"), say("verify.do.write_test"))
    if trial.same_files:
        return answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.only_checks"), say("verify.do.name_sources"))
    if check.runs > 1:
        reason = say("verify.spec.never_failed", runs=check.runs)
        return answer(scene, Verdict.SPEC_DEFECT, reason, say("verify.do.write_test"), say("verify.do.more_runs"))
    advice = (say("verify.do.write_test"), say("verify.do.use_guard"))
    return answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.passes_on_base"), *advice)


def _confirmed(scene: SceneResult, trial: Trial, excused: Collection[str]) -> SceneResult:
    base, now = trial.base[0], trial.now[0]
    found = flips(base, now)
    if not found:
        steady = all(fails(run, excused) and not run.finished.timed_out for run in trial.base)
        if steady and not any(fails(run, excused) or run.ran_nothing for run in trial.now):
            return _pass(scene, trial, [], [base])
        return flaky(scene)
    unsteady_now = {flip.red.id for flip in found if not all(map(flip.holds_now, trial.now))}
    unsteady = unsteady_now | {flip.red.id for flip in found if not all(map(flip.holds_on_base, trial.base))}
    solid = [flip for flip in found if flip.red.id not in unsteady]
    strays = {key: case for run in trial.now for key, case in run.failures.items() if key not in excused}
    wavering = {flip.red.id: flip.red for flip in found if flip.red.id in unsteady} | strays
    scene = replace(scene, flaky=named_tests(wavering.values()))
    return flaky(scene) if unsteady_now or not solid else _pass(scene, trial, solid, [base])


def _intermittent(scene: SceneResult, trial: Trial, red: Sequence[Run]) -> SceneResult:
    if any(run.ran_nothing for run in trial.now):
        return answer(scene, Verdict.CANNOT_RUN, say("verify.cannot.flaky"), say("verify.do.name_tests"))
    if isinstance(reason := counted(len(red), len(trial.base), len(trial.now)), CannotRun):
        return cannot(scene, reason)
    found = {flip.red.id: flip for run in red for flip in flips(run, trial.now[0])}
    scene = _pass(scene, trial, list(found.values()), red)
    return replace(scene, reason=reason) if scene.verdict is Verdict.PASS else scene


def _pass(scene: SceneResult, trial: Trial, found: Sequence[Flip], red: Sequence[Run]) -> SceneResult:
    movable = [flip for flip in found if not _is_inline(flip, trial.inline_files)]
    if trial.inline_files and not movable:
        return _inline(scene, trial)
    if movable:
        weak = all(flip.red.missing_name or lacking_file(flip.red.message, trial.added) for flip in movable)
    else:
        weak = all(map(lacks_a_name, red))
    tests = _flipped(movable)
    scene = replace(scene, red_to_green=tests, output="" if tests else "\n".join(red[0].tail.splitlines()[-5:]))
    if weak:
        return weak_pass(scene)
    reason = say("verify.pass.tests", count=len(tests)) if tests else say("verify.pass.exit")
    return answer(replace(scene, control=Control.FIRM), Verdict.PASS, reason)


def _is_inline(flip: Flip, files: Sequence[str]) -> bool:
    return any(lives_in(case, path) for case in (flip.red, *flip.green) for path in files)


def _inline(scene: SceneResult, trial: Trial) -> SceneResult:
    return cannot(scene, CannotRun(say("verify.cannot.inline", file=trial.inline_files[0]), say("verify.do.move_test")))


def _side(runs: Sequence[Run], excused: Collection[str]) -> SideResult:
    return SideResult(
        exit_code=runs[0].finished.exit_code,
        summary=runs[0].results.summary,
        runs=len(runs),
        failures=sum(fails(run, excused) and (bool(run.failures) or not run.cases or run is runs[0]) for run in runs),
        seconds=round(sum(run.finished.seconds for run in runs), 3),
    )


def _flipped(found: Iterable[Flip]) -> tuple[NamedTest, ...]:
    """Behaviour first: those are the tests that a reader wants to see."""
    ordered = sorted(found, key=lambda flip: flip.red.missing_name)
    cases = {case.id: case._replace(message=flip.red.message) for flip in ordered for case in flip.green or (flip.red,)}
    return named_tests(cases.values())
