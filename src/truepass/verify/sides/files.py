"""The files of one side: filling its copy, leading their paths to the copy, and undoing what a run wrote."""

import filecmp
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from truepass.repo.copies.copy import Copy
from truepass.repo.copies.listing import Listing, differing
from truepass.repo.copies.relocation import rewrite_text


class SideFiles:
    def __init__(
        self, copy: Copy, cwd: Path, env_files: Sequence[str], take_written: Callable[[], list[str] | None]
    ) -> None:
        """`take_written` gives the paths that commands wrote since its last call, or None if some went unseen."""
        self.tree = ""
        """The git tree whose files it holds."""
        self.switches = 0
        """How often it has been given other files."""
        self.relocation = copy.relocation
        """The copy's own, and that of the scripts which were copied in from outside."""
        self.before_setup: Listing = {}
        self._copy, self._cwd, self._env_files, self._take_written = copy, cwd, env_files, take_written
        self._scripts: list[str] = []

    def fill(self, tree: str, scripts: Sequence[str], cancelled: threading.Event) -> None:
        """Give the copy this tree's files. Paths to the user's folder in the `scripts` are changed to the copy's."""
        self._scripts = [script for script in scripts if not os.path.isabs(script)]
        self.tree = tree
        self._copy.fill(tree, cancelled)
        self._copy_outside_scripts([script for script in scripts if os.path.isabs(script)])
        self._finish_filling()

    def switch(self, tree: str) -> None:
        self.tree = tree
        self._copy.switch(tree)
        self.switches += 1
        self._finish_filling()

    def listing(self) -> Listing:
        self.note_writes()
        return self._copy.listing()

    def written(self) -> list[str] | None:
        self.note_writes()
        return self._copy.written()

    def note_writes(self) -> None:
        self._copy.note_writes(self._take_written())

    def untouched_data(self) -> list[str]:
        """Return the ignored files that came from the user's folder, and that nothing has written since."""
        listing = self.listing()
        return [
            path for path in self._copy.data_files if path in listing and listing[path] == self.before_setup.get(path)
        ]

    def rewrite(self, name: str, change: Callable[[str], str]) -> None:
        """Change the text of a file of the copy. One that is missing, or behind a link out of the copy, is left."""
        if (path := self._own_file(name)) and rewrite_text(str(path), change):
            self._copy.note_writes([str(path)])

    def rewind(self) -> None:
        """Undo all that was written since before the set-up, in the side's home too."""
        self.undo(differing(self.before_setup, self.listing()))
        self._copy.renew_home()

    def undo(self, paths: set[str]) -> Listing:
        """Put these paths back as they were before the set-up. Returns those that were written again."""
        self._copy.undo(paths, self.before_setup)
        if not (rewritten := paths.intersection(self.before_setup)):
            return {}
        self._relocate_files()
        listing = self.listing()
        self.before_setup |= {path: listing[path] for path in rewritten if path in listing}
        return {path: self.before_setup[path] for path in rewritten}

    def _copy_outside_scripts(self, scripts: Sequence[str]) -> None:
        """Copy in the outside scripts that name the user's folder. They would test that folder on both sides."""
        moves = {}
        for place, script in enumerate(scripts):
            target = self._copy.folder / f"script{place}" / os.path.basename(script)
            target.parent.mkdir()
            shutil.copy(script, target)
            self._copy.relocation.rewrite(str(target))
            if not filecmp.cmp(script, target, shallow=False):
                moves[script] = str(target)
        self.relocation = self._copy.relocation.with_moves(moves)

    def _finish_filling(self) -> None:
        if not self._cwd.is_dir():
            made = [path for path in (self._cwd, *self._cwd.parents) if not path.exists()]
            self._cwd.mkdir(parents=True)
            self._copy.note_writes(map(str, made))
        self._relocate_files()
        self.before_setup = self.listing()

    def _relocate_files(self) -> None:
        for path in filter(None, map(self._own_file, (*self._scripts, *self._env_files))):
            if self._copy.relocation.rewrite(str(path)):
                self._copy.note_writes([str(path)])

    def _own_file(self, name: str) -> Path | None:
        """Return the real path of a file of the copy, or None if a link leads out of the copy."""
        path = (self._copy.root / name).resolve()
        return path if path.is_relative_to(self._copy.root) else None
