"""The change under test: the current files, their base, and what differs."""

from typing import NamedTuple

from truepass.core.messages import say
from truepass.repo.project import Project
from truepass.repo.store import FileChange
from truepass.verify.base import Chosen
from truepass.verify.records import Base, CannotRun


class Change(NamedTuple):
    project: Project
    base: Base
    base_tree: str
    files: tuple[FileChange, ...]


def change_since(project: Project, chosen: Chosen) -> Change:
    files = project.store.changes(chosen.tree, project.snapshot.tree)
    return Change(project, chosen.base, chosen.tree, tuple(files))


def require_difference(change: Change) -> None:
    if not change.files:
        raise CannotRun(say("verify.cannot.nothing_changed"), say("verify.do.name_base"))
