"""Scenes as the checks of a sabotage."""

from collections.abc import Sequence

from truepass.specs.records import Scene
from truepass.verify.sabotage.campaign import Attempt, Fate, overall_fate
from truepass.verify.scenes.play import play
from truepass.verify.scenes.stage import Setting, Stage
from truepass.verify.scenes.takes import End, Take
from truepass.verify.side import Side


def attempt_of(setting: Setting, scenes: Sequence[Scene]) -> Attempt:
    def attempt(side: Side, timeout: float) -> Fate:
        stage = Stage(side, setting, limit=timeout)
        return overall_fate(_fate(play(stage, scene)) for scene in scenes)

    return attempt


def _fate(take: Take) -> Fate:
    if take.end is End.HELD:
        return Fate.SURVIVED
    if take.last.timed_out:
        return Fate.TIMED_OUT
    # A service that does not start fails every scene alike, whatever the scene expects.
    was_played = take.end is End.FAILED and take.steps and not take.last.missing_name
    return Fate.NOTICED if was_played else Fate.NOT_BUILT
