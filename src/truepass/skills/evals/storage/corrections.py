"""A person's own grades for an iteration's checks. They replace the stored ones, and `judge calibrate` reads them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

import msgspec

from truepass.core.messages import say
from truepass.skills.evals.records import EvalRun
from truepass.skills.evals.storage import stamps
from truepass.skills.runs.stored import encoded, stored_data
from truepass.system.datafiles import DataFields, as_list, keyed
from truepass.system.saving import replace_file

LABELS = "labels.json"
VERSION = 1


class Label(msgspec.Struct, frozen=True, tag="label", tag_field="what"):
    """A person's grade for one check in one run."""

    check: str
    passed: bool | None
    """None if it was taken back. That is stored too, so that an older copy of the grade cannot bring it back."""
    run: str = ""
    """Its folder, from the iteration's."""
    graded_by: str = ""
    at: stamps.Stamp = 0


def read_corrections(iteration: Path) -> list[Label]:
    """Return the labels in the iteration's `labels.json`, without those that were taken back. Raises InputError."""
    return [label for label in read_label_file(iteration / LABELS) if label.passed is not None]


def read_label_file(path: Path) -> list[Label]:
    """Return all the labels in a file, or none if it does not exist. Raises InputError."""
    return [label for label, _row in _rows(path)]


def set_label(iteration: Path, run: str, check: str, passed: bool | None, graded_by: str) -> None:
    """Store a grade that is given now, or with `passed` None take it back. Raises InputError and OSError."""
    latest = max((label.at for label in read_label_file(iteration / LABELS)), default=0)
    save_label(iteration, Label(check, passed, run, graded_by, max(stamps.now(), latest + 1)))


def save_label(iteration: Path, new: Label) -> None:
    """Store a label, unless its check has a later one. Raises InputError and OSError."""
    kept = []
    for label, row in _rows(iteration / LABELS):
        if (label.run, label.check) != (_nfc(new.run), _nfc(new.check)):
            kept.append((label, row))
        elif label.at >= new.at:
            return
    kept.append((new, {"check": new.check, "passed": new.passed, "run": new.run, "graded_by": new.graded_by}))
    document: dict[str, Any] = {"version": VERSION, "labels": []}
    for label, row in kept:
        # A row without a date goes by the file's, so it gets that date before the file changes.
        dated = row | {"timestamp": stamps.as_date(label.at)}
        document.setdefault("withdrawn" if label.passed is None else "labels", []).append(dated)
    replace_file(iteration / LABELS, encoded(document))


def carry_over(earlier: Path, iteration: Path, copies: Mapping[str, str]) -> None:
    """Give reused runs the grades that a person gave their originals. Raises InputError and OSError.

    `copies` has the folder of each copy by that of its original, each from its own iteration.
    """
    by_original = {_nfc(original): copy for original, copy in copies.items()}
    for label in read_corrections(earlier):
        if label.run in by_original:
            set_label(iteration, by_original[label.run], label.check, label.passed, label.graded_by)


def corrected(run: EvalRun, labels: dict[str, bool | None]) -> EvalRun:
    """Return the run with a person's grades in place of the stored ones. `labels` is keyed by the check's text."""
    grades = tuple(
        msgspec.structs.replace(grade, passed=labels[grade.text], by="person") if grade.text in labels else grade
        for grade in run.grading.grades
    )
    return run._replace(grading=msgspec.structs.replace(run.grading, grades=grades))


def _rows(path: Path) -> list[tuple[Label, dict[str, Any]]]:
    """Each label with its row as written, which may say more. Those that were taken back come first."""
    if not os.path.exists(path):
        return []
    top, changed = DataFields(stored_data(path), str(path)), stamps.changed_at(path)
    top.version(VERSION)
    if not top.has("labels"):
        raise top.error(say("skill_errors.labels.no_object"))
    found = []
    for name in ("withdrawn", "labels"):
        for number, row in enumerate(as_list(top.take(name)), 1):
            fields = DataFields(row, say("errors.place.item", place=path, number=number))
            check, passed = keyed(row).get("check"), fields.flag("passed") if name == "labels" else None
            if not isinstance(check, str) or (passed is None and name == "labels"):
                raise fields.error(say("skill_errors.labels.incomplete"))
            at = stamps.from_date(fields.take("timestamp"), changed)
            found.append((Label(_nfc(check), passed, _nfc(fields.text("run")), fields.text("graded_by"), at), row))
    return found


def _nfc(text: str) -> str:
    return normalize("NFC", text)
