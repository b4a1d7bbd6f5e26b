"""The rulings that are the same for a command and for a scene."""

from collections.abc import Sequence
from dataclasses import replace

from truepass.language import Message, say
from truepass.stats.counts import SIGNIFICANCE, fisher_one_sided, runs_needed
from truepass.verdict import Control, Verdict
from truepass.verify.records import CannotRun, ChangedTest, SceneResult

MOST_CONFIRMATIONS = 3
"""A check that fails half the time would go from red to green one try in four, so each side runs again."""

_SUGGESTED_RUNS = 20


def answer(scene: SceneResult, verdict: Verdict, reason: Message, *advice: Message) -> SceneResult:
    return replace(scene, verdict=verdict, reason=reason, advice=advice)


def cannot(scene: SceneResult, obstacle: CannotRun) -> SceneResult:
    shown = replace(scene, output=obstacle.output or scene.output)
    return answer(shown, Verdict.CANNOT_RUN, obstacle.reason, *obstacle.advice)


def flaky(scene: SceneResult, key: str = "verify.cannot.flaky") -> SceneResult:
    return answer(scene, Verdict.CANNOT_RUN, say(key), say("verify.do.use_runs", runs=_SUGGESTED_RUNS))


def for_a_person(scene: SceneResult, tests: Sequence[ChangedTest]) -> SceneResult:
    reason = say("verify.human.changed", count=len(tests))
    return answer(replace(scene, changed_tests=tuple(tests)), Verdict.NEEDS_HUMAN, reason, say("verify.do.ask_person"))


def failed_setup_on_base(command: str, output: str) -> CannotRun:
    return CannotRun(say("verify.cannot.setup_base", command=command), say("verify.do.mend_setup"), output=output)


def weak_pass(scene: SceneResult) -> SceneResult:
    return answer(replace(scene, control=Control.WEAK), Verdict.PASS, say("verify.pass.weak"), say("verify.do.firm_up"))


def counted(failures: int, base_runs: int, runs: int) -> Message | CannotRun:
    """For failures on the base and none in `runs` now: why that is a pass, or that it could be luck."""
    chance = fisher_one_sided(failures, base_runs, 0, runs)
    p = f"{float(chance):.2g}"
    if chance < SIGNIFICANCE:
        return say("verify.pass.runs", before=failures, runs=runs, p=p)
    needed = max(runs_needed(failures, base_runs), runs + 1)
    reason = say("verify.cannot.too_few", count=failures, runs=base_runs, p=p)
    return CannotRun(reason, say("verify.do.runs_needed", runs=needed))
