"""From a scene's takes to its verdict. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from truepass.expectation.records import Outcome
from truepass.language import say
from truepass.specs.records import Scene
from truepass.verdict import Control, EvidenceClass, Verdict
from truepass.verify import obstacles
from truepass.verify.records import CannotRun, ChangedTest, Compared, SceneResult, SideResult
from truepass.verify.rulings import answer, cannot, counted, failed_setup_on_base, flaky, for_a_person, weak_pass
from truepass.verify.scenes.takes import End, Seen, Take


@dataclass(frozen=True, kw_only=True)
class Takes:
    """All that was observed of one scene. With `runs` at 1, a side's later takes only confirm its first."""

    scene: Scene
    now: tuple[Take, ...]
    base: tuple[Take, ...] = ()
    runs: int = 1
    changed_tests: tuple[ChangedTest, ...] = ()
    blind: CannotRun | None = None
    """Why a base on which the scene holds says nothing."""
    same_code: bool = False
    laid_scripts: bool = False
    """The base was given a script of the change, which may be the product itself."""

    @property
    def deciding(self) -> Take:
        """The take on the current files that the verdict rests on."""
        takes = self.now if self.runs > 1 else self.now[:1]
        return next((take for take in takes if take.end is not End.HELD), self.now[0])

    @property
    def controls(self) -> tuple[Take, ...]:
        """The takes on the base that count."""
        return self.base if self.runs > 1 else self.base[:1]


def is_checked(scene: Scene) -> bool:
    """False for a scene that only shows something to a person."""
    return any(step.expect for step in scene.steps)


def decide(takes: Takes) -> SceneResult:
    """As far as a machine can tell: a `human` scene's question is put afterwards."""
    scene, now = takes.scene, takes.deciding
    red = [take for take in takes.controls if take.end is End.FAILED]
    result = SceneResult(
        name=scene.name,
        verdict=Verdict.PASS,
        reason=say("scenes.pass.guard"),
        guard=scene.guard,
        before=_side(takes.base),
        now=_side(takes.now),
        line=scene.line,
        if_broken=scene.if_broken,
        covers=scene.covers,
        question=scene.human,
        comparisons=tuple(_side_by_side(now, next(iter((*red, *takes.base)), Take()))),
        captures=tuple(path for seen in now.steps for path in seen.captures),
        logs=now.logs,
    )
    if now.end is not End.HELD:
        return _not_held(replace(result, output=now.last.output), takes)
    if any(take.end is not End.HELD for take in takes.now):
        return flaky(result)
    if takes.changed_tests:
        return for_a_person(result, takes.changed_tests)
    result = _controlled(result, takes, red) if is_checked(scene) else replace(result, evidence=EvidenceClass.ASSUMED)
    return replace(result, output=now.last.output) if scene.human and result.verdict is Verdict.PASS else result


def _not_held(result: SceneResult, takes: Takes) -> SceneResult:
    now, base = takes.deciding, next(iter(takes.base), None)
    if now.waits and now.last.end is End.HELD:
        return answer(replace(result, output=""), Verdict.CANNOT_RUN, now.waits, say("scenes.do.later"))
    if now.last.vacuous and now.end is End.VACUOUS:
        return answer(result, Verdict.SPEC_DEFECT, now.last.vacuous, say("scenes.do.mend_scene"))
    if obstacle := _unknown(now.last) if now.end is End.UNKNOWN else _environment(now, base):
        return cannot(result, obstacle)
    reason = now.last.fault or say("scenes.code.differs")
    if not now.mishap and (within := takes.scene.steps[len(now.steps) - 1].within):
        reason = say("scenes.code.within", reason=reason, seconds=f"{within:g}")
    if takes.runs > 1:
        counts = {name: side.failures if side else 0 for name, side in (("now", result.now), ("before", result.before))}
        reason = say("scenes.code.both", reason=reason, more=say("verify.code.runs", runs=takes.runs, **counts))
    elif base and base.end in (End.HELD, End.FAILED):
        more = say("scenes.code.regression" if base.end is End.HELD else "scenes.code.already")
        reason = say("scenes.code.both", reason=reason, more=more)
    return answer(result, Verdict.CODE_DEFECT, reason, say("scenes.do.fix_code"))


def _environment(now: Take, base: Take | None) -> CannotRun | None:
    """A missing program, a sandbox or a set-up that works nowhere. A file that the spec names is the code's to add."""
    if not (run := now.last.run):
        return None
    other = base.last.run if base else run
    if other is None:
        return None
    found = obstacles.obstacle(other, run, program="", timeout=0)
    return None if found and found.reason.key == "verify.cannot.no_target" and not run.setup else found


def _unknown(seen: Seen) -> CannotRun:
    if seen.obstacle:
        return seen.obstacle
    first = next(each for each in seen.comparisons if each.outcome is Outcome.UNKNOWN)
    return CannotRun(say("scenes.cannot.unknown", subject=first.subject, why=first.actual), say("scenes.do.make_known"))


def _controlled(result: SceneResult, takes: Takes, red: Sequence[Take]) -> SceneResult:
    if unknown := next((take.last for take in takes.controls if take.end is End.UNKNOWN), None):
        obstacle = _unknown(unknown)
        reason = say("scenes.cannot.on_base", reason=obstacle.reason)
        advice = (*obstacle.advice, *([say("scenes.do.bound_the_hang")] if unknown.timed_out else []))
        return answer(replace(result, output=unknown.output), Verdict.CANNOT_RUN, reason, *advice)
    if not red:
        return _held_on_base(result, takes)
    cause = red[0].last
    if takes.same_code:
        return flaky(result)
    if cause.run and cause.run.setup and not cause.missing_name:
        return cannot(result, failed_setup_on_base(cause.run.setup, cause.output))
    if takes.scene.guard:
        result = replace(result, output=cause.output if cause.fault else "")
        return answer(result, Verdict.SPEC_DEFECT, say("verify.spec.guard_fails"), say("scenes.do.drop_guard"))
    reason = say("scenes.pass.fault", fault=cause.fault) if cause.fault else say("scenes.pass.firm")
    if takes.runs > 1:
        if isinstance(odds := counted(len(red), len(takes.base), len(takes.now)), CannotRun):
            return cannot(result, odds)
        reason = odds
    elif any(take.end is not End.FAILED for take in takes.base):
        return flaky(result)
    if all(take.last.missing_name for take in red):
        return weak_pass(result)
    return answer(replace(result, control=Control.FIRM), Verdict.PASS, reason)


def _held_on_base(result: SceneResult, takes: Takes) -> SceneResult:
    if vacuous := takes.base[0].last.vacuous:
        reason = say("scenes.cannot.on_base", reason=vacuous)
        return answer(result, Verdict.CANNOT_RUN, reason, say("verify.do.name_test_files"))
    if takes.scene.guard:
        return result
    if takes.blind:
        return cannot(result, takes.blind)
    advice = [say("scenes.do.sharpen")]
    if takes.laid_scripts:
        advice.append(say("verify.do.name_sources"))
    elif takes.same_code:
        advice.append(say("scenes.do.earlier_base"))
    return answer(result, Verdict.SPEC_DEFECT, say("scenes.spec.holds_on_base"), *advice)


def _side(takes: Sequence[Take]) -> SideResult | None:
    if not takes or not (takes[0].steps or takes[0].mishap):
        return None
    run = takes[0].last.run
    return SideResult(
        exit_code=run.finished.exit_code if run else None,
        summary=run.results.summary if run else None,
        runs=len(takes),
        failures=sum(take.end is End.FAILED for take in takes),
        seconds=round(sum(take.seconds for take in takes), 3),
    )


def _side_by_side(now: Take, base: Take) -> Iterator[Compared]:
    for place, seen in enumerate(now.steps):
        others = base.steps[place].comparisons if place < len(base.steps) else ()
        for each in seen.comparisons:
            same = (other for other in others if other[:2] == each[:2])
            # Where the base's JSON has another shape, it was compared as a whole.
            wider = (other for other in others if each.subject.startswith((f"{other.subject}.", f"{other.subject}[")))
            before = next(same, None) or next(wider, None)
            yield Compared(
                step=place + 1,
                subject=each.subject,
                expected=each.expected,
                actual=each.actual,
                outcome=each.outcome,
                before=before.actual if before else None,
                outcome_before=before.outcome if before else None,
            )
