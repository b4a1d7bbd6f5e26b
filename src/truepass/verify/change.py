"""The change under test: the current files, their base, and what differs."""

from typing import NamedTuple

from truepass.language import say
from truepass.verify.base import Chosen
from truepass.verify.records import Base, CannotRun
from truepass.workspace import Workspace
from truepass.worktree.store import FileChange


class Change(NamedTuple):
    workspace: Workspace
    base: Base
    base_tree: str
    files: tuple[FileChange, ...]


def change_since(workspace: Workspace, chosen: Chosen) -> Change:
    files = workspace.store.changes(chosen.tree, workspace.snapshot.tree)
    return Change(workspace, chosen.base, chosen.tree, tuple(files))


def require_difference(change: Change) -> None:
    if not change.files:
        raise CannotRun(say("verify.cannot.nothing_changed"), say("verify.do.name_base"))
