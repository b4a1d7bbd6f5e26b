"""Storing how a run's folder ended besides its outputs, so that the run can be graded again."""

from pathlib import Path

import msgspec

from truepass.agents.headless.records import Backdrop
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.skills.runs.stored import encoded_for_grading, read_record
from truepass.system.filesets import File, inner_path

_NAME = "backdrop.json"


class _Stored(msgspec.Struct):
    backdrop: Backdrop


def backdrop_files(masked_backdrop: Backdrop) -> dict[str, File]:
    """Return the file for a run's folder, or none if the case has only plain files."""
    return {} if masked_backdrop == Backdrop() else {_NAME: File(encoded_for_grading(_Stored(masked_backdrop)))}


def read_backdrop(run: Path) -> Backdrop:
    """Read what `backdrop_files` gave. Raises InputError."""
    if not (run / _NAME).exists():
        return Backdrop()
    found = read_record(run / _NAME, _Stored).backdrop
    rest = found.rest
    for name in (*found.made, *rest.git_files, *rest.folders, *dict(rest.links), *dict(rest.modes)):
        if name and not inner_path(name):
            raise InputError(say("skill_errors.run.path_leads_out", run=run / _NAME, name=name[:200]))
    return found
