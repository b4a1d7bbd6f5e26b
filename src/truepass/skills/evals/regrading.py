"""What a run's earlier grades mean for its new ones, when an iteration is resumed."""

from pathlib import Path

import msgspec

from truepass.core.errors import InputError
from truepass.core.masking import mask
from truepass.skills.evals.records import Grading
from truepass.skills.evals.storage.loading import read_grading


def stored_grading(run: Path) -> Grading | None:
    try:
        return read_grading(run)
    except InputError:
        return None


def with_grades_by_code(grading: Grading, earlier: Grading) -> Grading:
    """Return the new grading, with the earlier grade in place of each one that code gave before."""
    kept = [grade for grade in earlier.grades if grade.by == "code"]
    grades = []
    for grade in grading.grades:
        # Two checks can have the same text once it is masked.
        same = next((each for each in kept if each.text == mask(grade.text)), None)
        if same:
            kept.remove(same)
        grades.append(same or grade)
    return msgspec.structs.replace(grading, grades=tuple(grades), aside=earlier.aside)


def with_repeated_faults_as_unsure(grading: Grading, earlier: Grading) -> Grading:
    """Take a judge whose reply to a check was unusable in two sessions for one that cannot tell."""
    unusable = {grade.text for grade in earlier.grades if grade.passed is None and grade.raw}
    grades = (
        msgspec.structs.replace(grade, unsure=True)
        if grade.passed is None and grade.raw and grade.text in unusable
        else grade
        for grade in grading.grades
    )
    return msgspec.structs.replace(grading, grades=tuple(grades))
