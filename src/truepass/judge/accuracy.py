"""How good each judge is known to be: storing and combining the calibrations that this project has run."""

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
    """How many labels a judge was scored on, and how many it got right."""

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
        """The highest rate of errors that the labels allow. If the judge is only guessing, any grade may be wrong."""
        if self.scored >= FEWEST and is_chance(self.accuracy, self.kappa):
            return 1.0
        return 1 - self.accuracy.low


class _StoredCalibrations(msgspec.Struct):
    version: int = VERSION
    by_file: dict[str, JudgeAccuracy] = {}
    """By the digest of the labels."""
    places: dict[str, str] = {}
    """The digest that each file had, by its path from the project's root."""


def record(root: Path, model: Model, labels: Path, digest: str, found: Calibration) -> None:
    """Store a calibration, unless a larger one on the same labels is stored already. Raises OSError."""
    stored = _stored(root, model)
    # A pass on an invented quotation is unscored in the calibration, but counts as wrong here.
    size = found.scored + found.invented_quotes
    place = os.path.relpath(labels.resolve(), root).encode(errors="replace").decode()
    # A file that has changed counts as the same labels, or the labels that it kept would count twice.
    same_labels = {digest, stored.places.get(place, digest)} & stored.by_file.keys()
    if not size or stored.version > VERSION or any(stored.by_file[key].scored > size for key in same_labels):
        return
    for key in same_labels:
        del stored.by_file[key]
    right = found.accuracy.estimate * found.scored if found.accuracy else 0.0
    stored.by_file[digest] = JudgeAccuracy(found.kind, size, right, found.kappa)
    stored.places[place] = digest
    local_folder(root)
    judge_folder(root).mkdir(exist_ok=True)
    replace_file(_path(root, model), msgspec.json.encode(stored))


def known_accuracy(root: Path, model: Model) -> JudgeAccuracy | None:
    """Combine the model's calibrations, or return None if it has none.

    Those on pairs are used only where there is none on checks, since grading checks is what an evaluation asks of it.
    """
    stored = list(_stored(root, model).by_file.values())
    known = [each for each in stored if each.kind == "checks"] or stored
    if not known:
        return None
    scored = sum(each.scored for each in known)
    right = min(sum(each.right for each in known), scored)
    return JudgeAccuracy(known[0].kind, scored, right, _mean_kappa(known))


def _mean_kappa(known: list[JudgeAccuracy]) -> float | None:
    rated = [(each.kappa, each.scored) for each in known if each.kappa is not None]
    if not rated:
        return None
    return sum(kappa * size for kappa, size in rated) / sum(size for _kappa, size in rated)


def in_words(judge: str, accuracy: Interval | None, scored: int) -> Message:
    """Say in one sentence how far the judge can be trusted."""
    if accuracy is None:
        return say("skills.judge.uncalibrated", judge=judge)
    figures = {name: f"{value:.0%}" for name, value in accuracy._asdict().items()}
    if scored < FEWEST:
        quality = "barely_known"
    elif is_chance(accuracy, None):
        quality = "guessing"
    elif accuracy.estimate < STRONG:
        quality = "weak"
    else:
        quality = "calibrated"
    return say(f"skills.judge.{quality}", judge=judge, count=scored, **figures)


def _path(root: Path, model: Model) -> Path:
    return judge_folder(root) / f"calibration-{model.identity}.json"


def _stored(root: Path, model: Model) -> _StoredCalibrations:
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.json.decode(_path(root, model).read_bytes(), type=_StoredCalibrations)
    return _StoredCalibrations()
