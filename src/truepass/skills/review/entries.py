"""All that a person writes in a review: texts, the status, grades and blind choices. Each is merged in by its date."""

import fcntl
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.storage import stamps
from truepass.skills.evals.storage.choices import CHOICES, Choice, read_choices, save_choice
from truepass.skills.evals.storage.corrections import LABELS, Label, read_label_file, save_label
from truepass.skills.evals.storage.loading import read_grading, read_manifest
from truepass.skills.loop import feedback
from truepass.skills.loop.feedback import ReviewStatus, RunText, run_id
from truepass.skills.review.identity import identity
from truepass.skills.runs.stored import stored_data
from truepass.system.datafiles import keyed

Entry = RunText | ReviewStatus | Label | Choice


class UnknownSubject(InputError):
    """An entry about a run or a check that the iteration does not have."""


def stored_entries(iteration: Path) -> dict[str, Any]:
    """Return the entries in the iteration's files, for the page. Raises InputError."""
    entries = msgspec.to_builtins(_entries_in(iteration))
    return {"entries": entries, "labels_changed": stamps.changed_at(iteration / LABELS)}


def import_downloads(iteration: Iteration, paths: Sequence[Path]) -> None:
    """Merge in the files that an export of this iteration gave as downloads. Raises InputError and OSError."""
    # A download hands back all that the files held, which may be about more than today's runs and checks.
    stored = set(_entries_in(iteration.path))
    save_entries(iteration, [each for path in paths for each in _downloaded(path, iteration) if each not in stored])


def unsettled_runs(iteration: Path) -> int:
    """Count the runs whose feedback has another version, which nothing reads until it is added. Raises InputError."""
    texts, _status = feedback.read_feedback_file(iteration / feedback.FILE_NAME)
    return sum(bool(each.others) for each in texts)


def save_entries(iteration: Iteration, entries: Sequence[Entry]) -> None:
    """Merge entries into the iteration's files. If one is unknown, none is saved. Raises InputError and OSError."""
    root = iteration.path
    paths = (run.path for case in iteration.cases for arm in case.arms for run in case.runs_of(arm))
    runs = {run_id(path.relative_to(root).as_posix()): path for path in paths}
    checked = [_checked(entry, runs, root) for entry in entries]
    with _locked(root):
        for entry in checked:
            if isinstance(entry, RunText):
                feedback.save_text(root, entry)
            elif isinstance(entry, ReviewStatus):
                feedback.save_status(root, runs, entry)
            elif isinstance(entry, Label):
                save_label(root, entry)
            else:
                save_choice(root, entry)


def _entries_in(iteration: Path) -> list[Entry]:
    texts, status = feedback.read_feedback_file(iteration / feedback.FILE_NAME)
    return [*texts, status, *read_label_file(iteration / LABELS), *read_choices(iteration / CHOICES)]


def _downloaded(path: Path, iteration: Iteration) -> Sequence[Entry]:
    document, own = keyed(stored_data(path)), identity(iteration.path, iteration.manifest)
    # Only a download names its iteration. A file that was saved in another one is known by the folder that it is in.
    beside = read_manifest(path.parent)
    if document.get("iteration", identity(path.parent, beside) if beside else own) != own:
        raise InputError(say("review.error.other_iteration", file=str(path), iteration=str(iteration.path)))
    if "reviews" in document:
        texts, status = feedback.read_feedback_file(path)
        return [*(each for each in texts if each.at), status]
    if "labels" in document:
        return read_label_file(path)
    if "choices" in document:
        return read_choices(path)
    raise InputError(say("review.error.no_download", file=str(path)))


def _checked(entry: Entry, runs: Mapping[str, Path], root: Path) -> Entry:
    """Return the entry with what only the iteration can tell: its runs' folders, and who graded its check."""

    def folder_of(run: str) -> str:
        if run_id(run) not in runs:
            raise UnknownSubject(say("review.error.unknown", name=run, iteration=str(root)))
        return runs[run_id(run)].relative_to(root).as_posix()

    if isinstance(entry, Choice):
        return msgspec.structs.replace(entry, a=folder_of(entry.a), b=folder_of(entry.b))
    if isinstance(entry, Label):
        grading = read_grading(root / folder_of(entry.run))
        graders = {grade.text: grade.by for grade in (grading.grades if grading else ())}
        if entry.check not in graders:
            raise UnknownSubject(say("review.error.unknown", name=entry.check, iteration=str(root)))
        return msgspec.structs.replace(entry, run=folder_of(entry.run), graded_by=graders[entry.check])
    if isinstance(entry, RunText):
        return msgspec.structs.replace(entry, run=run_id(folder_of(entry.run)))
    return entry


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other threads, servers and imports from writing between our reading of a file and our writing of it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        # A network file system may lock no folder, and the entry is then still worth saving.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
