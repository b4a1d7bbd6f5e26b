"""Running a pull request's checks.

A guard here must hold now, as must the old version of whatever check was changed. Unlike `verify --guard` it may fail
on the base, as the tests of any new feature do.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from truepass.ci.specs import SpecPair
from truepass.core.messages import Message, say
from truepass.core.verdict import Control, EvidenceClass, Verdict, overall
from truepass.specs.approvals import ApprovalState
from truepass.specs.loading import LoadedSpec
from truepass.specs.problems import errors_in
from truepass.specs.records import Scene
from truepass.verify.change import Change
from truepass.verify.command.check import CommandCheck
from truepass.verify.command.flow import verify_command
from truepass.verify.command.recheck import recheck_command
from truepass.verify.records import CannotRun, Cause, SceneResult, SpecResult, VerifyResult, is_for_later
from truepass.verify.request import CheckOptions
from truepass.verify.results import overruled
from truepass.verify.scenes.answers import with_answer
from truepass.verify.scenes.check import is_checked
from truepass.verify.scenes.flow import verify_spec

# Each of these is given only once the check has held now, and its old version too.
_ONLY_ABOUT_THE_BASE = (
    Cause.GUARD_FAILS_ON_BASE,
    Cause.NOTHING_RAN_ON_BASE,
    Cause.SETUP_FAILS_ON_BASE,
    Cause.NO_ANSWER_ON_BASE,
)
_OTHER_ADVICE = {
    "verify.do.use_guard": "ci.do.unmark",
    "verify.do.ask_person": "ci.do.ask_person",
    "scenes.do.answer": "ci.do.answer",
    "scenes.do.earlier_base": "ci.do.unmark",
}


class Checks:
    """Every method raises GitError or OSError."""

    def __init__(self, change: Change, options: CheckOptions, *, is_fix: bool) -> None:
        self._change, self._options, self._is_fix = change, options, is_fix
        self._parts: list[VerifyResult] = []
        self.waiting: list[SceneResult] = []
        """Scenes for later, and the base's questions for a person. No pull request could settle them."""

    def run(self, pairs: Sequence[SpecPair], check: CommandCheck | None) -> VerifyResult:
        scenes = [replace(scene, spec=pair.name) for pair in pairs for scene in self._of_spec(pair)]
        self.waiting += filter(is_for_later, scenes)
        scenes = [scene for scene in scenes if not is_for_later(scene)]
        needs_control = self._is_fix and all(scene.control is Control.NONE for scene in scenes)
        if check:
            # A reviewer who lets `needs_human` through must not waive the control with it.
            scenes += self._of_command(replace(check, guard=not needs_control, looks_ahead=needs_control))
        elif not any(scene.now or scene.verdict is not Verdict.PASS for scene in scenes):
            scenes.append(CannotRun(say("ci.cannot.nothing"), say("ci.do.name_checks")).scene("truepass"))
        elif needs_control and overall(scene.verdict for scene in scenes) in (Verdict.PASS, Verdict.NEEDS_HUMAN):
            advice = (say("ci.do.add_scene"), say("ci.do.unmark"))
            scenes.append(_finding("truepass", Verdict.SPEC_DEFECT, say("ci.spec.no_control"), *advice))
        return VerifyResult(
            scenes=tuple(map(_with_own_advice, scenes)),
            base=self._change.base,
            laid_over=tuple(dict.fromkeys(path for part in self._parts for path in part.laid_over)),
            sabotage=next((part.sabotage for part in reversed(self._parts) if part.sabotage), None),
            warnings=tuple(warning for part in self._parts for warning in part.warnings),
            fingerprint=self._change.project.snapshot.fingerprint,
            specs=tuple(self._spec_result(pair, scenes) for pair in pairs),
        )

    def _of_command(self, check: CommandCheck) -> Sequence[SceneResult]:
        change, options = self._change, self._options
        try:
            if change.files or not check.guard:
                part = verify_command(change, check, options)
            else:
                part = recheck_command(change.project, check, options, tests=())
                part = replace(part, scenes=tuple(map(_as_unchanged, part.scenes)))
        except CannotRun as obstacle:
            return [obstacle.scene(check.name)]
        self._parts.append(part)
        return [_as_guard(part.scenes[0])] if check.guard else part.scenes

    def _of_spec(self, pair: SpecPair) -> Iterator[SceneResult]:
        loaded, is_approved = pair.latest, pair.new is not None and pair.new.state is ApprovalState.APPROVED
        if pair.new:
            yield from self._of_new(pair, pair.new)
        if is_approved or not pair.is_touched:
            return
        if loaded.approval or pair.mockups:
            key = "removed" if not pair.new else "changed" if loaded.approval else "mockup"
            reason = say(f"ci.human.{key}", files=", ".join(pair.mockups))
            yield _finding(pair.name, Verdict.NEEDS_HUMAN, reason, say("ci.do.review"))
        if pair.old and pair.dropped:
            # Under another name its logs do not replace those of the new version.
            for scene in self._played(pair.old._replace(name=f"{pair.name}.base"), _guards(pair.dropped)):
                if _as_guard(scene).verdict is not Verdict.PASS and not is_for_later(scene):
                    reason = say("ci.human.old_fails", reason=scene.reason)
                    yield overruled(scene, Verdict.NEEDS_HUMAN, reason, say("ci.do.review"))

    def _of_new(self, pair: SpecPair, loaded: LoadedSpec) -> Iterator[SceneResult]:
        if not loaded.spec:
            reason = say("scenes.spec.errors", count=len(errors_in(loaded.problems)))
            yield _finding(pair.name, Verdict.SPEC_DEFECT, reason, say("scenes.do.mend_spec"))
            return
        scenes = []
        for scene in loaded.spec.scenes:
            question = "" if scene.name in pair.kept else scene.human
            if question != scene.human:
                reason = say("ci.item.question", question=scene.human)
                self.waiting.append(replace(_finding(scene.name, Verdict.NEEDS_HUMAN, reason), spec=pair.name))
            if question or is_checked(scene):
                is_guard = scene.guard or not (self._is_fix and scene.name in pair.added)
                scenes.append(scene._replace(human=question, guard=is_guard))
        results = list(self._played(loaded, scenes))
        # What was red on the base is a control, once it has been confirmed as one.
        red = [
            place for place, result in enumerate(results) if self._is_fix and result.cause is Cause.GUARD_FAILS_ON_BASE
        ]
        again = self._played(loaded, [scenes[place]._replace(guard=False) for place in red])
        for place, result in zip(red, again, strict=True):
            results[place] = result
        asked = loaded if loaded.state is ApprovalState.APPROVED else loaded._replace(approval=None)
        for result in results:
            yield with_answer(_as_guard(result) if result.guard else result, asked, self._change.project)

    def _played(self, loaded: LoadedSpec, scenes: Sequence[Scene]) -> Sequence[SceneResult]:
        if not (scenes and loaded.spec):
            return ()
        only = loaded._replace(spec=loaded.spec._replace(scenes=tuple(scenes)))
        try:
            self._parts.append(verify_spec(self._change, only, self._options).result)
        except CannotRun as obstacle:
            return [obstacle.scene(scene.name) for scene in scenes]
        return self._parts[-1].scenes

    def _spec_result(self, pair: SpecPair, scenes: Sequence[SceneResult]) -> SpecResult:
        loaded = pair.latest
        own = [scene.verdict for scene in scenes if scene.spec == pair.name]
        return SpecResult(
            name=pair.name,
            title=loaded.spec.title if loaded.spec else "",
            verdict=overall(own) if own else Verdict.PASS,
            approval=(ApprovalState.CHANGED if loaded.approval and not pair.new else loaded.state).value,
            difference=loaded.difference if loaded.spec and pair.is_touched else "",
            base=self._change.base,
            problems=pair.new.problems if pair.new else (),
        )


def _guards(scenes: Iterable[Scene]) -> list[Scene]:
    return [scene._replace(guard=True, human="") for scene in scenes]


def _as_guard(scene: SceneResult) -> SceneResult:
    if scene.cause not in _ONLY_ABOUT_THE_BASE:
        return scene
    reason = say("ci.pass.new" if scene.cause is Cause.GUARD_FAILS_ON_BASE else "ci.pass.now")
    return overruled(replace(scene, output=""), Verdict.PASS, reason)


def _as_unchanged(scene: SceneResult) -> SceneResult:
    keys = {Verdict.PASS: "ci.pass.unchanged", Verdict.CODE_DEFECT: "ci.code.unchanged"}
    reason = say(keys[scene.verdict]) if scene.verdict in keys else scene.reason
    return replace(scene, reason=reason, regressions=(), already_failing=scene.regressions)


def _finding(name: str, verdict: Verdict, reason: Message, *advice: Message) -> SceneResult:
    """A verdict for which nothing ran."""
    return SceneResult(name=name, verdict=verdict, reason=reason, advice=advice, evidence=EvidenceClass.ASSUMED)


def _with_own_advice(scene: SceneResult) -> SceneResult:
    advice = [say(_OTHER_ADVICE[step.key]) if step.key in _OTHER_ADVICE else step for step in scene.advice]
    advice += [say("ci.do.unmark")] if scene.cause is Cause.ONLY_CHECKS_CHANGED and not scene.spec else []
    return replace(scene, advice=tuple(advice))
