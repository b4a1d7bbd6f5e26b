"""From what a trial observed to its verdict. Pure."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from truepass.language import Message, say
from truepass.stats.counts import SIGNIFICANCE, fisher_one_sided, runs_needed
from truepass.testruns.failures import failed_on_missing_name
from truepass.testruns.records import Case
from truepass.verdict import Control, Verdict
from truepass.verify.flips import Flip, fails, flips
from truepass.verify.obstacles import lacking_file
from truepass.verify.records import CannotRun, NamedTest, SceneResult, SideResult
from truepass.verify.runs import Run
from truepass.verify.trial import Check, Trial, lives_in

_COVERAGE = r"(?i)required test coverage.*not reached|coverage.*(threshold|fail-under)|threshold.*not met"
_SUGGESTED_RUNS = 20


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
        known_failures=_named(now.failures[test_id] for test_id in sorted(excused)),
    )
    counted = trial.now if check.runs > 1 else trial.now[:1]
    if trial.obstacle:
        return _cannot(scene, trial.obstacle)
    if failed := [run for run in counted if fails(run, excused) and not run.ran_nothing]:
        return _code_defect(scene, trial, check, failed, excused)
    if trial.changed_tests:
        reason = say("verify.human.changed", count=len(trial.changed_tests))
        scene = replace(scene, changed_tests=trial.changed_tests)
        return _answer(scene, Verdict.NEEDS_HUMAN, reason, say("verify.do.ask_person"))
    if now.ran_nothing or (excused and not any(map(now.passed, now.cases))):
        return _answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.no_tests"), say("verify.do.name_tests"))
    red = [run for run in (trial.base if check.runs > 1 else (base,)) if _is_control(run, excused)]
    if not red:
        return _green_base(scene, trial, check)
    if check.guard:
        scene = replace(scene, red_to_green=_flipped(flips(red[0], now)), output="" if red[0].failures else red[0].tail)
        return _answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.guard_fails"), say("verify.do.drop_guard"))
    if trial.same_files:
        return _answer(scene, Verdict.CANNOT_RUN, say("verify.cannot.same_files"), _suggest_runs())
    if red[0].setup and not failed_on_missing_name(red[0].finished.output):
        reason = say("verify.cannot.setup_base", command=red[0].setup)
        return _cannot(scene, CannotRun(reason, say("verify.do.mend_setup"), output=red[0].tail))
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
    regressions = [case for case in fresh if base.passed(case.id) or (base_was_green and case.id not in now.cases)]
    scene = replace(
        scene,
        already_failing=_named(already),
        regressions=_named(regressions),
        newly_failing=_named(case for case in fresh if case not in regressions),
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
    return _answer(scene, Verdict.CODE_DEFECT, reason, *advice)


def _green_base(scene: SceneResult, trial: Trial, check: Check) -> SceneResult:
    if trial.blind:
        return _cannot(scene, trial.blind)
    if trial.inline_files and not check.guard:
        return _inline(scene, trial)
    if trial.base[0].ran_nothing:
        return _cannot(scene, CannotRun(say("verify.cannot.no_tests_on_base"), say("verify.do.name_test_files")))
    if check.guard:
        return _answer(scene, Verdict.PASS, say("verify.pass.guard"))
    if trial.base[0].red and not trial.base[0].failures:
        return _answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.coverage"), say("verify.do.write_test"))
    if trial.same_files:
        return _answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.only_checks"), say("verify.do.name_sources"))
    if check.runs > 1:
        reason = say("verify.spec.never_failed", runs=check.runs)
        return _answer(scene, Verdict.SPEC_DEFECT, reason, say("verify.do.write_test"), say("verify.do.more_runs"))
    advice = (say("verify.do.write_test"), say("verify.do.use_guard"))
    return _answer(scene, Verdict.SPEC_DEFECT, say("verify.spec.passes_on_base"), *advice)


def _confirmed(scene: SceneResult, trial: Trial, excused: Collection[str]) -> SceneResult:
    base, now = trial.base[0], trial.now[0]
    found = flips(base, now)
    if not found:
        steady = all(fails(run, excused) and not run.finished.timed_out for run in trial.base)
        if steady and not any(fails(run, excused) or run.ran_nothing for run in trial.now):
            return _pass(scene, trial, [], [base])
        return _answer(scene, Verdict.CANNOT_RUN, say("verify.cannot.flaky"), _suggest_runs())
    unsteady_now = [flip for flip in found if not all(map(flip.holds_now, trial.now))]
    solid = [flip for flip in found if all(map(flip.holds_on_base, trial.base)) and flip not in unsteady_now]
    strays = {key: case for run in trial.now for key, case in run.failures.items() if key not in excused}
    scene = replace(
        scene, flaky=_named(({flip.red.id: flip.red for flip in found if flip not in solid} | strays).values())
    )
    if unsteady_now or not solid:
        return _answer(scene, Verdict.CANNOT_RUN, say("verify.cannot.flaky"), _suggest_runs())
    return _pass(scene, trial, solid, [base])


def _intermittent(scene: SceneResult, trial: Trial, red: Sequence[Run]) -> SceneResult:
    runs = len(trial.now)
    chance = fisher_one_sided(len(red), len(trial.base), 0, runs)
    if any(run.ran_nothing for run in trial.now):
        return _answer(scene, Verdict.CANNOT_RUN, say("verify.cannot.flaky"), say("verify.do.name_tests"))
    if chance >= SIGNIFICANCE:
        reason = say("verify.cannot.too_few", count=len(red), runs=len(trial.base), p=f"{float(chance):.2g}")
        needed = max(runs_needed(len(red), len(trial.base)), runs + 1)
        return _answer(scene, Verdict.CANNOT_RUN, reason, say("verify.do.runs_needed", runs=needed))
    found = {flip.red.id: flip for run in red for flip in flips(run, trial.now[0])}
    scene = _pass(scene, trial, list(found.values()), red)
    if scene.verdict is not Verdict.PASS:
        return scene
    return replace(scene, reason=say("verify.pass.runs", before=len(red), runs=runs, p=f"{float(chance):.2g}"))


def _pass(scene: SceneResult, trial: Trial, found: Sequence[Flip], red: Sequence[Run]) -> SceneResult:
    movable = [flip for flip in found if not _is_inline(flip, trial.inline_files)]
    if trial.inline_files and not movable:
        return _inline(scene, trial)
    if movable:
        weak = all(flip.red.missing_name or lacking_file(flip.red.message, trial.added) for flip in movable)
    else:
        weak = all(map(lacks_a_name, red))
    tests = _flipped(movable)
    scene = replace(scene, control=Control.WEAK if weak else Control.FIRM, red_to_green=tests)
    scene = replace(scene, output="" if tests else "\n".join(red[0].tail.splitlines()[-5:]))
    if weak:
        return _answer(scene, Verdict.PASS, say("verify.pass.weak"), say("verify.do.firm_up"))
    reason = say("verify.pass.tests", count=len(tests)) if tests else say("verify.pass.exit")
    return _answer(scene, Verdict.PASS, reason)


def lacks_a_name(run: Run) -> bool:
    """For a run that names no failed test: whether an import, a compilation or a missing name is all that failed."""
    return run.finished.exit_code == 127 or failed_on_missing_name(run.finished.output)


def _is_inline(flip: Flip, files: Sequence[str]) -> bool:
    return any(lives_in(case, path) for case in (flip.red, *flip.green) for path in files)


def _inline(scene: SceneResult, trial: Trial) -> SceneResult:
    return _cannot(
        scene, CannotRun(say("verify.cannot.inline", file=trial.inline_files[0]), say("verify.do.move_test"))
    )


def _suggest_runs() -> Message:
    return say("verify.do.use_runs", runs=_SUGGESTED_RUNS)


def _answer(scene: SceneResult, verdict: Verdict, reason: Message, *advice: Message) -> SceneResult:
    return replace(scene, verdict=verdict, reason=reason, advice=advice)


def _cannot(scene: SceneResult, obstacle: CannotRun) -> SceneResult:
    return _answer(replace(scene, output=obstacle.output), Verdict.CANNOT_RUN, obstacle.reason, *obstacle.advice)


def _side(runs: Sequence[Run], excused: Collection[str]) -> SideResult:
    return SideResult(
        exit_code=runs[0].finished.exit_code,
        summary=runs[0].results.summary,
        runs=len(runs),
        failures=sum(fails(run, excused) and (bool(run.failures) or not run.cases or run is runs[0]) for run in runs),
        seconds=round(sum(run.finished.seconds for run in runs), 3),
    )


def _named(cases: Iterable[Case]) -> tuple[NamedTest, ...]:
    return tuple(NamedTest(id=case.id, file=case.file, message=case.message) for case in cases)


def _flipped(found: Iterable[Flip]) -> tuple[NamedTest, ...]:
    """Behaviour first: those are the tests that a reader wants to see."""
    ordered = sorted(found, key=lambda flip: flip.red.missing_name)
    cases = {case.id: case._replace(message=flip.red.message) for flip in ordered for case in flip.green or (flip.red,)}
    return _named(cases.values())
