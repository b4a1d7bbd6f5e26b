"""A person's own grades for an iteration's checks. They replace the stored ones, and `judge calibrate` reads them."""

from pathlib import Path

import msgspec

from truepass.errors import InputError
from truepass.saving import replace_file
from truepass.skills.evals.records import Run
from truepass.skills.workspaces import encoded, read_record

LABELS = "labels.json"
VERSION = 1


class Label(msgspec.Struct, frozen=True):
    check: str
    passed: bool
    run: str = ""
    """Its folder, from the iteration's."""
    graded_by: str = ""


def read_labels(iteration: Path) -> list[Label]:
    """Raises InputError."""
    return msgspec.convert(_rows(iteration), list[Label], strict=False)


def set_label(iteration: Path, run: str, check: str, passed: bool | None, graded_by: str) -> None:
    """None takes a label back. Raises InputError and OSError."""
    rows = [row for row in _rows(iteration) if (row.get("run"), row.get("check")) != (run, check)]
    added = [] if passed is None else [Label(check, passed, run, graded_by)]
    replace_file(iteration / LABELS, encoded({"version": VERSION, "labels": [*rows, *added]}))


def corrected(run: Run, labels: dict[str, bool]) -> Run:
    """`labels` are this run's, by check."""
    grades = tuple(
        msgspec.structs.replace(grade, passed=labels[grade.text], by="person") if grade.text in labels else grade
        for grade in run.grading.grades
    )
    return run._replace(grading=msgspec.structs.replace(run.grading, grades=grades))


class _File(msgspec.Struct):
    labels: list[dict[str, object]]
    version: int = VERSION


def _rows(iteration: Path) -> list[dict[str, object]]:
    if not (path := iteration / LABELS).exists():
        return []
    stored = read_record(path, _File)
    try:
        msgspec.convert(stored.labels, list[Label], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}") from error
    if stored.version > VERSION:
        raise InputError(f"{path}: was written by a later truepass. Upgrade to read it.")
    return stored.labels
