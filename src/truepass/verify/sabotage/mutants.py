"""Every way to break a change: each of its hunks undone, and its changed lines mutated."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from truepass.agents.trace import Edit
from truepass.core.messages import Message, say
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.repo.store import SUBMODULE, SYMLINK, Blob, FileChange, Store
from truepass.verify.overlay import rust
from truepass.verify.overlay.trees import Overlay
from truepass.verify.sabotage.mutations import mutations

_LARGEST_TEXT = 2**20
_MOST_FILES = 200
_QUOTED = 60
_MOST_PARSED = 4 * 2**20
"""Bytes: a file's size times its hunks. Beyond this, a hunk is judged by its own lines."""


class _Replacement(NamedTuple):
    start: int
    end: int
    text: bytes


class Mutant(NamedTuple):
    """One wrong version of a changed file. `within` names the function around the mutated line."""

    file: FileChange
    line: int
    description: Message
    source: bytes = b""
    replacement: _Replacement | None = None
    """What is changed in `source`. None puts the whole old file back."""
    within: str = ""

    def content(self) -> bytes:
        if self.replacement is None:
            return self.source
        return self.source[: self.replacement.start] + self.replacement.text + self.source[self.replacement.end :]

    def blob(self, store: Store) -> Blob | None:
        if self.replacement is None or self.file.new is None:
            return self.file.old
        return store.add_text(self.content().decode(errors="surrogateescape"), mode=self.file.new.mode)


class _Hunk(NamedTuple):
    old: range
    """Lines, counted from 0."""
    new: range


def mutants_of(project: Project, overlay: Overlay, *, undo: bool) -> list[Mutant]:
    """Return the mutants of the changed product files. With `undo`, undoing a hunk or a file is one too.

    The likeliest to be noticed come first: every line's first mutant before any line's second, and among those the ones
    in functions that the change's checks name.
    """
    store = project.store
    # A check notices the loss of its own input too, which shows nothing about the product.
    files = [file for file in overlay.product if _is_behaviour(project, file) and file.path not in overlay.unclaimed]
    found = [mutant for file in files for mutant in _mutants(project, file, undo=undo)]
    checks = [file for file in overlay.checks if file.new][:_MOST_FILES]
    named = set(re.findall(r"\w+", "\n".join([*overlay.followed.lines, *(store.text(file.new) for file in checks)])))
    turns: Counter[tuple[str, int]] = Counter()

    def rank(mutant: Mutant) -> tuple[int, bool]:
        turns[mutant.file.path, mutant.line] += 1
        return turns[mutant.file.path, mutant.line], mutant.within not in named

    return sorted(found, key=rank)


def _is_behaviour(project: Project, file: FileChange) -> bool:
    """Whether a check could notice a change to this file. Undoing a lock file, say, installs nothing."""
    edit = Edit(file.path, None, None, whole=True)
    return project.role(file.path) is Role.SOURCE and project.changes_behavior(edit)


def _mutants(project: Project, file: FileChange, *, undo: bool) -> Iterator[Mutant]:
    old, new = project.store.read(file.old), project.store.read(file.new)
    is_text = _is_small_text(file, old, new)
    if is_text and file.old and file.new and old != new:
        undone = dict(_undone(project, file, old, new))
        if undo:
            yield from undone.values()
        yield from _mutated(file, new, {line + 1 for hunk in undone for line in hunk.new})
        return
    if undo:
        yield Mutant(file, 1, say("sabotage.mutant.file_back" if file.old else "sabotage.mutant.file_gone"))
    if is_text and not file.old:
        yield from _mutated(file, new, set(range(1, new.count(b"\n") + 2)))


def _is_small_text(file: FileChange, old: bytes, new: bytes) -> bool:
    if any(blob and blob.mode in (SYMLINK, SUBMODULE) for blob in (file.old, file.new)):
        return False
    return all(len(data) <= _LARGEST_TEXT and b"\0" not in data for data in (old, new))


def _mutated(file: FileChange, source: bytes, lines: set[int]) -> Iterator[Mutant]:
    if not lines:
        return
    for mutation in mutations(file.path, source, lines):
        description = say(f"sabotage.mutant.{mutation.kind}", old=_quote(mutation.old), new=_quote(mutation.new))
        replacement = _Replacement(mutation.start, mutation.end, mutation.new.encode(errors="surrogateescape"))
        yield Mutant(file, mutation.line, description, source, replacement, mutation.within)


def _hunks(store: Store, file: FileChange) -> list[_Hunk]:
    assert file.old
    assert file.new
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--text", "--unified=0", "--inter-hunk-context=0")
    heads = re.findall(
        rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", store.git("diff", *plain, file.old.id, file.new.id)
    )

    def lines(start: bytes, count: bytes) -> range:
        size = int(count or 1)
        # Git counts from 1, but for no lines it names the line before the gap.
        first = int(start) - 1 if size else int(start)
        return range(first, first + size)

    return [_Hunk(lines(*head[:2]), lines(*head[2:])) for head in heads]


def _undone(project: Project, file: FileChange, old: bytes, new: bytes) -> Iterator[tuple[_Hunk, Mutant]]:
    """Yield each hunk with the mutant that undoes it, except hunks of comments, formatting or Rust tests."""
    hunks, old_starts, starts = _hunks(project.store, file), _line_starts(old), _line_starts(new)
    whole = len(hunks) * len(new) <= _MOST_PARSED
    for hunk in hunks:
        start, end = starts[hunk.new.start], starts[hunk.new.stop]
        earlier = old[old_starts[hunk.old.start] : old_starts[hunk.old.stop]]
        removed, added = (data.decode(errors="replace") for data in (earlier, new[start:end]))
        mutant = Mutant(file, hunk.new.start + 1, _undoing(removed, added), new, _Replacement(start, end, earlier))
        versions = (new, mutant.content()) if whole else (new[start:end], earlier)
        before, after = (data.decode(errors="surrogateescape") for data in versions)
        if not project.changes_behavior(Edit(file.path, before, after, whole=whole)):
            continue
        if not (whole and file.path.endswith(".rs") and rust.without_tests(before) == rust.without_tests(after)):
            yield hunk, mutant


def _undoing(removed: str, added: str) -> Message:
    if not added.strip():
        kind = "hunk_removed"
    elif not removed.strip():
        kind = "hunk_added"
    else:
        kind = "hunk"
    return say(f"sabotage.mutant.{kind}", old=_quote(added), new=_quote(removed))


def _line_starts(data: bytes) -> list[int]:
    return [0, *(min(start, len(data)) for start in accumulate(len(line) + 1 for line in data.split(b"\n")))]


def _quote(code: str) -> str:
    first, *rest = code.strip().splitlines() or [""]
    return first[:_QUOTED] + (" ..." if rest or len(first) > _QUOTED else "")
