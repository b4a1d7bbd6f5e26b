"""The scripts that judge the product in a spec's scenes, and the versions of them that a person approved."""

import os
from collections.abc import Iterator, Sequence

from truepass.repo.reading import text_in
from truepass.repo.roles import matches
from truepass.repo.store import Blob
from truepass.specs.loading import LoadedSpec
from truepass.specs.records import RunAction
from truepass.specs.scripts import judges
from truepass.verify.change import BaseSource, Change, change_since
from truepass.verify.overlay.scripts import follow


def with_approved_scripts(change: Change, specs: Sequence[LoadedSpec]) -> tuple[Change, set[str]]:
    """Return the change from a base that has the scripts as they were approved, and the paths of all that judge.

    An edit to one is then a changed test. An approval that pins no scripts leaves them as the base has them.
    """
    project, changed = change.project, {file.path: file for file in change.files}
    store, edits = project.store, dict[str, Blob | None]()
    pinned = {path: text for loaded in specs if loaded.approval for path, text in loaded.approval.scripts.items()}
    pinned = {path: text for path, text in pinned.items() if not matches(path, project.settings.sources)}
    # A later base may hold edits that were accepted since the approval. Those are not this change's.
    due = [path for path in pinned if path in changed or change.source is BaseSource.APPROVAL]
    for path, blob in (store.files(project.snapshot.tree, *due) if due else {}).items():
        if path in pinned:
            is_same = store.text(blob).splitlines() == pinned[path].splitlines()
            edits[path] = blob if is_same else store.add_text(pinned[path], mode=blob.mode)
    if edits:
        change = change_since(project, change.base, change.source, store.edited(change.base_tree, edits))
    return change, {*pinned, *(path for loaded in specs for path in _judging_scripts(change, loaded))}


def _judging_scripts(change: Change, loaded: LoadedSpec) -> Iterator[str]:
    """Yield the judging scripts that the spec's commands lead to, also through package scripts and targets."""
    project, old = change.project, {file.path: file.old for file in change.files}
    for scene in loaded.spec.scenes if loaded.spec else ():
        # Only a person's approval says that a script which gives no verdict of its own belongs to the scene.
        asked = scene._replace(guard=scene.guard and loaded.approval is not None)
        for step in scene.steps:
            commands = [step.action.command] if isinstance(step.action, RunAction) else []
            for path in follow(change, commands, folder=".").programs:
                text = project.store.text(old[path]) if old.get(path) else text_in(project.root / path)
                if not os.path.isabs(path) and judges(path, text, asked, step, project.root):
                    yield path
