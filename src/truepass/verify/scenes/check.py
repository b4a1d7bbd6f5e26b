"""A scene of a spec as a check."""

from dataclasses import dataclass
from typing import ClassVar

from truepass.core.messages import Message, say
from truepass.specs.records import Scene
from truepass.verify.attempts import Attempt
from truepass.verify.checks import AttemptRequest, Occasion, Trial
from truepass.verify.records import SceneResult
from truepass.verify.scenes.play import must_wait, play
from truepass.verify.scenes.result import scene_result
from truepass.verify.scenes.spec_copy import SpecCopies
from truepass.verify.sides.side import Side
from truepass.verify.verdict import Ruling


def is_checked(scene: Scene) -> bool:
    """False for a scene that only shows something to a person."""
    return any(step.expect for step in scene.steps)


@dataclass(frozen=True)
class SceneCheck:
    scene: Scene
    spec_copies: SpecCopies
    runs: int = 1

    known_failures: ClassVar[bool] = False
    is_narrowable: ClassVar[bool] = False
    may_name_new_files: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return self.scene.name

    @property
    def guard(self) -> bool:
        return self.scene.guard

    @property
    def needs_base(self) -> bool:
        return is_checked(self.scene) and not must_wait(self.scene)

    def announcement(self, occasion: Occasion) -> Message:
        return say(f"scenes.step.{occasion}", name=self.name)

    def run(self, side: Side, request: AttemptRequest) -> Attempt:
        scene = self.scene
        if request.occasion is Occasion.OLD_TESTS:
            # A named test may be new, and its absence must not keep later steps from running.
            steps = (step._replace(expect=step.expect and step.expect._replace(tests=())) for step in scene.steps)
            scene = scene._replace(steps=tuple(steps))
        return play(self.spec_copies.of(side, request), scene, tamper=request.tamper)

    def result(self, trial: Trial, ruling: Ruling) -> SceneResult:
        return scene_result(trial, ruling, self.scene, self.spec_copies.context)
