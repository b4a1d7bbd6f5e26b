"""How good each judge is known to be: the calibrations that this project has run."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from truepass.core.messages import Message, say
from truepass.core.stats.intervals import Interval, proportion
from truepass.judge.calibration import FEWEST, STRONG, Calibration, is_chance
from truepass.judge.models import Model
from truepass.judge.session import judge_folder
from truepass.repo.local import local_folder
from truepass.system.saving import replace_file

VERSION = 1


class JudgeAccuracy(msgspec.Struct, frozen=True):
    kind: str
    """`pairs` or `checks`."""
    scored: int
    right: float
    kappa: float | None

    @property
    def accuracy(self) -> Interval:
        return proportion(self.right, self.scored) or Interval(0.0, 0.0, 1.0)

    @property
    def error_rate(self) -> float:
        """The most that its labels allow. Of a judge that guesses, any grade may be wrong."""
        return 1.0 if self.scored >= FEWEST and is_chance(self.accuracy, self.kappa) else 1 - self.accuracy.low


class _Stored(msgspec.Struct):
    version: int = VERSION
    by_file: dict[str, JudgeAccuracy] = {}
    """By the digest of the labels."""
    places: dict[str, str] = {}
    """The digest that each file had, by its path from the project's root."""


def record(root: Path, model: Model, labels: Path, digest: str, found: Calibration) -> None:
    """Of two calibrations on the same labels, the larger or else the later stands. Raises OSError.

    A file that has changed counts as the same labels, or those that it kept would count twice. A pass on an invented
    quotation counts as wrong here.
    """
    stored, size = _stored(root, model), found.scored + found.invented_quotes
    place = os.path.relpath(labels.resolve(), root).encode(errors="replace").decode()
    rivals = {digest, stored.places.get(place, digest)} & stored.by_file.keys()
    if not size or stored.version > VERSION or any(stored.by_file[each].scored > size for each in rivals):
        return
    right = found.accuracy.estimate * found.scored if found.accuracy else 0.0
    stored.by_file = {key: each for key, each in stored.by_file.items() if key not in rivals}
    stored.by_file[digest], stored.places[place] = JudgeAccuracy(found.kind, size, right, found.kappa), digest
    local_folder(root)
    judge_folder(root).mkdir(exist_ok=True)
    replace_file(_path(root, model), msgspec.json.encode(stored))


def standing_of(root: Path, model: Model) -> JudgeAccuracy | None:
    """All its calibrations together. Those on checks, which is the work that it does here, outrank those on pairs."""
    known = list(_stored(root, model).by_file.values())
    if not (known := [each for each in known if each.kind == "checks"] or known):
        return None
    rated = [(each.kappa, each.scored) for each in known if each.kappa is not None]
    kappa = sum(value * size for value, size in rated) / sum(size for _, size in rated) if rated else None
    scored = sum(each.scored for each in known)
    return JudgeAccuracy(known[0].kind, scored, min(sum(each.right for each in known), scored), kappa)


def in_words(judge: str, accuracy: Interval | None, scored: int) -> Message:
    if accuracy is None:
        return say("skills.judge.uncalibrated", judge=judge)
    figures = {name: f"{value:.0%}" for name, value in accuracy._asdict().items()}
    quality = "guessing" if is_chance(accuracy, None) else "weak" if accuracy.estimate < STRONG else "calibrated"
    return say(f"skills.judge.{'barely_known' if scored < FEWEST else quality}", judge=judge, count=scored, **figures)


def _path(root: Path, model: Model) -> Path:
    return judge_folder(root) / f"calibration-{model.identity}.json"


def _stored(root: Path, model: Model) -> _Stored:
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.json.decode(_path(root, model).read_bytes(), type=_Stored)
    return _Stored()
