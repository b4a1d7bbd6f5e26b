"""Which specs belong to the current work, and how each last ended. Cheap enough for a hook: no spec is parsed."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.spelling import as_written, on_disk
from truepass.core.textfile import read_text
from truepass.core.verdict import Verdict
from truepass.evidence.entries import ApproveData, Entry, VerifyData
from truepass.evidence.ledger import Ledger
from truepass.repo.git import GitError, git, split_paths
from truepass.repo.roles import AGENT_FOLDERS, Role
from truepass.repo.settings import Settings
from truepass.repo.snapshot import Snapshot
from truepass.repo.store import OWN_FILES, Store
from truepass.specs import FOLDER, LARGEST, approvals
from truepass.specs.approvals import Approval, ApprovalState
from truepass.specs.pins import Pin, pin
from truepass.specs.places import files_in, name_in

IDLE_SECONDS = 4 * 24 * 3600
"""A spec that nobody has written, approved or run for this long is set aside. It outlasts a long weekend."""

_RUNS_RECALLED = 200
_COMMITS_RECALLED = 20


class LastRun(NamedTuple):
    """A spec's part in a `verify` entry, with the fields of its `SpecRow`."""

    entry: Entry[VerifyData]
    """It has the time, and the fingerprint and tree of the files."""
    name: str
    verdict: Verdict
    digest: str
    """Of the spec and its mockups, as they were."""
    mockups: Sequence[str]
    waiting: bool
    """Nothing failed: what is left is a person's answer, or a scene for later."""
    open_scenes: Sequence[str]
    """Those that did not pass."""
    questions: Sequence[str]
    """The `human` scenes among them."""
    base: str | None
    head: str | None
    files: Sequence[str]
    """The product files of the change."""


class ActiveSpec(NamedTuple):
    name: str
    """The spec's path from the root."""
    approval: ApprovalState
    removed: bool
    """The file is gone although its approval is not; `approval` is then `CHANGED`."""
    last: LastRun | None
    """The latest run of the spec and its mockups as they read now."""

    @property
    def passed(self) -> bool:
        """On the files of `last.entry`. Whether that speaks for the current ones is the caller's question."""
        return (
            self.approval is not ApprovalState.CHANGED and self.last is not None and self.last.verdict is Verdict.PASS
        )


def current_specs(
    store: Store, ledger: Ledger, snapshot: Snapshot, settings: Settings, *, since: float | None
) -> list[ActiveSpec]:
    """The specs of the work at hand. `since` is the time of the person's latest prompt. Raises LedgerError.

    A spec is taken up when it is written, approved or run. It is let go after a run in which nothing failed, once the
    work moves on to other files or is committed; and when nobody has touched it for `IDLE_SECONDS`.
    """
    root = store.repository.root
    runs = [run._replace(name=on_disk(root, as_written(run.name))) for run in last_runs(ledger)]
    approved = {on_disk(root, approval.spec): approval for approval in _approvals(root)}
    approved_at = {entry.data.spec: entry.at for entry in ledger.entries(ApproveData, limit=_RUNS_RECALLED)[::-1]}
    names = {*(name_in(root, path) for path in files_in(root / FOLDER)), *approved, *(run.name for run in runs)}
    history = _History(root, names, settings)
    found = []
    # A spec outside the repository is a one-off experiment unless someone approved it.
    for name in sorted(name for name in names if name in approved or not os.path.isabs(name)):
        own = [run for run in runs if run.name == name]
        if (standing := _standing(root, name, approved.get(name), own)) is None:
            continue
        last = standing.last
        if last and (last.waiting or standing.passed) and standing.approval is not ApprovalState.CHANGED:
            is_current = last.entry.at >= (since or time.time()) or _goes_on(store, snapshot, last)
        else:
            touched = max([approved_at.get(name, 0.0), *(run.entry.at for run in own[:1])])
            oldest = time.time() - IDLE_SECONDS
            is_current = touched > oldest or history.written_at(name, removed=standing.removed) > oldest
        if is_current:
            found.append(standing)
    return found


def last_runs(ledger: Ledger) -> Iterator[LastRun]:
    """The recent runs of every spec, the newest first."""
    for entry in ledger.entries(VerifyData, limit=_RUNS_RECALLED):
        for row in entry.data.specs:
            yield LastRun(entry, *row)


def _approvals(root: Path) -> Iterator[Approval]:
    for path in approvals.files(root):
        # `verify` refuses a damaged approval, so its spec cannot come to pass.
        with suppress(InputError):
            yield approvals.read(path)


def _standing(root: Path, name: str, approval: Approval | None, runs: list[LastRun]) -> ActiveSpec | None:
    if not os.path.isfile(root / name):
        return ActiveSpec(name, ApprovalState.CHANGED, True, None) if approval else None
    try:
        text = read_text(root / name, limit=LARGEST)
        state = approvals.state_of(approval, pin(root, text, approval.pin.files if approval else ()))
        is_same = runs and runs[0].digest == pin(root, text, runs[0].mockups).digest
    except InputError:
        return ActiveSpec(name, approvals.state_of(approval, Pin("", {})), False, None)
    return ActiveSpec(name, state, False, runs[0] if is_same else None)


def _goes_on(store: Store, snapshot: Snapshot, last: LastRun) -> bool:
    """Whether the files are as the run left them, or its uncommitted change is being edited further."""
    if last.entry.tree == snapshot.tree:
        return True
    if last.entry.at < time.time() - IDLE_SECONDS or not set(last.files) & {*snapshot.edited, *snapshot.untracked}:
        return False
    try:
        edited = {change.path for change in store.changes(str(last.entry.tree), snapshot.tree)}
    except GitError:
        return False
    return not edited.isdisjoint(last.files) and store.repository.commit("HEAD") == last.head


class _History:
    """When each spec was written. A checkout stamps every file anew, so for a committed spec only git can tell."""

    def __init__(self, root: Path, names: Collection[str], settings: Settings) -> None:
        self._root, self._settings = root, settings
        self._names = [name for name in names if not os.path.isabs(name)]

    def written_at(self, name: str, *, removed: bool) -> float:
        """0 for a spec that was committed with or before code: that is its work, as far as anyone can tell."""
        try:
            if removed:
                return time.time() if name in self._listed("--deleted") else 0.0
            if name in self._committed:
                return self._ahead_of_code.get(name, 0.0)
            return os.path.getmtime(self._root / name)
        except (GitError, OSError, ValueError):
            return 0.0

    @cached_property
    def _committed(self) -> set[str]:
        tracked = self._listed("--cached")
        if not tracked:
            return tracked
        status = git(self._root, "--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--", *tracked)
        return tracked - {row[3:] for row in split_paths(status)}

    @cached_property
    def _ahead_of_code(self) -> dict[str, float]:
        flags = ("--name-only", "-z", "--no-renames", "--no-show-signature", "--diff-merges=first-parent")
        log = git(self._root, "log", f"-{_COMMITS_RECALLED}", "--first-parent", "--format=%x01%ct", "--root", *flags)
        found: dict[str, float] = {}
        for commit in log.split(b"\x01")[1:]:
            moment, *paths = (part.removeprefix("\n") for part in split_paths(commit))
            if any(map(self._is_code, paths)):
                break
            found = dict.fromkeys(paths, float(moment)) | found
        return found

    def _listed(self, flag: str) -> set[str]:
        return set(split_paths(git(self._root, "--literal-pathspecs", "ls-files", "-z", flag, "--", *self._names)))

    def _is_code(self, path: str) -> bool:
        if path in self._names or path.partition("/")[0] in OWN_FILES or path.startswith(AGENT_FOLDERS):
            return False
        is_design = any(word in path.lower() for word in ("design/", "mockup"))
        return self._settings.role(path) is Role.SOURCE and not is_design
