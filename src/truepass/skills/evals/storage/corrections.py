"""A person's own grades for an iteration's checks. They replace the stored ones, and `judge calibrate` reads them."""

import os
from collections.abc import Mapping
from pathlib import Path
from unicodedata import normalize

import msgspec

from truepass.skills.evals.records import EvalRun
from truepass.skills.runs.stored import encoded, stored_data
from truepass.system.datafiles import DataFields, as_list, keyed
from truepass.system.saving import replace_file

LABELS = "labels.json"
VERSION = 1


class Label(msgspec.Struct, frozen=True):
    """A person's grade for one check in one run."""

    check: str
    passed: bool
    run: str = ""
    """Its folder, from the iteration's."""
    graded_by: str = ""


def read_corrections(iteration: Path) -> list[Label]:
    """Return the labels in the iteration's `labels.json`. Raises InputError."""
    return [label for label, _row in _rows(iteration)]


def set_label(iteration: Path, run: str, check: str, passed: bool | None, graded_by: str) -> None:
    """Store a person's grade for a check, or with `passed` None take it back. Raises InputError and OSError."""
    rows = [row for label, row in _rows(iteration) if (label.run, label.check) != (_nfc(run), _nfc(check))]
    added = [] if passed is None else [Label(check, passed, run, graded_by)]
    replace_file(iteration / LABELS, encoded({"version": VERSION, "labels": [*rows, *added]}))


def carry_over(earlier: Path, iteration: Path, copies: Mapping[str, str]) -> None:
    """Give reused runs the grades that a person gave their originals. Raises InputError and OSError.

    `copies` has the folder of each copy by that of its original, each from its own iteration.
    """
    by_original = {_nfc(original): copy for original, copy in copies.items()}
    for label in read_corrections(earlier):
        if label.run in by_original:
            set_label(iteration, by_original[label.run], label.check, label.passed, label.graded_by)


def corrected(run: EvalRun, labels: dict[str, bool]) -> EvalRun:
    """Return the run with a person's grades in place of the stored ones. `labels` is keyed by the check's text."""
    grades = tuple(
        msgspec.structs.replace(grade, passed=labels[grade.text], by="person") if grade.text in labels else grade
        for grade in run.grading.grades
    )
    return run._replace(grading=msgspec.structs.replace(run.grading, grades=grades))


def _rows(iteration: Path) -> list[tuple[Label, object]]:
    """Each label with its row as written, which may say more."""
    if not os.path.exists(path := iteration / LABELS):
        return []
    top = DataFields(stored_data(path), str(path))
    top.version(VERSION)
    if not top.has("labels"):
        raise top.error("expected an object with `labels`")
    found: list[tuple[Label, object]] = []
    for number, row in enumerate(as_list(top.take("labels")), 1):
        fields = DataFields(row, f"{path}: item {number}")
        check, passed = keyed(row).get("check"), fields.flag("passed")
        if not isinstance(check, str) or passed is None:
            raise fields.error("needs a `check`, and `passed` as true or false")
        found.append((Label(_nfc(check), passed, _nfc(fields.text("run")), fields.text("graded_by")), row))
    return found


def _nfc(text: str) -> str:
    return normalize("NFC", text)
