"""Whether a closed issue's command still holds. Its control was shown when the issue was closed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from truepass.core.masking import unmasked
from truepass.core.messages import say
from truepass.core.verdict import EvidenceClass, Verdict
from truepass.repo.project import Project
from truepass.shell import evidence_class
from truepass.system.process.supervised import Finished
from truepass.testruns.records import CaseOutcome
from truepass.verify import obstacles
from truepass.verify.base import Chosen
from truepass.verify.change import Change, change_since
from truepass.verify.command_check import CommandCheck
from truepass.verify.overlay.trees import lay_over
from truepass.verify.records import Base, SceneResult, SideResult, VerifyResult, named_tests
from truepass.verify.runs import CommandRun, run_after
from truepass.verify.sides.pair import CopyPair, Progress, with_copies
from truepass.verify.sides.preparation import Preparation


def recheck(
    change: Change, check: CommandCheck, tests: Sequence[str], preparation: Preparation, progress: Progress
) -> VerifyResult:
    """`change` has the current files on both sides, and `tests` are those that showed the fix, if known.

    Raises CannotRun, GitError or OSError.
    """
    overlay = lay_over(change, [check.name], folder=change.project.folder)
    progress(say("verify.step.now"))
    work = partial(_rechecked, check, tests, progress)
    lines, scripts = overlay.reach.lines, overlay.runnable
    return with_copies(change.project, change.base_tree, preparation, work, commands=lines, scripts=scripts)


def run_in_copy(project: Project, check: CommandCheck, preparation: Preparation) -> Finished:
    """Run a command that was first run in place, once, on the current files. Raises as `recheck` does."""
    tree = project.snapshot.tree
    change = change_since(project, Chosen(Base(rev=tree, reason=say("issues.base.none")), tree))
    overlay = lay_over(change, [check.name], folder=project.folder)

    def work(copies: CopyPair) -> Finished:
        run = run_after(copies.now.start(), copies.now, check.argv)
        _require_an_answer(run, run, check, preparation.timeout)
        return run.finished

    return with_copies(project, tree, preparation, work, commands=overlay.reach.lines, scripts=overlay.runnable)


def _rechecked(check: CommandCheck, tests: Sequence[str], progress: Progress, copies: CopyPair) -> VerifyResult:
    runs = [run_after(copies.now.start(), copies.now, check.argv)]
    tests = unmasked(tests, among=runs[0].cases)
    while len(runs) < check.runs and not _fails(runs[-1], tests):
        runs.append(run_after(copies.now.refresh(), copies.now, check.argv))
    run = again = runs[-1]
    if _fails(run, tests) and not run.finished.timed_out and len(runs) == 1:
        copies.now.finish()
        progress(say("verify.step.confirm"))
        again = run_after(copies.base.start(), copies.base, check.argv)
    _require_an_answer(run, again, check, copies.now.preparation.timeout)
    now = SideResult(
        exit_code=run.finished.exit_code,
        summary=run.results.summary,
        runs=len(runs),
        failures=int(_fails(run, tests)),
        seconds=round(sum(each.finished.seconds for each in runs), 3),
    )
    scene = SceneResult(
        name=check.name,
        verdict=Verdict.PASS,
        reason=say("issues.recheck.holds"),
        guard=check.guard,
        evidence=EvidenceClass.BEHAVIORAL if run.cases else evidence_class(check.name),
        now=now,
    )
    return VerifyResult(scenes=(_decided(scene, run, again, tests, check),), warnings=copies.finish())


def _require_an_answer(run: CommandRun, again: CommandRun, check: CommandCheck, timeout: float) -> None:
    if run.finished.timed_out:
        raise obstacles.timed_out(run, "now", timeout)
    if obstacle := obstacles.obstacle(again, run, program=check.argv[0]):
        raise obstacle


def _fails(run: CommandRun, tests: Sequence[str]) -> bool:
    """Where the issue's own tests are known, another test's failure is another issue."""
    if tests and run.cases and not run.results.load_failures:
        return any(test in run.failures for test in tests)
    return run.red and not run.ran_nothing and not (tests and all(map(run.passed, tests)))


def _decided(
    scene: SceneResult, run: CommandRun, again: CommandRun, tests: Sequence[str], check: CommandCheck
) -> SceneResult:
    failed = named_tests(run.failures.values())
    if _fails(run, tests):
        if not _fails(again, tests) and check.runs == 1:
            return replace(scene, verdict=Verdict.CANNOT_RUN, reason=say("verify.cannot.flaky"))
        own = tuple(test for test in failed if test.id in tests) or failed
        scene = replace(scene, regressions=own, output="" if own else run.tail)
        return replace(scene, verdict=Verdict.CODE_DEFECT, reason=say("issues.recheck.fails"))
    if run.ran_nothing:
        return replace(scene, verdict=Verdict.SPEC_DEFECT, reason=say("verify.spec.no_tests"))
    names_passes = any(case.outcome is CaseOutcome.PASSED for case in run.cases.values())
    if failed and not names_passes:
        return replace(scene, verdict=Verdict.CANNOT_RUN, reason=say("issues.recheck.unnamed"), known_failures=failed)
    if gone := [test for test in tests if names_passes and not run.passed(test)]:
        reason = say("issues.recheck.gone", tests=", ".join(gone[:3]))
        return replace(scene, verdict=Verdict.SPEC_DEFECT, reason=reason, advice=(say("issues.recheck.restore"),))
    return replace(scene, reason=say("issues.recheck.others"), known_failures=failed) if failed else scene
